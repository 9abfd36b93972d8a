#include <csignal>
#include <numeric>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

// ros2/rclcpp#2584
class Subscribers : public ScenarioWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Processes, Subscribers,
                         testing::Values("doubler", "best_effort_doubler", "durable_doubler"));

SCENARIO_P(Subscribers, HearAPublishStraightAfterLaunch, .world = World::Live) {
  watch<Int32>("/in");
  watch<Int32>("/out");
  launch_process({PEER_PROGRAM, GetParam()});
  publish("/in", number(21));
  expect_next("/out", data(42));
  refute_message("/out");
}

LIVE(Processes, AWatchHearsEveryKindOfPublisherWholeAndOnce) {
  for (const char* topic : {"/reliable", "/best_effort", "/latched"}) watch<Int32>(topic);
  launch_process({PEER_PROGRAM, "burster"});
  expect_next("/latched", data(-1));
  publish("/go", number(20));
  std::vector<int> wanted(20);
  std::iota(wanted.begin(), wanted.end(), 0);
  for (const char* topic : {"/reliable", "/best_effort", "/latched"}) {
    EXPECT_EQ(values(expect_count(topic, 20, {.exactly = true})), wanted) << topic;
  }
}

LIVE(Processes, ABurstAndALargeMessageArriveWhole) {
  watch<String>("/out");
  watch<Int32>("/reliable");
  launch_process({PEER_PROGRAM, "echo"});
  launch_process({PEER_PROGRAM, "burster"});
  const std::string large(2'000'000, 'x');
  publish("/in", text(large));
  expect("/out", data(large), {.timeout = 1min});
  publish("/go", number(2000));
  EXPECT_EQ(expect_count<Int32>("/reliable", 2000, {.timeout = 1min}).back().data, 1999);
}

LIVE_FAILURE(Processes, AReportSaysThatASocketHasOverflowed, "The kernel has dropped",
             "net.core.rmem_max") {
  const Process echo = launch_process({PEER_PROGRAM, "echo"});
  const PublishOptions options{.timeout = 30s, .qos = Qos{.depth = 1}};
  publish("/in", text(""), options);
  echo.inject(Fault::stall());
  for (int i = 0; i < 600; ++i) publish("/in", text(std::string(60'000, 'x')), options);
  FAIL();
}

LIVE(Processes, ServeAndTakeRosArguments) {
  launch_process(
      {PEER_PROGRAM, "echo", "--ros-args", "-r", "__ns:=/r1", "-r", "check:=guard", "--"});
  EXPECT_TRUE(
      call_service<SafetyCheck>("/r1/guard", SafetyCheck::Request().set__robot_id("r1")).allowed);
  expect_service_call("/r1/guard", matches({{"robot_id", "r1"}}));
  refute_log({.logger = "r1.echo"});
}

SCENARIO(Processes, FollowManualTime, .world = World::Live, .use_sim_time = SimTime::Manual) {
  watch<Int32>("/tick");
  launch_process({PEER_PROGRAM, "metronome", "--ros-args", "-p", "use_sim_time:=true"});
  advance_time(1s);
  EXPECT_EQ(expect_count<Int32>("/tick", 10, {.exactly = true}).back().data, 1000);
}

FAILING_SCENARIO(Processes, ThatIgnoreManualTimeAreNoticed, SAYS("use_sim_time:=true"),
                 .world = World::Live, .use_sim_time = SimTime::Manual) {
  launch_process({PEER_PROGRAM, "metronome"});
  advance_time(1s, {.timeout = briefly});
}

LIVE_FAILURE(Processes, OneThatDiesFailsTheScenarioWithItsOutput,
             "process \"peer\" was killed by SIGABRT",
             "Output of process \"peer\":\n  about to abort") {
  launch_process({PEER_PROGRAM, "fragile"});
  publish("/in", number(1));
  sleep_for(1h);
}

LIVE_FAILURE(Processes, TwoOfOneProgramAreToldApart, "process \"sh #2\" exited with code 4") {
  launch_process({"sh", "-c", "sleep 999"});
  launch_process({"sh", "-c", "exit 4"});
  sleep_for(1h);
}

LIVE_FAILURE(Processes, OneThatQuitsCleanlyFailsItToo, "exited with code 0", ".exit_code = 0") {
  launch_process({"true"});
  sleep_for(1h);
}

LIVE(Processes, OneMayBeMeantToExit) {
  const Process shell =
      launch_process({"sh", "-c", R"(echo "$1" "$GREETING" "$PWD"; exit 3)", "sh", "a b;$c"},
                     {.env = {{"GREETING", "hi"}}, .directory = "/usr", .exit_code = 3});
  expect_exit(shell);
  EXPECT_EQ(shell.output(), "a b;$c hi /usr\n");
}

LIVE_FAILURE(Processes, ExpectExitChecksTheCode,
             "exited with code 1, and was meant to exit with code 0") {
  expect_exit(launch_process({"false"}, {.exit_code = 0}));
}

LIVE_FAILURE(Processes, ExpectExitNeedsAnExit, "expect_exit \"sleep\" timed out") {
  expect_exit(launch_process({"sleep", "999"}, {.exit_code = 0}), {.timeout = briefly});
}

LIVE_FAILURE(Processes, OneThatCannotStartIsNamed, "cannot start \"/no/such\": No such file") {
  launch_process({"/no/such"});
}

LIVE_FAILURE(Processes, AUnitExplainsABadArgument, "exited with code 1",
             "only parameter is use_sim_time") {
  launch_process({PEER_PROGRAM, "echo", "--ros-args", "-p", "speed:=1"});
  sleep_for(1h);
}

LIVE_FAILURE(Processes, OutputIsShownOnAnyFailureAndIsCut, "Last output of process \"sh\"",
             "  999\n  1000\n") {
  const Process counter = launch_process({"sh", "-c", "seq 1000; exec sleep 999"});
  eventually([&] { return counter.output().ends_with("1000\n"); });
  FAIL();
}

LIVE(Processes, OneThatIsStoppedIsNoFailure) {
  const Process sleeper = launch_process({"sleep", "999"});
  sleeper.stop();
  EXPECT_NE(kill(sleeper.pid(), 0), 0);
  settle();
}

LIVE_FAILURE(Processes, TheScenariosOwnWatchDoesNotEndTheWait, "publish \"/n\" timed out") {
  watch<Int32>("/n");
  launch_process({"sleep", "999"});
  publish("/n", number(1), {.timeout = briefly});
}

LIVE_FAILURE(Processes, RefuteKnowsThatItStartedListeningTooLate, "could not have heard",
             "Call watch first") {
  watch<Int32>("/latched");
  launch_process({PEER_PROGRAM, "burster"});
  publish("/go", number(1));
  expect("/latched", data(0));
  refute_message<Int32>("/reliable", data(99));
}

LIVE_FAILURE(Processes, RefuteWaitsForDiscoveryBeforeItsWindow, "there was a message",
             "{data: -1}") {
  launch_process({"sh", "-c", R"(sleep 0.5; exec "$0" burster)", PEER_PROGRAM});
  refute_message<Int32>("/latched");
}

// selfpatch/ros2_medkit#572
LIVE_FAILURE(Processes, AStarvedSubscriberIsNamed,
             "/best_effort: incompatible QoS policy reliability: node /burster offers best_effort, "
             "but node /doubler requests reliable") {
  watch<Int32>("/best_effort");
  watch<Int32>("/out");
  launch_process({PEER_PROGRAM, "burster"});
  launch_process({PEER_PROGRAM, "doubler", "--ros-args", "-r", "in:=best_effort"});
  publish("/best_effort", number(0));
  expect("/out");
  publish("/go", number(1));
  expect_count("/best_effort", 2);
  expect("/out", {.timeout = briefly});
}

LIVE_FAILURE(Processes, ATypeMismatchIsNamed,
             "/out: type mismatch: node /echo publishes std_msgs/msg/String, but the scenario "
             "subscribes to std_msgs/msg/Int32") {
  watch<Int32>("/out");
  launch_process({PEER_PROGRAM, "echo"});
  refute_message("/out");
}

}  // namespace
}  // namespace rehearse::test
