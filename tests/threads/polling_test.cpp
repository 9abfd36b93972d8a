// Code that polls or spins lets time and other threads go on, at about its cost on a robot.

#include <semaphore.h>

#include <atomic>
#include <future>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

void read_the_clock(int times) {
  for (int i = 0; i < times; ++i) (void)std::chrono::steady_clock::now();
}

SCENARIO(Polling, AFewReadsOfTheClockTakeNoTime) {
  read_the_clock(900);
  EXPECT_EQ(now(), 0s);
}

SCENARIO(Polling, ManyReadsOfTheClockTakeTensOfNanosecondsEach, .seeds = 4) {
  for (const int reads : {20'000, 307'200, 1'000'000}) {
    std::thread([reads] {
      const Duration start = now();
      read_the_clock(reads);
      EXPECT_GT(now() - start, reads * 20ns);
      EXPECT_LT(now() - start, reads * 60ns);
    }).join();
  }
}

FAILING_SCENARIO(Polling, StampingPointsDoesNotHideAnAlarm, SAYS("there was a message")) {
  watch<Int32>("/alarm");
  const auto out = node("guard")->create_publisher<Int32>("/alarm");
  const std::jthread stamper([&] {
    read_the_clock(307'200);
    out.publish(number(1));
  });
  refute_message("/alarm");
}

SCENARIO(Polling, ALoopThatPublishesUntilADeadlineSendsAsManyAsOnARobot) {
  const auto out = node("flood")->create_publisher<Int32>("/n");
  int sent = 0;
  for (const Duration end = now() + 100ms; now() < end;) out.publish(number(++sent));
  EXPECT_GT(sent, 5000);
  EXPECT_LT(sent, 20'000);
}

/// Calls `attempt` until it succeeds, which it can once another thread has called `release`.
void expect_retrying_to_end(const std::function<void()>& hold, const std::function<void()>& release,
                            const std::function<bool()>& attempt) {
  const std::jthread holder([&] {
    hold();
    std::this_thread::sleep_for(10ms);
    release();
  });
  Scenario::sleep_for(1ms);
  const Duration start = Scenario::now();
  while (!attempt()) continue;
  EXPECT_GE(Scenario::now() - start, 9ms);
  EXPECT_LT(Scenario::now() - start, 11ms);
}

SCENARIO(Retrying, ASharedMutex, .seeds = 4) {
  std::shared_mutex mutex;
  const auto lock = [&] { mutex.lock(); };
  const auto unlock = [&] { mutex.unlock(); };
  expect_retrying_to_end(lock, unlock, [&] { return mutex.try_lock(); });
  mutex.unlock();
  expect_retrying_to_end(lock, unlock, [&] { return mutex.try_lock_shared(); });
  mutex.unlock_shared();
}

SCENARIO(Retrying, ASpinLock) {
  pthread_spinlock_t lock{};
  pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  expect_retrying_to_end([&] { pthread_spin_lock(&lock); }, [&] { pthread_spin_unlock(&lock); },
                         [&] { return pthread_spin_trylock(&lock) == 0; });
}

SCENARIO(Retrying, ASemaphore) {
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const auto post = [&] { sem_post(&semaphore); };
  expect_retrying_to_end([] {}, post,
                         [&] { return sem_trywait(&semaphore) == 0 || errno != EAGAIN; });
  int value = 0;
  expect_retrying_to_end([] {}, post,
                         [&] { return sem_getvalue(&semaphore, &value) == 0 && value > 0; });
  std::binary_semaphore standard(0);
  expect_retrying_to_end([] {}, [&] { standard.release(); },
                         [&] { return standard.try_acquire(); });
}

SCENARIO(Retrying, AFuture) {
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  expect_retrying_to_end([] {}, [&] { promise.set_value(); },
                         [&] { return future.wait_for(0s) == std::future_status::ready; });
}

SCENARIO(Retrying, AFlagThatAMutexGuards) {
  std::mutex mutex;
  bool is_set = false;
  expect_retrying_to_end([] {},
                         [&] {
                           const std::lock_guard lock(mutex);
                           is_set = true;
                         },
                         [&] {
                           const std::lock_guard lock(mutex);
                           return is_set;
                         });
}

SCENARIO(Spinning, AnAtomicFlagIsALockUnderAnySeed, .seeds = 20) {
  std::atomic_flag flag;
  std::mutex inner;
  int count = 0;
  const auto work = [&] {
    for (int i = 0; i < 3; ++i) {
      while (flag.test_and_set()) continue;
      const int seen = count;
      const std::lock_guard sync_point(inner);
      count = seen + 1;
      flag.clear();
    }
  };
  {
    const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  EXPECT_EQ(count, 9);
}

SCENARIO(Spinning, EndsAtTheInstantWhenItsVariableChanges) {
  std::atomic<int> ticks = 0;
  node("ticker")->create_wall_timer(1min, [&] { ++ticks; });
  while (ticks < 5) continue;
  EXPECT_EQ(now(), 5min);
}

SCENARIO(Spinning, AThreadSeesWhatTheBodyWrites) {
  std::atomic<bool> may_go = false;
  std::atomic<bool> has_gone = false;
  const std::jthread other([&] {
    while (!may_go) continue;
    has_gone = true;
  });
  sleep_for(1s);
  may_go = true;
  eventually([&] { return has_gone.load(); });
  EXPECT_EQ(now(), 1s);
}

SCENARIO(Spinning, TwoThreadsCanTakeTurns) {
  std::atomic<bool> is_asked = false;
  const std::jthread worker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (is_asked) is_asked = false;
    }
  });
  for (int i = 0; i < 20; ++i) {
    is_asked = true;
    while (is_asked) continue;
  }
  EXPECT_EQ(now(), 0s);
}

SCENARIO(Spinning, ALongComputationIsNotInterrupted) {
  bool has_run = false;
  const std::jthread other([&] { has_run = true; });
  const auto constant_work = [] {
    for (volatile int i = 0; i < 10;) i = i + 1;
  };
  for (int i = 0; i < 10'000'000; ++i) constant_work();
  EXPECT_FALSE(has_run);
}

}  // namespace
}  // namespace rehearse::test
