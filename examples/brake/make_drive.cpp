// Writes bags/drive.mcap, which stands in for a robot's recording: ten seconds of a drive at a
// wall.

#include <algorithm>
#include <cmath>

#include <geometry_msgs/msg/twist_stamped.hpp>
#include <rehearse/bag/recorder.hpp>
#include <rehearse/bus/stamp.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  using namespace rehearse;
  if (argc != 2) return 2;
  Recorder recorder(argv[1]);
  for (int step = 0; step < 100; ++step) {
    const Duration time = 1'700'000'000s + (step * 100ms);
    const float wall = 4.0F - (0.0375F * static_cast<float>(step));
    sensor_msgs::msg::LaserScan scan;
    scan.header.stamp = to_stamp(time);
    scan.set__range_min(0.1F).set__range_max(10).set__ranges(
        {INFINITY, wall + 0.25F, wall, 0, NAN});
    recorder.write("/scan", scan, time, Qos::sensor_data());

    geometry_msgs::msg::TwistStamped wish;
    wish.header.stamp = to_stamp(time + 30ms);
    wish.twist.linear.x = std::min(step / 20.0, 1.0);
    recorder.write("/teleop", wish, time + 30ms);
  }
}
