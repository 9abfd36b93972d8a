// Ordinary mistakes and habits around rclcpp nodes that must not pass, hang or flake.

#include <future>
#include <thread>

#include <rclcpp/version.h>

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

/// Has a worker from its constructor to its destructor.
class Labourer : public rclcpp::Node {
 public:
  explicit Labourer(const std::function<void()>& work) : Node("worker"), thread_(work) {}

 private:
  std::jthread thread_;
};

FAILING_SCENARIO(Mistakes, AWatchDoesNotExcuseAMisspeltTopic,
                 SAYS("nobody can hear it", "Did you mean \"/in\"?")) {
  watch<Int32>("/inn");
  launch<Scaler>();
  publish("/inn", number(1), {.timeout = briefly});
}

FAILING_SCENARIO(Mistakes, ANodeThatIsNeverSpunRefutesNothing,
                 SAYS("node /scaler has never been spun", "adopt")) {
  watch<Int32>("/out");
  const auto scaler = std::make_shared<Scaler>(rclcpp::NodeOptions());
  publish("/in", number(1));
  refute_message<Int32>("/out");
}

FAILING_SCENARIO(Mistakes, AnAdoptedNodesWorkerMayNotShutRosDown,
                 SAYS("node /worker called rclcpp::shutdown()")) {
  static std::promise<void> adopted;
  adopt(std::make_shared<Labourer>([] {
    adopted.get_future().wait();
    rclcpp::shutdown();
  }));
  adopted.set_value();
  sleep_for(1h);
}

SCENARIO(Mistakes, WhatAConstructorPublishesIsHeard) {
  watch<Int32>("/early");
  bare("eager",
       [](Bare& node) { node.keep(node.create_publisher<Int32>("early", 1))->publish(number(1)); });
  expect_next("/early", data(1));
}

SCENARIO(Mistakes, ASecondSubscriberIsHeardStraightAfterItsLaunch) {
  watch<Int32>("/out");
  launch<Scaler>();
  publish("/in", number(1));
  expect_next("/out", data(2));
  launch<Scaler>({.name = "second"});
  publish("/in", number(2));
  expect_sequence("/out", {data(4), data(4)});
}

SCENARIO(Mistakes, OverridesBeatEverySectionOfAFile, .use_sim_time = SimTime::Manual) {
  const std::string file = file_with(
      "/**:\n  ros__parameters:\n    other: 1\n"
      "hidden:\n  ros__parameters:\n    value: 3\n    use_sim_time: false\n");
  launch<Plain>({.parameters = {{"value", 5}}, .parameter_file = file});
  expect_next<Int32>("/out", data(105));
}

FAILING_SCENARIO(Mistakes, AWildcardDoesNotExcuseAMisspeltSection,
                 SAYS("has no section for /scaler", "/scalre")) {
  launch<Scaler>({.parameter_file = file_with("/**:\n  ros__parameters:\n    label: a\nscalre:\n  "
                                              "ros__parameters:\n    factor: 3\n")});
}

SCENARIO(Mistakes, ANodeNeedNotAnnounceItsParameters) {
  struct Quiet : rclcpp::Node {
    Quiet() : Node("quiet", rclcpp::NodeOptions().start_parameter_event_publisher(false)) {
      declare_parameter("gain", 1);
    }
    rclcpp::Node helper{"helper"};
  };
  EXPECT_EQ(launch<Quiet>({.parameters = {{"gain", 2}}})->get_parameter("gain").as_int(), 2);
}

SCENARIO(Mistakes, InterruptEndsALoopOnOk) {
  std::atomic<bool> has_ended = false;
  launch<Labourer>({}, [&] {
    while (rclcpp::ok()) std::this_thread::sleep_for(1ms);
    has_ended = true;
  }).interrupt();
  EXPECT_TRUE(has_ended);
  EXPECT_TRUE(rclcpp::ok());
}

FAILING_SCENARIO(Mistakes, ADestructorThatNeverReturnsFailsStop,
                 SAYS("stop \"/worker\" timed out", "destructor has not returned")) {
  launch<Labourer>({.startup_timeout = 3s}, [] { std::this_thread::sleep_for(1h); }).stop();
}

FAILING_SCENARIO(Sim, ACrashFromTheLastMessageFails, SAYS("crashed with SIGABRT"),
                 .world = World::Sim) {
  bare("brittle", [](Bare& node) {
    node.keep(node.create_subscription<Int32>("in", 1, [](const Int32& /*in*/) { std::abort(); }));
  });
  publish("/in", number(1));
}

FAILING_SCENARIO(Sim, AServiceWhoseQosDoesNotMatchIsNotReached,
                 SAYS("The request was not sent", "reliability")) {
  const auto server = std::make_shared<rclcpp::Node>("server");
#if REHEARSE_SINCE_JAZZY
  const rclcpp::QoS lossy = rclcpp::SensorDataQoS();
#else
  const rmw_qos_profile_t lossy = rmw_qos_profile_sensor_data;
#endif
  const auto service = server->create_service<SafetyCheck>(
      "/check",
      [](SafetyCheck::Request::
             SharedPtr /*request*/,  // NOLINT(performance-unnecessary-value-param):
                                     // rclcpp's signature.
         SafetyCheck::Response::
             SharedPtr /*response*/  // NOLINT(performance-unnecessary-value-param):
                                     // the same.
      ) {},
      lossy);
  adopt(server);
  call_service<SafetyCheck>("/check");
}

class Grumbler : public rclcpp::Node {
 public:
  Grumbler() : Node("grumbler") {
    RCLCPP_ERROR(get_logger().get_child("motor"), "at %d degrees", 90);
    RCLCPP_WARN(rclcpp::get_logger("helper"), "low on %s", "oil");
    RCLCPP_WARN(get_logger(), "tired");
  }
};

SCENARIO(Mistakes, EveryLoggerIsHeardOnce) {
  launch<Grumbler>();
  const auto heard = [] {
    std::vector<std::string> lines;
    for (const auto& line : messages<rcl_interfaces::msg::Log>("/rosout"))
      lines.push_back(line.name + ": " + line.msg);
    return lines;
  };
  eventually([&] { return heard().size() >= 3; });
  settle();
  EXPECT_THAT(heard(), testing::UnorderedElementsAre("grumbler.motor: at 90 degrees",
                                                     "helper: low on oil", "grumbler: tired"));
}

class Dozer : public rclcpp::Node {
 public:
  Dozer() : Node("dozer") {}

 private:
  rclcpp::Publisher<Int32>::SharedPtr out_ = create_publisher<Int32>("out", 1);
  rclcpp::Subscription<Int32>::SharedPtr in_ =
      create_subscription<Int32>("in", 1, [this](const Int32& in) {
        out_->publish(in);
        std::this_thread::sleep_for(10min);
      });
};

FAILING_SCENARIO(Sim, ANodeThatIsStuckInACallbackCannotBeStopped,
                 SAYS("A callback of the node has not returned")) {
  const auto dozer = launch<Dozer>();
  publish("/in", number(1));
  dozer.stop();
}

FAILING_SCENARIO(Program, ALiveNodeThatDoesNotStopIsNamed, SAYS("node /dozer does not stop"),
                 .world = World::Live, .hang_limit = 5s) {
  watch<Int32>("/out");
  launch<Dozer>();
  publish("/in", number(1));
  expect("/out");
}

}  // namespace
}  // namespace rehearse::test
