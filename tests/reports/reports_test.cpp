// Each report is compared, whole, with the file of its name in golden/.

#include <csignal>

#include <geometry_msgs/msg/pose.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

#define REPORT(name) FAILING_SCENARIO(Reports, name, is_golden(), .world = World::Sim)

void run_the_robot(bool is_allowed) {
  Scenario::mock_service<SafetyCheck>(
      "/safety/check", SafetyCheck::Response().set__allowed(is_allowed), {.delay = 300ms});
  Scenario::mock_action<Navigate>(
      "/navigate", [](const auto& /*goal*/, auto& handle) { return handle.abort(); });
  Scenario::watch<RobotState>("/robot/state");
  Scenario::launch<Cleaner>();
  Scenario::publish("/mission/start", MissionStart().set__id(42));
}

REPORT(ClosestMessage) {
  run_the_robot(true);
  expect("/robot/state", matches({{"mode", RobotState::CLEANING}, {"speed", gt(1)}}));
}

REPORT(NoPublisher) {
  launch<Cleaner>();
  expect<RobotState>("/robot/stat");
}

REPORT(SilentPublisher) {
  launch<Doubler>();
  expect<Int32>("/out");
}

REPORT(TypeMismatch) {
  watch<String>("/out");
  launch<Doubler>();
  expect("/out");
}

REPORT(IncompatibleQos) {
  node("lidar")->create_publisher<Int32>("/scan", Qos::sensor_data());
  expect<Int32>("/scan", {.qos = Qos{}});
}

REPORT(LargeArray) {
  sensor_msgs::msg::LaserScan scan;
  scan.ranges.assign(100'000, 2.5F);
  scan.ranges[71'234] = 0.1F;
  watch<sensor_msgs::msg::LaserScan>("/scan");
  publish("/scan", scan);
  expect("/scan",
         matches({{"ranges", all(gt(0.5))}, {"intensities[0]", 1}, {"ranges", not_empty()}}));
}

REPORT(WholeMessage) {
  geometry_msgs::msg::Pose pose;
  watch<geometry_msgs::msg::Pose>("/pose");
  publish("/pose", pose);
  pose.position.y = 1.5;
  pose.orientation.w = -1;
  expect("/pose", pose);
}

REPORT(BusyTopicDoesNotHideTheRest) {
  feed("/rare", {1});
  mock_publisher("/busy", 10ms, number(0));
  expect("/rare", data(2));
}

REPORT(Workflow) {
  run_the_robot(false);
  expect_workflow({given(message("/mission/start")), then(service_call("/safety/check")),
                   then(goal("/navigate")), then(result("/navigate"))});
}

REPORT(WrongOrder) {
  run_the_robot(true);
  expect_before(goal("/navigate"), service_call("/safety/check"));
}

REPORT(AbortedGoal) {
  run_the_robot(true);
  expect_result("/navigate");
}

REPORT(Refutation) {
  run_the_robot(false);
  refute_message<Alarm>("/alarm", matches({{"severity", Alarm::CRITICAL}}), {.timeout = 1s});
}

REPORT(NobodyHears) {
  launch<Cleaner>();
  publish("/mission/stat", MissionStart());
}

REPORT(PlainAssertion) {
  feed("/n", {1});
  EXPECT_EQ(expect<Int32>("/n").data, 2);
}

REPORT(GateFault) {
  Graph graph;
  graph.node("net", never_ready);
  graph.node("http", idle, {.deps = {ready("net")}});
  ASSERT_TRUE(quietly(graph).start());
}

REPORT(Lifecycle) {
  Graph graph;
  auto& counter = graph.node("counter", count_up, {.beat_timeout = 50ms}, writes<Int32>("count"));
  up(graph);
  sleep_for(20ms);
  counter.inject(Fault::stall());
  expect_sequence({message<Int32>("count"), stale(counter), recovered(counter)});
}

REPORT(Crash) {
  node("fragile")->create_subscription<Int32>("/n", [](const Int32& /*message*/) { std::abort(); });
  publish("/n", number(7));
}

REPORT(SuddenDeath) {
  feed("/n", {1, 2});
  (void)std::raise(SIGKILL);
}

}  // namespace
}  // namespace rehearse::test
