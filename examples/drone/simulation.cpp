#include "simulation.hpp"

#include <algorithm>

#include <rehearse/bus/stamp.hpp>

namespace drone {
namespace {

double seconds(Duration span) { return std::chrono::duration<double>(span).count(); }

Task<> imu(Worker& self, const Airframe& airframe, Publisher<Imu> out) {
  self.set_ready();
  Vector3 before = airframe.velocity;
  for (Duration last = self.now(); co_await self.tick(imu_period); self.beat()) {
    const Duration now = self.now();
    const double dt = seconds(now - std::exchange(last, now));
    Imu sample;
    sample.header.stamp = to_stamp(now);
    sample.linear_acceleration.x = (airframe.velocity.x - before.x) / dt;
    sample.linear_acceleration.y = (airframe.velocity.y - before.y) / dt;
    sample.linear_acceleration.z = (airframe.velocity.z - before.z) / dt;
    before = airframe.velocity;
    out.publish(std::move(sample));
  }
}

Task<> battery(Worker& self, Airframe& airframe, Publisher<Float32> out) {
  while (co_await self.tick(1s)) {
    if (airframe.position.z > 0.1) airframe.charge -= 1 / seconds(airframe.endurance);
    out.publish(Float32().set__data(static_cast<float>(airframe.charge)));
  }
}

/// The drone takes on the velocity that it is told to, with a lag.
Task<> motors(Worker& self, Airframe& airframe, Receiver<Vector3> commands) {
  constexpr Duration step = 20ms;
  const auto follow = [dt = seconds(step)](double& position, double& velocity, double wanted) {
    position += velocity * dt;
    velocity += (wanted - velocity) * dt / 0.2;
  };
  while (co_await self.tick(step)) {
    const auto latest = commands.latest();
    const Vector3 wanted = latest ? *latest : Vector3();
    follow(airframe.position.x, airframe.velocity.x, wanted.x);
    follow(airframe.position.y, airframe.velocity.y, wanted.y);
    follow(airframe.position.z, airframe.velocity.z, wanted.z);
    if (airframe.position.z > 0) continue;
    airframe.position.z = 0;
    airframe.velocity.z = std::max(airframe.velocity.z, 0.0);
  }
}

}  // namespace

Graph simulated_drone(Airframe& airframe, const Route& route) {
  Graph graph;
  graph.node("imu", imu, {.beat_timeout = 100ms}, std::cref(airframe), writes<Imu>("imu"));
  graph.node("battery", battery, {}, std::ref(airframe), writes<Float32>("battery"));
  graph.node("motors", motors, {}, std::ref(airframe), reads<Vector3>("velocity"));
  add_flight_software(graph, route);
  return graph;
}

}  // namespace drone
