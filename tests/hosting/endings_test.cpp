// How a hosted node ends: unloaded, interrupted, or by its own shutdown.

#include "hosting/nodes.hpp"

// Reports leave out the frames of namespace rehearse.
namespace robot {
namespace {

void loop_while_ok(Bare& node) {
  node.start_thread([] {
    while (rclcpp::ok()) std::this_thread::sleep_for(10ms);
  });
}

}  // namespace
}  // namespace robot

namespace rehearse::test {
namespace {

using namespace robot;

// ros2/geometry2#777
SIM_FAILURE(AnUnloadHangsOnAThreadThatWaitsForShutdown, "stop \"/listener\" timed out",
            "destructor has not returned", "Threads that wait with a timeout", "loop_while_ok") {
  bare("listener", loop_while_ok).stop();
}

SCENARIO(Endings, ARestartInterrupts) {
  struct Looper : Bare {
    explicit Looper(const rclcpp::NodeOptions& options) : Bare("looper", loop_while_ok, options) {}
  };
  const auto looper = launch<Looper>();
  looper.restart();
  EXPECT_TRUE(looper->get_node_base_interface()->get_context()->is_valid());
}

/// Makes a timer as it is destroyed, which rclcpp refuses after a shutdown.
struct Bonded : rclcpp::Node {
  Bonded() : Node("bonded") {}
  ~Bonded() override {
    (void)create_wall_timer(1s, [] {});
  }
};

// ros/bond_core#92
FAILING_SCENARIO(Endings, AnInterruptShowsADestructorThatThrows,
                 SAYS("RCLError", "context is not valid")) {
  launch<Bonded>().interrupt();
  GTEST_SKIP() << "It must fail before the scenario's end.";
}

SCENARIO(Endings, AnUnloadDoesNot) {
  const auto bonded = launch<Bonded>();
  bonded.stop();
  EXPECT_TRUE(bonded.has_exited());
}

SCENARIO(Endings, AnInterruptRunsTheShutdownCallbacksOfOneLaunch) {
  std::string calls;
  const auto note_shutdown_as = [&calls](const std::string& name) {
    return [&calls, name](Bare& node) {
      node.get_node_base_interface()->get_context()->add_pre_shutdown_callback(
          [out = std::weak_ptr(node.advertise("goodbye"))] { out.lock()->publish(number(1)); });
      rclcpp::on_shutdown([&calls, name] { calls += name; });
    };
  };
  watch<Int32>("/goodbye");
  watch<Int32>("/out");
  const auto first = bare("first", note_shutdown_as("first"));
  launch<Scaler>();
  first.interrupt();
  EXPECT_EQ(calls, "first");
  if (world() == World::Sim) expect("/goodbye");
  expect_event(exited(first));
  publish("/in", number(1));
  expect("/out", data(2));
}

SCENARIO(Endings, ANodeThatShutsDownEndsOnlyItself) {
  watch<Int32>("/out");
  const auto quitter = bare(
      "quitter",
      [](Bare& node) { node.subscribe("quit", [](const Int32& /*in*/) { rclcpp::shutdown(); }); },
      {.may_shut_down = true});
  launch<Scaler>();
  publish("/quit", number(1));
  expect_event(exited(quitter));
  publish("/in", number(1));
  expect("/out", data(2));
}

FAILING_SCENARIO(Endings, AnAdoptedNodeCannotBeInterruptedAlone,
                 SAYS("Ctrl-C cannot reach it alone")) {
  adopt(std::make_shared<Scaler>(rclcpp::NodeOptions())).interrupt();
}

SCENARIO(Endings, AProgramCanBeStoppedAndStartedAgain) {
  watch<Int32>("/out");
  const auto program = launch_executable(RCLCPP_PROGRAM);
  program.stop();
  EXPECT_TRUE(program.has_exited());
  program.restart();
  publish("/in", number(1));
  expect("/out", data(2));
}

// greenwave_monitor#16
FAILING_SCENARIO(Endings, AProgramThatReturnsAnErrorAtTheEndFails,
                 SAYS("returned 7 after it was interrupted", ".allow_unclean_exit")) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"exit_code", 7}}});
  EXPECT_EQ(get_parameter("/peer", "exit_code"), 7);
}

SCENARIO(Endings, ThatCanBeAllowed) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"exit_code", 7}}, .allow_unclean_exit = true});
  EXPECT_EQ(get_parameter("/peer", "exit_code"), 7);
}

SIM(AProgramMayChooseAnotherDomain) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"factor", 3}}});
  setenv("PEER_DOMAIN", "231", 1);
  launch_executable(RCLCPP_PROGRAM, {.name = "far"});
  publish("/in", number(1));
  EXPECT_THAT(values(messages<Int32>("/out")), ElementsAre(3));
}

}  // namespace
}  // namespace rehearse::test
