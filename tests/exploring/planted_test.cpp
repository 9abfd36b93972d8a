#include "support/searches.hpp"

namespace rehearse::test {
namespace {

struct Bug {
  const char* name;
  /// What the search must say of it.
  const char* failure;
  const char* reason;
};

class Planted : public testing::TestWithParam<Bug> {};

TEST_P(Planted, IsFoundExplainedAndReproduced) {
  const std::string output =
      expect_found(PLANTED_PROGRAM, std::string("Buggy.") + GetParam().name, 100);
  EXPECT_THAT(output, testing::HasSubstr(GetParam().failure));
  EXPECT_THAT(output, testing::ContainsRegex(std::string("It fails when ") + GetParam().reason));
}

TEST_P(Planted, IsGoneFromItsTwin) {
  expect_nothing_found(PLANTED_PROGRAM, std::string("Fixed.") + GetParam().name);
}

INSTANTIATE_TEST_SUITE_P(
    Bug, Planted,
    testing::Values(
        Bug{"LostWakeUp", "nothing is left that could wake one",
            "thread 2 of the scenario runs before thread 1 .* waits on a condition variable"},
        Bug{"LockOrder", "threads are waiting for one another", "thread . .* locks a mutex"},
        Bug{"CheckThenAct", "docked", "thread 2 of the scenario runs before thread 1 .* a mutex"},
        Bug{"UseAfterUnlock", "crashed with SIGSEGV",
            "node /map_server handles .* before thread 1 .* goes on from unlocking a mutex"},
        Bug{"StaleInput", "always \"/age\" does not hold",
            "node /controller handles its 10 ms timer before"},
        Bug{"CancelAgainstCompletion", "has already ended", ".*node /server"},
        Bug{"StartUpOrder", "expect \"/loaded\" timed out",
            "node /announcer .* before node /listener"},
        Bug{"CancelAgainstResponse", "never \"/cmd_vel\" does not hold",
            "the message on /cancel is delivered before the response from /plan, at node /courier"},
        Bug{"OrderAcrossTopics", "bad_optional_access",
            "the message on /go is delivered before the message on /target, at node /arm"},
        Bug{"ShallowQueue", "presses", ".*/button"},
        Bug{"TightWatchdog", "refute_message \"/alarm\"",
            "node /watchdog handles its 20.1 ms timer before"},
        Bug{"LostUpdateOverServices", "count", ".*/(get|set)"}),
    [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace rehearse::test
