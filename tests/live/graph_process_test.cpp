// Graphs that are processes.

#include <csignal>

#include <geometry_msgs/msg/point.hpp>

#include "support/bags.hpp"
#include "support/shell.hpp"
#include "support/workers.hpp"

namespace rehearse::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

void await_output(const Process& process, const std::string& text) {
  Scenario::eventually([&] { return process.output().find(text) != std::string::npos; },
                       {.timeout = amply});
}

LIVE(GraphProcess, RestartsANodeThatThrowsAndTearsDownOnASignal) {
  watch<Int32>("/r1/out");
  const Process process =
      launch_process({PEER_PROGRAM, "graph", "--ros-args", "-r", "__ns:=/r1"}, {.exit_code = 0});
  publish("/r1/in", number(0));
  publish("/r1/in", number(0));
  expect_sequence("/r1/out", {data(1), data(2)});

  publish("/r1/in", number(13));
  expect_log("automatic restart of tally is complete", {.logger = "r1.supervisor"});
  mock_publisher<Int32>("/r1/in", 50ms, number(0));
  expect("/r1/out", data(1));

  kill(process.pid(), SIGTERM);
  expect_exit(process);
  EXPECT_THAT(
      process.output(),
      ContainsRegex("tally: exited: crashed.*unlucky.*tally: exited: stopped.*base: stopping"));
}

LIVE(GraphProcess, TearsDownAndExitsWithOneIfBringUpFails) {
  const Process process = launch_process({PEER_PROGRAM, "gated_graph"}, {.exit_code = 1});
  expect_exit(process, {.timeout = amply});
  EXPECT_THAT(process.output(),
              ContainsRegex(R"(bring-up failed: ReadyDepTimeout of "gated".*base: exited)"));
}

LIVE(GraphProcess, StopsTheRestAndEndsThoughAThreadIsStuck) {
  const Process process = launch_process({PEER_PROGRAM, "stuck_graph"}, {.exit_code = 1});
  await_output(process, "bring-up is complete");
  kill(process.pid(), SIGINT);
  expect_exit(process, {.timeout = amply});
  EXPECT_THAT(process.output(),
              ContainsRegex("stuck: failed: ShutdownTimeout.*base: exited: stopped"));
}

LIVE(GraphProcess, TheDroneRunsOnItsHardwareFiles) {
  const Scratch hardware;
  write_file(hardware / "acceleration", "0 0 0\n");
  write_file(hardware / "capacity", "90\n");
  watch<geometry_msgs::msg::Point>("/setpoint");
  const Process drone =
      launch_process({DRONE_PROGRAM}, {.env = {{"DRONE_HARDWARE", hardware.path()}}});
  expect("/setpoint", matches({{"z", 10}}), {.timeout = amply});
  drone.stop();
  EXPECT_EQ(read_file(hardware / "motors"), "off\n");
}

TEST(GraphProgram, DrawsAndLintsItself) {
  const Finished strict = run_to_end({{DRONE_PROGRAM, "--lint"}});
  EXPECT_EQ(WEXITSTATUS(strict.status), 1);
  EXPECT_EQ(strict.output,
            "unread:/waypoint: published by /navigator, and nobody reads it\n1 finding.\n");
  EXPECT_THAT(run_to_end({{DRONE_PROGRAM, "--graph", "bring-up"}}).output,
              HasSubstr("/imu (thread)"));
  EXPECT_EQ(WEXITSTATUS(run_to_end({{DRONE_PROGRAM, "--lint", "--allow"}}).status), 2);
}

LIVE(GraphProcess, HasNoExecutorWhoseSetUpThrew) {
  const Process process = launch_process({PEER_PROGRAM, "unprivileged_graph"}, {.exit_code = 1});
  expect_exit(process, {.timeout = amply});
  EXPECT_THAT(process.output(), testing::AllOf(HasSubstr("not permitted"),
                                               ContainsRegex("ExecutorSlotEmpty.*base: exited")));
}

}  // namespace
}  // namespace rehearse::test
