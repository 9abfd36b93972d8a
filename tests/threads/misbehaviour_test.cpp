// Threads that deadlock, spin, block or crash end their scenario, with a report that finds them.

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "support/common.hpp"

namespace robot {
namespace {

using namespace std::chrono_literals;

void lock_both(std::mutex& first, std::mutex& second) {
  const std::lock_guard one(first);
  std::this_thread::sleep_for(1s);
  const std::lock_guard two(second);
}

void wait_for_nothing() { std::promise<void>().get_future().wait(); }

void spin_on(const std::atomic<bool>& flag) {
  while (!flag) continue;
}

void count_until(const std::atomic<bool>& flag) {
  for (volatile uint64_t laps = 0; !flag;) laps = laps + 1;
}

#ifdef __x86_64__
[[gnu::naked]] void crash_at_once() { asm("ud2"); }
#endif

void read_a_pipe() {
  std::array<int, 2> ends{};
  char byte = 0;
  if (pipe(ends.data()) == 0 && read(ends[0], &byte, 1) > 0) std::abort();
}

void lose_the_map() { throw std::runtime_error("no map"); }

int descend(int64_t depth) { return depth < 0 ? 0 : descend(depth + 1) + 1; }

void break_down() { std::abort(); }

/// A unit with a thread of its own.
class Driver : public rehearse::Unit {
 public:
  explicit Driver(void (*work)()) : Unit("driver") {
    create_wall_timer(1s, [this, work] {
      if (!worker_.joinable()) worker_ = std::jthread(work);
    });
  }

 private:
  std::jthread worker_;
};

}  // namespace
}  // namespace robot

namespace rehearse::test {
namespace {

FAILING_SCENARIO(
    Misbehaviour, ALockCycleFailsAtOnceThoughTimersRun,
    SAYS("deadlock: threads are waiting for one another",
         "thread 1 of the scenario has waited since 1.000 s for a mutex, which depends on "
         "thread 2 of the scenario\n      robot::lock_both()",
         "thread 2 of the scenario has waited since 1.000 s for a mutex, which depends on thread "
         "1")) {
  mock_publisher("/n", 1s, number(1));
  std::mutex a;
  std::mutex b;
  const std::jthread one([&] { robot::lock_both(a, b); });
  const std::jthread two([&] { robot::lock_both(b, a); });
  sleep_for(forever);
}

FAILING_SCENARIO(Misbehaviour, AJoinThatNothingCanEndIsADeadlock,
                 SAYS("deadlock: every thread is waiting",
                      "the scenario's thread has waited since 0.000 s "
                      "for the end of a thread, which depends on thread 1",
                      "for a future, a latch or an atomic\n      robot::wait_for_nothing()")) {
  std::thread(robot::wait_for_nothing).join();
}

FAILING_SCENARIO(Misbehaviour, APeriodicTimerDoesNotHideADeadlock,
                 SAYS("still waiting after 3600 s of virtual time", ".wait_budget",
                      "robot::wait_for_nothing()")) {
  mock_publisher("/n", 1s, number(1));
  robot::wait_for_nothing();
}

FAILING_SCENARIO(Misbehaviour, ALoopOfSleepsThatNeverEndsFails, SAYS("still waiting after 60 s"),
                 .wait_budget = 1min) {
  for (;;) std::this_thread::sleep_for(1ms);
}

FAILING_SCENARIO(Misbehaviour, AThreadThatCannotBeStoppedFailsAPassingScenario,
                 SAYS("deadlock", "thread 1 of node /driver has waited since 1.000 s")) {
  launch<robot::Driver>({}, robot::wait_for_nothing);
  sleep_for(2s);
}

FAILING_SCENARIO(Misbehaviour, ATimeoutShowsTheThreadsThatAreStuck,
                 SAYS("expect \"/n\" timed out", "Blocked threads:\n  thread 1 of node /driver",
                      "robot::wait_for_nothing()")) {
  launch<robot::Driver>({}, robot::wait_for_nothing);
  expect<Int32>("/n");
}

FAILING_SCENARIO(Misbehaviour, ALoopThatCannotBeSeenIsNamedByTheWatchdog,
                 SAYS("the scenario hung",
                      "In thread 1 of the scenario. Stack:\n  robot::count_until()"),
                 .hang_limit = 1s) {
  const std::atomic<bool> never = false;
  std::thread([&] { robot::count_until(never); }).join();
}

#ifdef __x86_64__
FAILING_SCENARIO(Misbehaviour, ACrashInTheFirstInstructionOfAFunctionNamesIt,
                 SAYS("Stack:\n  robot::crash_at_once()")) {
  robot::crash_at_once();
}
#endif

FAILING_SCENARIO(Misbehaviour, ASpinThatNothingCanEndIsADeadlock,
                 SAYS("deadlock: every thread is waiting", "for a variable that it spins on",
                      "robot::spin_on()")) {
  const std::atomic<bool> never = false;
  std::thread([&] { robot::spin_on(never); }).join();
}

FAILING_SCENARIO(Misbehaviour, SoIsABlockingSystemCall,
                 SAYS("the scenario hung",
                      "In thread 1 of node /driver. Stack:\n  robot::read_a_pipe()"),
                 .hang_limit = 1s) {
  launch<robot::Driver>({}, robot::read_a_pipe);
  sleep_for(2s);
}

FAILING_SCENARIO(Misbehaviour, AnUncaughtExceptionNamesItsOwnerAndWhereItWasThrown,
                 SAYS("threw std::runtime_error: no map", "In thread 1 of node /driver",
                      "robot::lose_the_map()", "{data: 5}")) {
  feed("/n", {5});
  launch<robot::Driver>({}, robot::lose_the_map);
  sleep_for(2s);
}

FAILING_SCENARIO(Misbehaviour, SoDoesACrash,
                 SAYS("crashed with SIGABRT", "In thread 1 of node /driver",
                      "robot::break_down()")) {
  launch<robot::Driver>({}, robot::break_down);
  sleep_for(2s);
}

FAILING_SCENARIO(Misbehaviour, SoDoesAStackOverflow,
                 SAYS("crashed with SIGSEGV", "In thread 1 of node /driver")) {
  launch<robot::Driver>({}, [] { robot::descend(0); });
  sleep_for(2s);
}

FAILING_SCENARIO(Misbehaviour, ThreadsThatWakeEachOtherForEverAreALoop, SAYS("a zero-time loop"),
                 .zero_time_limit = 100) {
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  const auto play = [&](int side) {
    for (std::unique_lock lock(mutex);; changed.notify_all()) {
      changed.wait(lock, [&] { return turn == side; });
      turn = 1 - side;
    }
  };
  const std::jthread left(play, 0);
  const std::jthread right(play, 1);
  settle();
}

FAILING_SCENARIO(Misbehaviour, AFailedVerbIsReportedThoughAThreadIsNotJoined,
                 SAYS("expect \"/n\" timed out")) {
  std::thread other([] { std::this_thread::sleep_for(1h); });
  expect<Int32>("/n");
  other.join();
}

SCENARIO(Misbehaviour, AThreadLeftRunningDoesNotHoldUpTheEnd) {
  static int laps = 0;
  std::thread([] {
    for (;; ++laps) std::this_thread::sleep_for(1s);
  }).detach();
  sleep_for(3s);
  EXPECT_EQ(laps, 3);
}

}  // namespace
}  // namespace rehearse::test
