// Problems that ROS 2 users have reported, each named by its report. Those about whole processes
// are in tests/isolation and tests/live.

#include <rosgraph_msgs/msg/clock.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

// ros2/rclcpp#2584
SCENARIO(Reported, PublishStraightAfterLaunchIsDelivered) {
  launch<Doubler>({}, Qos::sensor_data());
  publish("/in", number(21));
  expect<Int32>("/out", data(42));
}

// selfpatch/ros2_medkit#572
FAILING_SCENARIO(Reported, AStarvedSubscriberIsNamedThoughOnlyOnePublisherMismatches,
                 SAYS("/in: incompatible QoS policy reliability: node /sloppy offers best_effort, "
                      "but node /doubler requests reliable")) {
  launch<Doubler>();
  node("careful")->create_publisher<Int32>("/in");
  node("sloppy")->create_publisher<Int32>("/in", Qos::sensor_data()).publish(number(1));
  expect<Int32>("/out", {.timeout = briefly});
}

void latch_three_of_which_two_are_kept() {
  const auto publisher = node("map_server")->create_publisher<Int32>("/in", Qos::latched(2));
  for (const int value : {1, 2, 3}) publisher.publish(number(value));
}

// ros2/geometry2#183
SCENARIO(Reported, LatchedHistoryReachesADurableLateReader) {
  latch_three_of_which_two_are_kept();
  launch<Doubler>({}, Qos::latched(10));
  EXPECT_THAT(values(expect_count<Int32>("/out", 2, {.exactly = true})), ElementsAre(4, 6));
  EXPECT_THAT(values(messages<Int32>("/in", {.qos = Qos::latched(10)})), ElementsAre(2, 3));
}

FAILING_SCENARIO(Reported, AVolatileNodesMissIsExplained,
                 SAYS("node /map_server publishes with durability transient_local, but node "
                      "/doubler subscribes as volatile, so it missed")) {
  latch_three_of_which_two_are_kept();
  launch<Doubler>();
  expect<Int32>("/out", {.timeout = briefly});
}

FAILING_SCENARIO(Reported, AVolatileWatchsMissIsExplained,
                 SAYS("the scenario subscribes as volatile")) {
  latch_three_of_which_two_are_kept();
  expect<Int32>("/in", {.timeout = briefly, .qos = Qos{}});
}

// ros-navigation/navigation2#4390
SCENARIO(Reported, ATenSecondRuleIsTestedToTheMillisecond, .world = World::Sim) {
  const auto unit = node("watchdog");
  unit->create_wall_timer(
      10s, [alarms = unit->create_publisher<Alarm>("/alarm")] { alarms.publish(Alarm()); });
  refute_message<Alarm>("/alarm", {.timeout = 9.999s});
  EXPECT_EQ(expect("/alarm", {.timeout = 1ms}).time, 10s);
}

/// Gives up after 30 s of ROS time, counted from a `now()` that may still be 0.
struct Impatient : Unit {
  Impatient() : Unit("impatient") {
    create_timer(1s, [this, start = now(), alarms = create_publisher<Alarm>("/alarm")] {
      if (now() - start > 30s) alarms.publish(Alarm().set__reason("timeout"));
    });
  }
};

// intrinsic-dev/aic#195
SCENARIO(Reported, ALateLargeFirstClockFiresATimeoutAtOnce, .use_sim_time = SimTime::External) {
  const auto unit = launch<Impatient>();
  refute_message<Alarm>("/alarm", {.timeout = briefly});
  EXPECT_EQ(unit->now(), 0s);
  rosgraph_msgs::msg::Clock first;
  first.clock.sec = 5000;
  publish("/clock", first);
  expect("/alarm", matches({{"reason", "timeout"}}));
}

/// Sends a goal, and cancels it on "/halt". The faulty one cancels only a goal that was accepted.
class Follower : public Unit {
 public:
  explicit Follower(bool is_faulty) : Unit("follower") {
    const auto client = create_action_client<Navigate>("/navigate");
    const GoalId id =
        client.send_goal(to(1), {.on_response = [this](bool yes) { accepted_ = yes; }});
    create_subscription<Int32>("/halt", [=, this](const Int32& /*message*/) {
      if (accepted_ || !is_faulty) client.cancel(id);
    });
  }

 private:
  bool accepted_ = false;
};

void halt_before_the_goal_is_accepted(Scenario& scenario, bool is_faulty) {
  scenario.mock_action<Navigate>("/navigate",
                                 [](const auto& /*goal*/, auto& handle) {
                                   handle.wait_for_cancel();
                                   return handle.canceled();
                                 },
                                 {.delay = 500ms});
  scenario.launch<Follower>({}, is_faulty);
  scenario.publish("/halt", number(0));
}

// ros-navigation/navigation2#6445
SCENARIO(Reported, AHaltBeforeAcceptanceCancelsExactlyOnce) {
  halt_before_the_goal_is_accepted(*this, false);
  expect_cancel("/navigate");
  expect_result("/navigate", {.status = GoalStatus::Canceled});
  refute_cancel("/navigate");
}

FAILING_SCENARIO(Reported, AHaltThatLeavesTheGoalRunningIsCaught,
                 SAYS("expect_cancel \"/navigate\" timed out")) {
  halt_before_the_goal_is_accepted(*this, true);
  expect_cancel("/navigate", {.timeout = 1s});
}

}  // namespace
}  // namespace rehearse::test
