// However a scenario ends, it is reported truly.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include <gtest/gtest-spi.h>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

constexpr int line_of_the_verb = __LINE__ + 2;
void helper(Scenario& scenario) {
  scenario.expect<Int32>("/n", {.timeout = 0s});
  std::abort();
}

FAILING_SCENARIO(Endings, AFailedVerbEndsTheScenarioFromInsideAHelper,
                 [](const std::string& report) {
                   EXPECT_THAT(report,
                               testing::StartsWith("endings_test.cpp:" +
                                                   std::to_string(line_of_the_verb) + ": expect"));
                   EXPECT_THAT(report, testing::Not(testing::HasSubstr("crashed")));
                 }) {
  helper(*this);
}

FAILING_SCENARIO(Endings, CatchingEverythingHidesNothing, SAYS("expect \"/n\" timed out")) {
  EXPECT_ANY_THROW(expect<Int32>("/n"));
}

FAILING_SCENARIO(Endings, InterceptingTheFailureHidesNothing, SAYS("was intercepted")) {
  testing::TestPartResultArray swallowed;
  const testing::ScopedFakeTestPartResultReporter reporter(&swallowed);
  expect<Int32>("/n");
}

FAILING_SCENARIO(Endings, AnExitHandlerThatFails, SAYS("code 3 after the scenario ended")) {
  (void)std::atexit([] { _exit(3); });
}

FAILING_SCENARIO(Endings, AnExceptionFromTheBody,
                 SAYS("the scenario: threw std::runtime_error: oops")) {
  throw std::runtime_error("oops");
}

FAILING_SCENARIO(Endings, AnExceptionFromAThread,
                 SAYS("a thread or a destructor threw std::runtime_error: oops", "{data: 1}")) {
  feed("/n", {1});
  std::thread([] { throw std::runtime_error("oops"); }).join();
}

FAILING_SCENARIO(Endings, AVerbThatFailsInAThread, SAYS("expect \"/n\": it waits")) {
  std::thread([] { expect<Int32>("/n"); }).join();
}

FAILING_SCENARIO(Endings, ExitWithZeroIsNoPass,
                 SAYS("exited with code 0 before the scenario ended", "{data: 1}")) {
  feed("/n", {1});
  std::exit(0);
}

FAILING_SCENARIO(Endings, ASegmentationFault, SAYS("crashed with SIGSEGV", "{data: 1}")) {
  feed("/n", {1});
  (void)std::raise(SIGSEGV);
}

int overflow(const volatile int* depth) {
  const volatile int next = *depth + 1;
  return next < 0 ? 0 : overflow(&next) + next;
}

FAILING_SCENARIO(Endings, AStackOverflow, SAYS("crashed with SIGSEGV", "{data: 1}")) {
  feed("/n", {1});
  const int depth = 0;
  overflow(&depth);
}

FAILING_SCENARIO(Endings, ACallbackThatNeverReturns,
                 SAYS("the scenario hung", "In a callback of node /stuck", "{data: 1}"),
                 .hang_limit = 1s) {
  node("stuck")->create_subscription<Int32>("/n", [](const Int32& /*message*/) {
    for (;;) pause();
  });
  publish("/n", number(1));
}

FAILING_SCENARIO(Endings, AHangWithEverySignalBlocked, SAYS("the scenario hung", "message  /n"),
                 .hang_limit = 1s) {
  feed("/n", {1});
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  for (;;) pause();
}

FAILING_SCENARIO(Endings, ABodyThatWaitsWithoutEnd, SAYS("still running after 300 ms"),
                 .time_limit = 300ms) {
  for (;;) sleep_for(1ms);
}

SCENARIO(Endings, AWaitInALiveVerbIsNoHang, .world = World::Live, .hang_limit = 2s) {
  sleep_for(2.5s);
  EXPECT_GE(now(), 2.5s);
}

FAILING_SCENARIO(Endings, AnUnmetGmockExpectation, SAYS("never called")) {
  testing::MockFunction<void()> callback;
  EXPECT_CALL(callback, Call);
}

class Staged : public Scenario {
 public:
  Staged() : constructed_in_(getpid()) { watch<Int32>("/n"); }

 protected:
  static void SetUpTestSuite() { suite_pid = getpid(); }

  void SetUp() override { mock_publisher("/n", 1s, number(1)); }

  void TearDown() override {
    EXPECT_EQ(constructed_in_, getpid());
    EXPECT_EQ(suite_pid, getppid());
    EXPECT_EQ(messages("/n").size(), 2U);
  }

 private:
  static inline pid_t suite_pid = 0;
  pid_t constructed_in_;
};

SCENARIO_F(Staged, LivesInTheChildFromConstructionToTearDown) { expect_count("/n", 2); }

struct LateWaiter : Scenario {
  void TearDown() override { sleep_for(1s); }
};

REHEARSE_SCENARIO_(
    Endings, TheWorldDoesNotRunInTearDown, LateWaiter,
    failing<Self>(SAYS("sleep_for: it waits, but the scenario's body has returned")), ) {
  mock_publisher("/n", 1ms, []() -> Int32 { std::abort(); });
}

}  // namespace
}  // namespace rehearse::test
