// A counterpart of each example in the documentation of RclexTesting, whose scenario language this
// is.

#include <geometry_msgs/msg/pose.hpp>
#include <geometry_msgs/msg/twist.hpp>
#include <rosgraph_msgs/msg/clock.hpp>
#include <std_srvs/srv/trigger.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using geometry_msgs::msg::Pose;
using geometry_msgs::msg::Twist;

bool is_cleaning(const RobotState& robot) { return robot.mode == RobotState::CLEANING; }
bool is_critical(const Alarm& alarm) { return alarm.severity == Alarm::CRITICAL; }

/// The cleaning robot, with a mission under way.
class RclexRobot : public Scenario {
 protected:
  void SetUp() override {
    mock_service<SafetyCheck>("/safety/check", [](const SafetyCheck::Request& /*request*/) {
      return SafetyCheck::Response().set__allowed(true);
    });
    mock_action<Navigate>("/navigate", [](const Navigate::Goal& /*goal*/, auto& handle) {
      handle.publish_feedback(progress(50));
      handle.publish_feedback(progress(100));
      return arrived();
    });
    watch<MissionStart>("/mission/start");
    watch<RobotState>("/robot/state");
    launch<Cleaner>();
    publish("/mission/start", MissionStart().set__id(42).set__x(10).set__y(20));
  }
};

SCENARIO_F(RclexRobot, StartsCleaning) {
  expect("/robot/state", matches({{"mode", RobotState::CLEANING}, {"speed", gt(0)}}));
}

SCENARIO_F(RclexRobot, ExpectWithAPredicate) { expect("/robot/state", is_cleaning); }

SCENARIO_F(RclexRobot, ExpectWithAType) { expect<RobotState>("/robot/state", is_cleaning); }

SCENARIO_F(RclexRobot, ExpectWithOptions) {
  expect("/robot/state", is_cleaning, {.timeout = 10s, .qos = Qos::sensor_data()});
  expect<RobotState>("/robot/state", mode(RobotState::COMPLETED), {.timeout = 10s});
}

SCENARIO_F(RclexRobot, SequenceOnATopic) {
  expect_sequence("/robot/state", {mode(RobotState::IDLE), mode(RobotState::STARTING),
                                   mode(RobotState::CLEANING), mode(RobotState::COMPLETED)});
  EXPECT_EQ(messages("/robot/state").size(), 4U);
}

SCENARIO_F(RclexRobot, RefuteMessageInEachForm) {
  refute_message<Alarm>("/alarm");
  refute_message("/alarm");
  refute_message("/alarm", is_critical);
  refute_message("/alarm", {.timeout = 500ms});
  refute_message<Alarm>("/alarm", is_critical);
  refute_message<Alarm>("/alarm", {.timeout = briefly});
  refute_message("/alarm", is_critical, {.timeout = briefly});
  refute_message<Alarm>("/alarm", is_critical, {.timeout = briefly});
}

SCENARIO_F(RclexRobot, Services) {
  expect_service_call<SafetyCheck>("/safety/check",
                                   [](const auto& request) { return request.robot_id == "r1"; });
  EXPECT_TRUE(call_service<SafetyCheck>("/safety/check", SafetyCheck::Request()).allowed);
  expect_service_call<SafetyCheck>("/safety/check");

  using DeleteMap = std_srvs::srv::Trigger;
  mock_service<DeleteMap>("/delete_map", DeleteMap::Response());
  refute_service_call<DeleteMap>("/delete_map");
}

SCENARIO_F(RclexRobot, Actions) {
  EXPECT_EQ(expect_goal<Navigate>("/navigate", [](const auto& sent) { return sent.x == 10; }).y,
            20);
  expect_feedback<Navigate>("/navigate", [](const auto& update) { return update.progress == 100; });
  expect_result<Navigate>("/navigate", [](const auto& outcome) { return outcome.success; });
  refute_goal<Navigate>("/navigate");

  const auto handle = send_goal<Navigate>("/navigate", Navigate::Goal().set__x(10).set__y(20));
  EXPECT_EQ(expect_goal("/navigate").goal, handle.uuid);
}

SCENARIO_F(RclexRobot, NestedMatchers) {
  expect("/robot/state", matches({{"mode", RobotState::COMPLETED},
                                  {"speed", gte(0)},
                                  {"battery", between(20, 100)},
                                  {"pose", matches({{"x", approx(10.0, 0.1)}})}}));
}

SCENARIO_F(RclexRobot, SequenceAcrossStreams) {
  const std::vector<Event> events = expect_sequence({
      message("/mission/start"),
      service_call("/safety/check"),
      goal("/navigate"),
      feedback("/navigate",
               [](const Navigate::Feedback& update) { return update.progress >= 100; }),
      result("/navigate", [](const Navigate::Result& outcome) { return outcome.success; }),
      message("/robot/state", mode(RobotState::COMPLETED)),
  });
  EXPECT_EQ(events[0].as<MissionStart>().id, 42);
  EXPECT_EQ(events[3].as<Navigate::Feedback>().progress, 100);
}

SCENARIO_F(RclexRobot, DescriptorsWithPredicates) {
  expect_together({
      message("/robot/state"),
      message("/robot/state", is_cleaning),
      service_call("/safety/check",
                   [](const SafetyCheck::Request& request) { return !request.robot_id.empty(); }),
      goal("/navigate", [](const Navigate::Goal& sent) { return sent.x > 0; }),
      feedback("/navigate", [](const Navigate::Feedback& update) { return update.progress >= 50; }),
  });
}

SCENARIO_F(RclexRobot, BeforeAndAfter) {
  const auto [request, moving] = expect_before(service_call("/safety/check"),
                                               message("/robot/state", mode(RobotState::CLEANING)));
  EXPECT_EQ(request.as<SafetyCheck::Request>().robot_id, "r1");
  const auto [earlier, later] = expect_after(message("/robot/state", mode(RobotState::COMPLETED)),
                                             message("/robot/state", mode(RobotState::CLEANING)));
  EXPECT_EQ(earlier.seq, moving.seq);
  EXPECT_EQ(later.as<RobotState>().mode, RobotState::COMPLETED);
}

SCENARIO_F(RclexRobot, Together) {
  mock_publisher("/battery/state", 10ms, BatteryState().set__percent(80));
  const auto events = expect_together({message("/robot/state", mode(RobotState::CLEANING)),
                                       message("/battery/state", matches({{"charging", false}}))});
  EXPECT_EQ(events[1].as<BatteryState>().percent, 80);
}

SCENARIO_F(RclexRobot, Workflow) {
  expect_workflow({given(message("/mission/start")), then(service_call("/safety/check")),
                   then(message("/robot/state", mode(RobotState::CLEANING))),
                   then(message("/robot/state", mode(RobotState::COMPLETED)))});
}

SCENARIO(Rclex, PublishesAndReceivesAMessage) {
  watch<String>("/chatter");
  publish("/chatter", text("hello"));
  const String heard = expect("/chatter", [](const String& chat) { return chat.data == "hello"; });
  EXPECT_EQ(heard.data, "hello");
}

SCENARIO(Rclex, PublishAndWatchWithOptions) {
  watch<Twist>("cmd_vel", {.ns = "/robot1"});
  watch("/robot1/cmd_vel");
  watch("/robot1/cmd_vel", {.qos = Qos::sensor_data()});
  Twist forward;
  forward.linear.x = 1.0;
  publish("/robot1/cmd_vel", forward);
  publish("/robot1/cmd_vel", forward, {.qos = Qos::sensor_data()});
  EXPECT_THAT(expect_count<Twist>("/robot1/cmd_vel", 2), ElementsAre(forward, forward));
}

SCENARIO(Rclex, CountAndEventually) {
  mock_publisher("/sensor/data", 5ms, number(1));
  EXPECT_EQ(expect_count("/sensor/data", 5).size(), 5U);
  eventually([] { return messages("/sensor/data").size() >= 7; });
  eventually([] { return messages("/sensor/data").size() >= 10; }, {.timeout = 10s});
}

SCENARIO(Rclex, TimerFiresAfterOneSecond, .use_sim_time = SimTime::Manual) {
  const auto unit = node("ticker");
  unit->create_timer(
      1s, [ticks = unit->create_publisher<Int32>("/tick")] { ticks.publish(number(1)); });
  advance_time(1000ms);
  expect<Int32>("/tick");
}

SCENARIO(Rclex, MultiplePhases, .use_sim_time = SimTime::Manual) {
  const auto unit = node("phases");
  const auto phases = unit->create_publisher<String>("/phase");
  const auto announce = [&] {
    const char* later_phase = unit->now() < 7s ? "running" : "complete";
    phases.publish(text(unit->now() < 5s ? "startup" : later_phase));
  };
  announce();
  unit->create_timer(1s, announce);

  expect<String>("/phase", data("startup"));
  set_time(5000ms);
  expect("/phase", data("running"));
  advance_time(2000ms);
  expect("/phase", data("complete"));
}

SCENARIO(Rclex, RobotMovesInASimulator, .use_sim_time = SimTime::External) {
  const auto simulator = node("simulator");
  simulator->create_wall_timer(
      5ms, [clock = simulator->create_publisher<rosgraph_msgs::msg::Clock>("/clock"),
            poses = simulator->create_publisher<Pose>("/robot/pose"), seconds = 0]() mutable {
        rosgraph_msgs::msg::Clock time;
        time.clock.sec = ++seconds;
        clock.publish(time);
        Pose pose;
        pose.position.z = 12 - seconds;
        poses.publish(pose);
      });

  watch<Pose>("/robot/pose");
  expect("/robot/pose", [](const Pose& pose) { return pose.position.z < 10; });
  EXPECT_GE(sim_time(), 3s);
}

}  // namespace
}  // namespace rehearse::test
