#include "flight.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <rehearse/bus/stamp.hpp>

namespace drone {
namespace {

double distance(const Point& a, const Point& b) {
  return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

/// Works out where the drone is from its accelerations.
struct DeadReckoning {
  void add(const Imu& sample) {
    const Duration time = from_stamp(sample.header.stamp);
    const double dt = std::chrono::duration<double>(time - last.value_or(time)).count();
    last = time;
    position.x += (velocity.x += sample.linear_acceleration.x * dt) * dt;
    position.y += (velocity.y += sample.linear_acceleration.y * dt) * dt;
    position.z += (velocity.z += sample.linear_acceleration.z * dt) * dt;
  }

  Point position;
  Vector3 velocity;
  std::optional<Duration> last;
};

Vector3 steer(const Point& from, const Point& to) {
  constexpr double top_speed = 5;
  const double gain = std::min(1.0, top_speed / std::max(distance(from, to), top_speed));
  return Vector3()
      .set__x(gain * (to.x - from.x))
      .set__y(gain * (to.y - from.y))
      .set__z(gain * (to.z - from.z));
}

Vector3 command(const Point& here, const Point* setpoint, const std::string& emergency) {
  if (emergency == "descend") return Vector3().set__z(-1);
  if (emergency == "return") {
    const bool is_over_the_pad = std::hypot(here.x, here.y) < 0.5;
    return steer(here, at(0, 0, is_over_the_pad ? 0 : here.z));
  }
  return setpoint != nullptr ? steer(here, *setpoint) : Vector3();
}

Task<> controller(Worker& self, Receiver<Imu> imu, Receiver<Point> setpoint,
                  Receiver<String> emergency, Publisher<Vector3> velocity,
                  Publisher<Point> position) {
  DeadReckoning estimate;
  self.set_ready();
  for (uint64_t round = 0; co_await self.tick(20ms); ++round) {
    while (const auto sample = imu.take()) estimate.add(*sample);
    const auto order = emergency.latest();
    velocity.publish(command(estimate.position, setpoint.latest().get(), order ? order->data : ""));
    if (round % 5 == 0) position.publish(estimate.position);
    self.beat();
  }
}

Task<> navigator(Worker& self, Route& route, Receiver<Point> position, Publisher<Point> setpoint,
                 Publisher<UInt32> reached) {
  for (; route.next < route.waypoints.size(); ++route.next) {
    const Point goal = route.waypoints[route.next];
    setpoint.publish(goal);
    for (bool is_there = false; !is_there; self.beat()) {
      const auto here = co_await self.next(position);
      if (!here) co_return;
      is_there = distance(*here, goal) < 0.3;
    }
    reached.publish(UInt32().set__data(route.next));
  }
  self.log(LogLevel::Info, "the mission is complete");
}

Task<> failsafe(Worker& self, const GraphNode& imu, GraphNode& navigation,
                Receiver<Float32> battery, Publisher<String> emergency) {
  std::string declared;
  while (co_await self.tick(100ms)) {
    const auto charge = battery.latest();
    std::string needed = charge && charge->data < 0.2 ? "return" : declared;
    // Once a sample is lost the position is wrong for good, so there is no way back from this.
    if (declared == "descend" || imu.is_stale() || !imu.is_running()) needed = "descend";
    if (needed == declared) continue;
    declared = needed;
    emergency.publish(String().set__data(declared));
    navigation.request(Control::Deactivate);
  }
}

}  // namespace

void add_flight_software(Graph& graph, const Route& route) {
  auto& lent_route = graph.resource<Route>("route");
  lent_route.provide(route);

  // Samples that the controller has not got to must not be dropped.
  const Qos every_sample{.depth = 1000};
  auto& control =
      graph.node("controller", controller,
                 {.deps = {ready("imu"), "motors"}, .beat_timeout = 200ms, .gate_timeout = 2s},
                 reads<Imu>("imu", every_sample), reads<Point>("setpoint", Qos::latched()),
                 reads<String>("emergency", Qos::latched()), writes<Vector3>("velocity"),
                 writes<Point>("position"));
  auto& navigation = graph.node(
      "navigator", navigator,
      {.deps = {ready(control)}, .beat_timeout = 1s, .restart = RestartPolicy{.backoff = 500ms}},
      lend(lent_route), reads<Point>("position"), writes<Point>("setpoint", Qos::latched()),
      writes<UInt32>("waypoint"));
  graph.node("failsafe", failsafe, {.deps = {"battery", control}}, std::cref(graph["imu"]),
             std::ref(navigation), reads<Float32>("battery"),
             writes<String>("emergency", Qos::latched()));
}

Route square(double side) {
  constexpr double height = 10;
  return {{at(0, 0, height), at(side, 0, height), at(side, side, height), at(0, side, height),
           at(0, 0, height), at(0, 0, 0)}};
}

}  // namespace drone
