// Faults by signal.

#include <csignal>

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

using testing::HasSubstr;

/// Returns once it has answered.
Process working_doubler() {
  Scenario::watch<Int32>("/out");
  Process process = Scenario::launch_process({PEER_PROGRAM, "doubler"});
  Scenario::publish("/in", number(1));
  Scenario::expect_next("/out", data(2));
  return process;
}

LIVE(ProcessFaults, AStallHoldsItUntilItIsCleared) {
  const Process process = working_doubler();
  process.inject(Fault::stall());
  publish("/in", number(2));
  refute_message("/out");
  process.clear_fault();
  expect_next("/out", data(4));
}

LIVE(ProcessFaults, TheSilenceOfAStalledOneCanBeShown) {
  watch<Int32>("/tick");
  const Process process = launch_process({PEER_PROGRAM, "metronome"});
  expect("/tick");
  process.inject(Fault::stall());
  settle();
  refute_message("/tick", {}, {.since = mark()});
}

LIVE(ProcessFaults, AHogEndsByItself) {
  const Process process = working_doubler();
  const Duration before = now();
  process.inject(Fault::hog(400ms));
  publish("/in", number(2));
  EXPECT_GE(expect_event(message("/out")).time - before, 400ms);
}

LIVE(ProcessFaults, ACrashKillsItAndARestartStartsAnother) {
  const Process process = working_doubler();
  const int first = process.pid();
  process.inject(Fault::crash());
  EXPECT_TRUE(process.has_exited());
  EXPECT_NE(kill(first, 0), 0);

  process.restart();
  EXPECT_NE(process.pid(), first);
  publish("/in", number(3));
  expect_sequence({crashed(process), started(process), message("/out", data(6))});
}

LIVE_FAILURE(ProcessFaults, OneThatWasKilledNoLongerSatisfiesAPublish, "nobody can hear it") {
  working_doubler().inject(Fault::crash());
  publish("/in", number(2), {.timeout = 300ms});
}

LIVE(ProcessFaults, TheOthersAreStillHeardAfterACrash) {
  watch<Int32>("/other");
  launch_process(
      {PEER_PROGRAM, "doubler", "--ros-args", "-r", "__node:=other", "-r", "out:=other"});
  const Process process = launch_process({PEER_PROGRAM, "doubler"});
  watch<Int32>("/out");
  publish("/in", number(1), {.subscribers = 2});
  expect("/out");
  process.inject(Fault::crash());
  publish("/in", number(2));
  expect("/other", data(4));
  refute_message("/out");
}

LIVE(ProcessFaults, AWedgeWithholdsTheInterrupt) {
  const Process process = working_doubler();
  process.inject(Fault::wedge());
  EXPECT_FAULT(process.try_stop(), "peer", Kind::ShutdownTimeout, "");
  publish("/in", number(2));
  expect_next("/out", data(4));
  process.clear_fault();
  EXPECT_NE(kill(process.pid(), 0), 0);
}

LIVE(ProcessFaults, AStalledOneStillStopsInGoodOrder) {
  const Process process = launch_process({PEER_PROGRAM, "graph"});
  eventually([&] { return process.output().find("bring-up is complete") != std::string::npos; },
             {.timeout = amply});
  process.inject(Fault::stall());
  process.stop();
  EXPECT_THAT(process.output(), HasSubstr("teardown is complete"));
}

LIVE(ProcessFaults, OneThatIgnoresTheInterruptIsKilledAndThatIsAFault) {
  const Process process = launch_process({"sh", "-c", "trap '' INT; echo deaf; exec sleep 600"},
                                         {.shutdown_timeout = briefly});
  eventually([&] { return !process.output().empty(); }, {.timeout = amply});
  EXPECT_FAULT(process.try_stop(), "sh", Kind::ShutdownTimeout, "");
  expect_event(node_event(process, Change::Exited, "killed"));
}

}  // namespace
}  // namespace rehearse::test
