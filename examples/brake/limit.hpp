#pragma once

#include <algorithm>

#include <sensor_msgs/msg/laser_scan.hpp>

namespace brake {

/// The speed at which the robot would need a second to come within `margin` of what is nearest.
inline double speed_limit(const sensor_msgs::msg::LaserScan& scan, double margin) {
  float nearest = scan.range_max;
  for (const float range : scan.ranges) {
    if (range >= scan.range_min) nearest = std::min(nearest, range);
  }
  return std::max(nearest - margin, 0.0);
}

}  // namespace brake
