#include <set>
#include <thread>

#include <gmock/gmock.h>
#include <rehearse/kernel/scheduler.hpp>
#include <rehearse/kernel/strand.hpp>

namespace rehearse {
namespace {

using namespace std::chrono_literals;

/// The order in which timers, plain tasks and a strand run.
std::string trace_of(uint64_t seed) {
  Scheduler scheduler({.seed = seed});
  const std::lock_guard lock(scheduler);
  const Owner& owner = scheduler.add_owner("test");
  std::string trace;
  const auto at = [&](Duration time, char letter) {
    scheduler.post_at(time, owner, "", [&trace, letter] { trace += letter; });
  };
  at(2s, 'z');
  at(1s, 'x');
  at(1s, 'y');
  at(0s, 'a');
  Strand::start(scheduler, owner, "", [&] {
    trace += 'b';
    scheduler.sleep_until(1500ms);
    trace += 'B';
  });
  at(0s, 'c');
  EXPECT_EQ(scheduler.sleep_until(2s), Stop::Deadline);
  return trace;
}

TEST(Scheduler, IsFirstInFirstOutUnderSeedZero) { EXPECT_EQ(trace_of(0), "abcxyBz"); }

TEST(Scheduler, OtherSeedsVaryOnlyTiesAndRepeatThemselves) {
  std::set<std::string> traces;
  for (uint64_t seed = 1; seed <= 500; ++seed) {
    const std::string trace = trace_of(seed);
    EXPECT_EQ(trace, trace_of(seed));
    EXPECT_THAT(trace, testing::MatchesRegex("[abc]{3}[xy]{2}Bz"));
    traces.insert(trace);
  }
  EXPECT_EQ(traces.size(), 12U);
}

TEST(Scheduler, NeverRunsWhatWasCanceledOrStopped) {
  Scheduler scheduler({});
  const std::lock_guard lock(scheduler);
  Owner& stopped = scheduler.add_owner("stopped");
  int runs = 0;
  Job canceled(scheduler, scheduler.add_owner("test"), "", [&] { ++runs; });
  canceled.post();
  canceled.post_at(1s);
  canceled.cancel();
  scheduler.post_at(1s, stopped, "", [&] { ++runs; });
  stopped.stopped = true;
  scheduler.sleep_until(2s);
  EXPECT_EQ(runs, 0);
}

TEST(Scheduler, InRealTimeWakesForAnotherThread) {
  Scheduler scheduler({.virtual_time = false});
  bool has_mail = false;
  bool is_changed = false;
  std::jthread other([&] {
    scheduler.mailbox().put([&] { has_mail = true; });
    const std::lock_guard lock(scheduler);
    is_changed = true;
  });
  const std::lock_guard lock(scheduler);
  EXPECT_EQ(scheduler.wait([&] { return has_mail && is_changed; }, 1min), Stop::Done);
}

}  // namespace
}  // namespace rehearse
