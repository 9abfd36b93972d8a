#pragma once

#include <optional>

#include <geometry_msgs/msg/twist_stamped.hpp>
#include <rclcpp/rclcpp.hpp>

#include "limit.hpp"

namespace brake {

/// The same as Brake, as a plain rclcpp node.
class BrakeNode : public rclcpp::Node {
 public:
  using Command = geometry_msgs::msg::TwistStamped;
  using Scan = sensor_msgs::msg::LaserScan;

  BrakeNode()
      : Node("brake"),
        out_(create_publisher<Command>("cmd_vel", 10)),
        scans_(create_subscription<Scan>(
            "scan", rclcpp::SensorDataQoS(),
            [this](const Scan& scan) { limit_ = speed_limit(scan, margin); })),
        wishes_(create_subscription<Command>("teleop", 10,
                                             [this](const Command& wish) { pass_on(wish); })) {}

 private:
  static constexpr double margin = 0.5;

  void pass_on(Command command) {
    if (!limit_) return;
    command.header.stamp = now();
    command.twist.linear.x = std::min(command.twist.linear.x, *limit_);
    out_->publish(command);
  }

  std::optional<double> limit_;
  rclcpp::Publisher<Command>::SharedPtr out_;
  rclcpp::Subscription<Scan>::SharedPtr scans_;
  rclcpp::Subscription<Command>::SharedPtr wishes_;
};

}  // namespace brake
