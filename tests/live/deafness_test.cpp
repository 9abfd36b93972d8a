// What the scenario cannot have heard from another process proves nothing.

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

FAILING_SCENARIO(Deafness, NobodyHasAnsweredDiscovery, SAYS("No other process has answered"),
                 .world = World::Live, .timeout = briefly) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  launch_process({"sleep", "600"});
  refute_service_call("/check");
}

LIVE_FAILURE(Deafness, ACallBetweenTwoProcesses, "Calls between other processes cannot be seen") {
  watch<Int32>("/ready");
  launch_process({PEER_PROGRAM, "echo"});
  launch_process({PEER_PROGRAM, "asker"});
  call_service<SafetyCheck>("/check", SafetyCheck::Request());
  expect("/ready");
  refute_service_call("/check", {.since = mark()});
}

void compare_a_doubler(const std::function<void()>& after_the_stimulus) {
  const Scratch folder;
  Scenario::launch_process({PEER_PROGRAM, "doubler"});
  Scenario::publish("/in", number(1));
  after_the_stimulus();
  Scenario::expect_matches_recording(make_bag(folder / "a.mcap", {{0s, "/out", number(2)}}),
                                     {.timeout = briefly});
}

LIVE_FAILURE(Deafness, AnOutputThatWasNotWatched, "\"/out\", which was not watched") {
  compare_a_doubler([] {});
}

LIVE_FAILURE(Deafness, AnOutputThatWasWatchedLate, "began after the scenario had sent something") {
  compare_a_doubler([] { Scenario::watch<Int32>("/out"); });
}

class LastStimulus : public Scenario {
 protected:
  void note_the_time() { before_ = now(); }
  void TearDown() override { EXPECT_GE(now() - before_, default_refute_window); }

 private:
  Duration before_{};
};

SCENARIO_F(LastStimulus, HasTimeToCrashAProcess, .world = World::Live) {
  launch_process({PEER_PROGRAM, "doubler"});
  publish("/in", number(1));
  note_the_time();
  publish("/in", number(2));
}

}  // namespace
}  // namespace rehearse::test
