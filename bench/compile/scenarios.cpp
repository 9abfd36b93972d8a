// Ten scenarios, to be compiled beside plain.cpp. They are never run.

#include <geometry_msgs/msg/twist.hpp>
#include <rehearse/rehearse.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>
#include <std_msgs/msg/int32.hpp>
#include <std_msgs/msg/string.hpp>
#include <std_srvs/srv/set_bool.hpp>

namespace {

using namespace rehearse;
using namespace std::chrono_literals;
using geometry_msgs::msg::Twist;
using sensor_msgs::msg::LaserScan;
using std_msgs::msg::Int32;
using std_msgs::msg::String;
using std_srvs::srv::SetBool;

SCENARIO(Ten, Doubles) {
  publish("/in", Int32().set__data(21));
  expect<Int32>("/out", matches({{"data", 42}}));
}

SCENARIO(Ten, Greets) {
  publish("/name", String().set__data("Ada"));
  expect<String>("/greeting", matches({{"data", contains("Ada")}}));
}

SCENARIO(Ten, Drives) {
  publish("/scan", LaserScan().set__ranges({5, 5}));
  expect<Twist>("/cmd_vel", matches({{"linear.x", gt(0)}}), {.timeout = 1s});
}

SCENARIO(Ten, Stops) {
  publish("/scan", LaserScan().set__ranges({0.1F}));
  expect<Twist>("/cmd_vel", [](const Twist& twist) { return twist.linear.x == 0; });
}

SCENARIO(Ten, IsSilent) {
  publish("/in", Int32());
  refute_message<String>("/alarm");
}

SCENARIO(Ten, Counts) {
  publish("/in", Int32().set__data(3));
  EXPECT_EQ(expect_count<Int32>("/out", 3).back().data, 3);
}

SCENARIO(Ten, CountsInOrder) {
  publish("/in", Int32().set__data(2));
  expect_sequence<Int32>("/out", {matches({{"data", 1}}), matches({{"data", 2}})});
}

SCENARIO(Ten, Asks) {
  mock_service<SetBool>("/enable", SetBool::Response().set__success(true));
  publish("/in", Int32());
  expect_service_call("/enable", matches({{"data", true}}));
}

SCENARIO(Ten, AsksFirst) {
  mock_service<SetBool>("/enable", [](const SetBool::Request& request) {
    return SetBool::Response().set__success(request.data);
  });
  publish("/in", Int32());
  expect_before(service_call("/enable"), message<Twist>("/cmd_vel"));
}

SCENARIO(Ten, Answers) {
  EXPECT_TRUE(call_service<SetBool>("/pause", SetBool::Request().set__data(true)).success);
}

}  // namespace
