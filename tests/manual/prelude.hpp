#pragma once

// What the manual's examples take for granted.

#include <geometry_msgs/msg/pose_stamped.hpp>
#include <geometry_msgs/msg/twist_stamped.hpp>
#include <rehearse/rehearse.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>
#include <std_msgs/msg/bool.hpp>
#include <std_msgs/msg/float64.hpp>
#include <std_msgs/msg/int32.hpp>
#include <std_msgs/msg/string.hpp>

#include "cleaner.hpp"

#ifdef REHEARSE_ROS
#include <rclcpp/node.hpp>
#endif

namespace manual {

using namespace cleaner;
using namespace geometry_msgs::msg;
using namespace rehearse;
using namespace sensor_msgs::msg;
using namespace std::chrono_literals;
using namespace std_msgs::msg;
using testing::HasSubstr;

using Brake = Cleaner;
using BrakeNode = Cleaner;
using CleanerNode = Cleaner;
using Courier = Cleaner;
using Planner = Cleaner;
using Watchdog = Cleaner;

#ifdef REHEARSE_ROS
struct PlannerNode : rclcpp::Node {
  explicit PlannerNode(const rclcpp::NodeOptions& options);
};
#endif

extern const Twist forward;
extern const LaserScan scan;
extern const LaserScan image;
extern const Duration time_since_1970;
extern Supervisor& supervisor;

Graph make_graph();
Twist steer(const PoseStamped& pose, const LaserScan& ranges, double gain);

}  // namespace manual
