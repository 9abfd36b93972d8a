#pragma once

// The flight software, which is the same on the drone and in its tests.

#include <vector>

#include <geometry_msgs/msg/point.hpp>
#include <geometry_msgs/msg/vector3.hpp>
#include <rehearse/supervisor/graph.hpp>
#include <sensor_msgs/msg/imu.hpp>
#include <std_msgs/msg/float32.hpp>
#include <std_msgs/msg/string.hpp>
#include <std_msgs/msg/u_int32.hpp>

namespace drone {

using namespace rehearse;
using namespace std::chrono_literals;
using geometry_msgs::msg::Point;
using geometry_msgs::msg::Vector3;
using sensor_msgs::msg::Imu;
using std_msgs::msg::Float32;
using std_msgs::msg::String;
using std_msgs::msg::UInt32;

inline constexpr Duration imu_period = 5ms;

/// Metres from the launch pad. Up is z.
inline Point at(double x, double y, double z) { return Point().set__x(x).set__y(y).set__z(z); }

/// It is lent to the navigator, so a navigator that is restarted goes on where the last one was.
struct Route {
  std::vector<Point> waypoints;
  size_t next = 0;
};

/// Adds the controller, the navigator and the failsafe. The graph must have the hardware's nodes:
///
/// - "imu" writes `imu` at 200 Hz, in the world's frame and without gravity, and beats.
/// - "battery" writes `battery`, from 0 to 1.
/// - "motors" reads `velocity`.
void add_flight_software(Graph& graph, const Route& route);

/// Takes off, flies round a square, and lands on the pad.
Route square(double side);

}  // namespace drone
