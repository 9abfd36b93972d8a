// The drone's own program. Its drivers are files in the folder that DRONE_HARDWARE names, as in
// sysfs. Reading those may block, so each has a thread.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <rehearse/supervisor/run.hpp>

#include "flight.hpp"

namespace drone {
namespace {

using std::filesystem::path;

void imu(ThreadWorker& self, const path& file, const Publisher<Imu>& out) {
  do {
    Imu sample;
    Vector3& acceleration = sample.linear_acceleration;
    if (!(std::ifstream(file) >> acceleration.x >> acceleration.y >> acceleration.z))
      throw std::runtime_error("cannot read " + file.string());
    sample.header.stamp = self.stamp();
    out.publish(sample);
    self.set_ready();
    self.beat();
  } while (self.tick(imu_period));
}

void battery(ThreadWorker& self, const path& file, const Publisher<Float32>& out) {
  do {
    if (float percent = 0; std::ifstream(file) >> percent)
      out.publish(Float32().set__data(percent / 100));
  } while (self.tick(1s));
}

void motors(ThreadWorker& self, const path& file, const Receiver<Vector3>& commands) {
  while (const auto velocity = self.next(commands))
    std::ofstream(file) << velocity->x << ' ' << velocity->y << ' ' << velocity->z << '\n';
  std::ofstream(file) << "off\n";
}

Graph real_drone(const path& hardware) {
  Graph graph;
  graph.thread("imu", imu, {.beat_timeout = 100ms}, hardware / "acceleration", writes<Imu>("imu"));
  graph.thread("battery", battery, {}, hardware / "capacity", writes<Float32>("battery"));
  graph.thread("motors", motors, {}, hardware / "motors", reads<Vector3>("velocity"));
  add_flight_software(graph, square(100));
  return graph;
}

}  // namespace
}  // namespace drone

int main(int argc, char** argv) {
  const char* hardware = std::getenv("DRONE_HARDWARE");
  rehearse::Graph graph = drone::real_drone(hardware != nullptr ? hardware : "/run/drone");
  return rehearse::run(argc, argv, graph);
}
