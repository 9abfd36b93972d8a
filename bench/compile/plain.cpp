// The tests of scenarios.cpp in plain gMock. They are never run.

#include <geometry_msgs/msg/twist.hpp>
#include <gmock/gmock.h>
#include <sensor_msgs/msg/laser_scan.hpp>
#include <std_msgs/msg/int32.hpp>
#include <std_msgs/msg/string.hpp>
#include <std_srvs/srv/set_bool.hpp>

namespace {

using namespace testing;
using geometry_msgs::msg::Twist;
using sensor_msgs::msg::LaserScan;
using std_msgs::msg::Int32;
using std_msgs::msg::String;
using std_srvs::srv::SetBool;

struct Ten : Test {
  MockFunction<void(const Int32&)> in;
  MockFunction<void(const String&)> name;
  MockFunction<void(const LaserScan&)> scan;
  MockFunction<void(const Int32&)> out;
  MockFunction<void(const String&)> text;
  MockFunction<void(const Twist&)> cmd_vel;
  MockFunction<SetBool::Response(const SetBool::Request&)> enable;
};

TEST_F(Ten, Doubles) {
  EXPECT_CALL(out, Call(Field(&Int32::data, 42)));
  in.Call(Int32().set__data(21));
}

TEST_F(Ten, Greets) {
  EXPECT_CALL(text, Call(Field(&String::data, HasSubstr("Ada"))));
  name.Call(String().set__data("Ada"));
}

TEST_F(Ten, Drives) {
  EXPECT_CALL(cmd_vel, Call(Field(&Twist::linear, Field(&Twist::_linear_type::x, Gt(0)))));
  scan.Call(LaserScan().set__ranges({5, 5}));
}

TEST_F(Ten, Stops) {
  EXPECT_CALL(cmd_vel, Call(Truly([](const Twist& twist) { return twist.linear.x == 0; })));
  scan.Call(LaserScan().set__ranges({0.1F}));
}

TEST_F(Ten, IsSilent) {
  EXPECT_CALL(text, Call).Times(0);
  in.Call(Int32());
}

TEST_F(Ten, Counts) {
  Int32 last;
  EXPECT_CALL(out, Call).Times(3).WillRepeatedly(SaveArg<0>(&last));
  in.Call(Int32().set__data(3));
  EXPECT_EQ(last.data, 3);
}

TEST_F(Ten, CountsInOrder) {
  const InSequence in_order;
  EXPECT_CALL(out, Call(Field(&Int32::data, 1)));
  EXPECT_CALL(out, Call(Field(&Int32::data, 2)));
  in.Call(Int32().set__data(2));
}

TEST_F(Ten, Asks) {
  EXPECT_CALL(enable, Call(Field(&SetBool::Request::data, true)))
      .WillOnce(Return(SetBool::Response().set__success(true)));
  in.Call(Int32());
}

TEST_F(Ten, AsksFirst) {
  const InSequence in_order;
  EXPECT_CALL(enable, Call).WillOnce([](const SetBool::Request& request) {
    return SetBool::Response().set__success(request.data);
  });
  EXPECT_CALL(cmd_vel, Call);
  in.Call(Int32());
}

TEST_F(Ten, Answers) { EXPECT_TRUE(enable.Call(SetBool::Request().set__data(true)).success); }

}  // namespace
