#pragma once

#include <geometry_msgs/msg/twist_stamped.hpp>
#include <rehearse/unit/unit.hpp>

#include "limit.hpp"

namespace brake {

/// Passes each command on, slowed down by what the last scan has seen.
class Brake : public rehearse::Unit {
 public:
  using Command = geometry_msgs::msg::TwistStamped;
  using Scan = sensor_msgs::msg::LaserScan;

  Brake() : Unit("brake") {
    using namespace rehearse;
    create_handler("limit", {.sync = Sync::all()},
                   Ports(Input<Command>("teleop"),
                         Input<Scan>("scan", {.qos = Qos::sensor_data(), .cached = true}),
                         Output<Command>("cmd_vel")),
                   [this](const Command& wish, const Scan& scan, std::optional<Command>& out) {
                     out = wish;
                     out->header.stamp = stamp();
                     out->twist.linear.x = std::min(wish.twist.linear.x, speed_limit(scan, margin));
                   });
  }

 private:
  static constexpr double margin = 0.5;
};

}  // namespace brake
