// Installed packages that other people wrote, hosted as they are. These run in both worlds, and
// each is skipped where its package is not installed.

#include <example_interfaces/srv/add_two_ints.hpp>
#include <geometry_msgs/msg/twist.hpp>
#include <rclcpp/utilities.hpp>

#include "support/common.hpp"
#include "support/demo_types.hpp"
#include "support/installed.hpp"

namespace rehearse::test {
namespace {

using example_interfaces::srv::AddTwoInts;
using geometry_msgs::msg::Twist;

Hosted<> demo(const std::string& name, const LaunchOptions& options = {}) {
  return Scenario::launch_component("demo_nodes_cpp", "demo_nodes_cpp::" + name, options);
}

/// Only virtual time is exact.
void expect_time_in_sim(Duration time) {
  if (Scenario::world() == World::Sim) {
    EXPECT_EQ(Scenario::now(), time);
  }
}

SCENARIO(Demos, TheListenerHearsTheTalker) {
  NEEDS("demo_nodes_cpp");
  watch<DemoString>("/chatter");
  demo("Listener");
  demo("Talker");
  expect_sequence("/chatter", {data("Hello World: 1"), data("Hello World: 2")}, {.strict = true});
  expect_log("I heard: [Hello World: 2]", {.logger = "listener"});
  expect_time_in_sim(2s);
}

SCENARIO(Demos, TheServerAdds) {
  NEEDS("demo_nodes_cpp");
  demo("ServerNode");
  EXPECT_EQ(
      call_service<AddTwoInts>("/add_two_ints", AddTwoInts::Request().set__a(40).set__b(2)).sum,
      42);
}

SCENARIO(Demos, TheClientAsksAMock) {
  NEEDS("demo_nodes_cpp");
  mock_service<AddTwoInts>("/add_two_ints", AddTwoInts::Response().set__sum(99), {.delay = 500ms});
  const auto client = demo("ClientNode", {.may_shut_down = true});
  expect_service_call("/add_two_ints", matches({{"a", 2}, {"b", 3}}));
  // It shuts down once it has the answer. Live, that can take its last line of log with it.
  expect_event(exited(client));
  if (world() == World::Sim) expect_log("Result of add_two_ints: 99");
}

SCENARIO(Demos, TheParameterNodeTakesOnlyEvenIntegers) {
  NEEDS("demo_nodes_cpp");
  const auto node = demo("EvenParameterNode");
  set_parameter(node, "myint", 2);
  EXPECT_THAT(try_set_parameter(node, "myint", 3).reason, testing::HasSubstr("only even integers"));
  EXPECT_EQ(get_parameter(node, "myint"), 2);
}

SCENARIO(Demos, TheBlackboardKeepsAnyParameter) {
  NEEDS("demo_nodes_cpp");
  const auto board = demo("ParameterBlackboard", {.parameters = {{"mode", "eco"}}});
  set_parameter(board, "key", std::vector<uint8_t>{0, 255});
  EXPECT_EQ(get_parameter(board, "mode"), "eco");
  EXPECT_EQ(get_parameter(board, "key"), (std::vector<uint8_t>{0, 255}));
}

FAILING_SCENARIO(Demos, AMisspeltComponentFails,
                 SAYS("FibonaciActionServer", "action_tutorials_cpp")) {
  launch_component("action_tutorials_cpp", "action_tutorials_cpp::FibonaciActionServer");
}

SCENARIO(Demos, TheLifecycleTalkerTalksOnlyWhileActive, .timeout = 10s) {
  NEEDS("lifecycle");
  watch<DemoString>("/lifecycle_chatter");
  launch_executable("lifecycle", "lifecycle_listener");
  const auto talker = launch_executable("lifecycle", "lifecycle_talker");
  transition(talker, NodeTransition::Configure);
  expect_log("currently inactive", {.logger = "lc_talker"});
  refute_message("/lifecycle_chatter");
  transition(talker, NodeTransition::Activate);
  const std::string said = expect<DemoString>("/lifecycle_chatter").data;
  expect_log("data_callback: " + said, {.logger = "lc_listener"});
  transition(talker, NodeTransition::Shutdown);
  expect_state(talker, NodeState::Finalized);
}

SCENARIO(Demos, TheFibonacciServerCountsCancelsAndRejects, .timeout = 20s) {
  NEEDS("action_tutorials_cpp");
  launch_component("action_tutorials_cpp", "action_tutorials_cpp::FibonacciActionServer");
  const auto small = send_goal<Fibonacci>("/fibonacci", Fibonacci::Goal().set__order(4));
  const auto large = send_goal<Fibonacci>("/fibonacci", Fibonacci::Goal().set__order(40));
  expect_feedback(small, matches({{fibonacci_feedback_field, std::vector{0, 1, 1}}}));
  EXPECT_THAT(expect_result(small).sequence, ElementsAre(0, 1, 1, 2, 3));
  expect_time_in_sim(3s);
  EXPECT_TRUE(cancel_goal(large));
  expect_result(large, {.status = GoalStatus::Canceled});
  expect_rejected_goal(send_goal<Fibonacci>("/fibonacci", Fibonacci::Goal().set__order(9001)));
}

Twist at_speed(double speed) {
  Twist twist;
  twist.linear.x = speed;
  return twist;
}

SCENARIO(CmdVelMux, AHigherPriorityTakesOverUntilItTimesOut) {
  NEEDS("cmd_vel_mux");
  watch<Twist>("/cmd_vel");
  LaunchOptions options;
  for (const auto& [name, priority] :
       {std::pair<std::string, int>("planner", 1), {"joystick", 2}}) {
    const std::string prefix = "subscribers." + name;
    options.parameters.insert({{prefix + ".topic", name},
                               {prefix + ".timeout", 3.0},
                               {prefix + ".priority", priority},
                               {prefix + ".short_desc", name}});
  }
  watch<String>("/active");
  launch_component("cmd_vel_mux", "cmd_vel_mux::CmdVelMux", options);
  expect_next("/active", data("idle"));

  for (const auto& [input, speed] : {std::pair("planner", 1), {"joystick", 2}}) {
    publish(input, at_speed(speed));
    expect_next("/cmd_vel", at_speed(speed));
    expect_next("/active", data(input));
  }
  publish("planner", at_speed(3));
  refute_message("/cmd_vel");

  expect_next("/active", data("idle"));
  expect_time_in_sim(3s);
  publish("planner", at_speed(4));
  expect_next("/cmd_vel", at_speed(4));
}

SCENARIO(TopicTools, TheRelayFindsItsSourceAndRepeatsIt) {
  NEEDS("topic_tools");
  watch<String>("/copy");
  launch_component("topic_tools", "topic_tools::RelayNode",
                   {.parameters = {{"input_topic", "/source"}, {"output_topic", "/copy"}}});
  for (const char* word : {"one", "zwei", "três"}) publish("/source", text(word));
  expect_sequence("/copy", {data("one"), data("zwei"), data("três")}, {.strict = true});
}

}  // namespace
}  // namespace rehearse::test
