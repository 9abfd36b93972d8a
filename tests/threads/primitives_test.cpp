// Each way in which threads wait for one another, in virtual time. In real time these would take
// hours, so a primitive that escaped capture would end in the watchdog.

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

namespace this_thread = std::this_thread;

template <class Function>
std::jthread after(Duration delay, Function function) {
  return std::jthread([delay, function]() mutable {
    this_thread::sleep_for(delay);
    function();
  });
}

SCENARIO(Threads, RunOneAtATimeInTheOrderOfTheirStart) {
  std::string trace;
  const auto work = [&](char letter) {
    for (int i = 0; i < 3; ++i) {
      trace += letter;
      this_thread::yield();
    }
  };
  {
    const std::jthread a(work, 'a');
    const std::jthread b(work, 'b');
    EXPECT_EQ(trace, "");
  }
  EXPECT_EQ(trace, "ababab");
  EXPECT_EQ(now(), 0s);
}

SCENARIO(Threads, RunWhileAVerbWaitsAndMayCallVerbs) {
  watch<Int32>("/n");
  const std::jthread worker = after(10min, [] { publish("/n", number(1)); });
  EXPECT_EQ(expect("/n", {.timeout = 1h}).time, 10min);
  EXPECT_EQ(now(), 10min);
}

SCENARIO(Threads, EventuallySeesWhatAThreadDidAtOnce) {
  std::atomic<int> count = 0;
  const std::jthread counter([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++count) this_thread::sleep_for(1ms);
  });
  eventually([&] { return count == 7; });
  EXPECT_EQ(now(), 7ms);
}

SCENARIO(Threads, MocksRunWhileTheBodyIsBlocked) {
  watch<Int32>("/n");
  mock_publisher("/n", 1min, number(1));
  this_thread::sleep_for(10min + 1s);
  EXPECT_EQ(messages("/n").size(), 10U);
}

SCENARIO(Threads, ACallbackMaySleepWhileTheBodySleeps) {
  Duration woke{};
  node("sleepy")->create_wall_timer(40min, [&] {
    this_thread::sleep_for(30min);
    woke = now();
  });
  this_thread::sleep_for(45min);
  EXPECT_EQ(woke, 70min);
  EXPECT_EQ(now(), 70min);
}

SCENARIO(Threads, ACallbackMayWaitForAThread) {
  mock_service<SafetyCheck>("/check", [](const SafetyCheck::Request& /*request*/) {
    auto slow = std::async(std::launch::async, [] {
      this_thread::sleep_for(10min);
      return true;
    });
    return SafetyCheck::Response().set__allowed(slow.get());
  });
  EXPECT_TRUE(call_service<SafetyCheck>("/check", SafetyCheck::Request(), {.timeout = 1h}).allowed);
  EXPECT_EQ(now(), 10min);
}

SCENARIO(Threads, AMockActionMaySleepAsAThreadDoes) {
  mock_action<Navigate>("/go", [](const auto& /*goal*/, auto& /*handle*/) {
    this_thread::sleep_for(10min);
    return arrived();
  });
  expect_result(send_goal<Navigate>("/go"), {.timeout = 1h});
  EXPECT_EQ(now(), 10min);
}

template <class Mutex>
void wait_behind_a_holder() {
  Mutex mutex;
  const Duration start = Scenario::now();
  const std::jthread holder([&] {
    const std::lock_guard lock(mutex);
    this_thread::sleep_for(10min);
  });
  Scenario::settle();
  EXPECT_FALSE(mutex.try_lock());
  if constexpr (requires { mutex.try_lock_for(1s); }) {
    EXPECT_FALSE(mutex.try_lock_for(1min));
    EXPECT_FALSE(mutex.try_lock_until(std::chrono::system_clock::now() + 1min));
    EXPECT_EQ(Scenario::now() - start, 2min);
  }
  const std::lock_guard lock(mutex);
  EXPECT_EQ(Scenario::now() - start, 10min);
}

SCENARIO(Threads, MutexesOfEveryKindBlock) {
  wait_behind_a_holder<std::mutex>();
  wait_behind_a_holder<std::recursive_mutex>();
  wait_behind_a_holder<std::timed_mutex>();
  wait_behind_a_holder<std::recursive_timed_mutex>();
  wait_behind_a_holder<std::shared_mutex>();
  wait_behind_a_holder<std::shared_timed_mutex>();
}

SCENARIO(Threads, ReadersShareALockAndAWriterWaits) {
  std::shared_mutex mutex;
  const auto read = [&] {
    const std::shared_lock lock(mutex);
    this_thread::sleep_for(10min);
  };
  const std::jthread first(read);
  const std::jthread second(read);
  settle();
  const std::lock_guard lock(mutex);
  EXPECT_EQ(now(), 10min);
}

SCENARIO(Threads, ConditionVariablesWakeAndTimeOut) {
  std::mutex mutex;
  std::condition_variable changed;
  const std::jthread notifier = after(10min, [&] { changed.notify_one(); });
  std::unique_lock lock(mutex);
  EXPECT_EQ(changed.wait_for(lock, 1min), std::cv_status::timeout);
  EXPECT_EQ(changed.wait_until(lock, std::chrono::system_clock::now() + 1min),
            std::cv_status::timeout);
  EXPECT_EQ(now(), 2min);
  EXPECT_EQ(changed.wait_for(lock, 1h), std::cv_status::no_timeout);
  EXPECT_EQ(now(), 10min);
}

SCENARIO(Threads, NotifyOneWakesOneAndNotifyAllTheRest) {
  std::mutex mutex;
  std::condition_variable_any changed;
  int woken = 0;
  std::vector<std::jthread> waiters(3);
  for (std::jthread& waiter : waiters) {
    waiter = std::jthread([&] {
      std::unique_lock lock(mutex);
      changed.wait(lock);
      ++woken;
    });
  }
  settle();
  changed.notify_one();
  settle();
  EXPECT_EQ(woken, 1);
  changed.notify_all();
  settle();
  EXPECT_EQ(woken, 3);
}

SCENARIO(Threads, FuturesBlockAndTimeOut) {
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  const std::jthread keeper = after(10min, [&] { promise.set_value(7); });
  EXPECT_EQ(future.wait_for(1min), std::future_status::timeout);
  EXPECT_EQ(future.wait_until(std::chrono::system_clock::now() + 1min),
            std::future_status::timeout);
  EXPECT_EQ(now(), 2min);
  EXPECT_EQ(future.get(), 7);
  EXPECT_EQ(now(), 10min);
}

SCENARIO(Threads, SemaphoresLatchesBarriersAndAtomicsBlock) {
  std::binary_semaphore semaphore(0);
  std::latch latch(1);
  std::barrier barrier(2);
  std::atomic<int64_t> flag = 0;
  const std::jthread other = after(10min, [&] {
    semaphore.release();
    this_thread::sleep_for(10min);
    latch.count_down();
    this_thread::sleep_for(10min);
    barrier.arrive_and_wait();
    this_thread::sleep_for(10min);
    flag = 1;
    flag.notify_one();
  });
  semaphore.acquire();
  EXPECT_EQ(now(), 10min);
  latch.wait();
  EXPECT_EQ(now(), 20min);
  barrier.arrive_and_wait();
  EXPECT_EQ(now(), 30min);
  flag.wait(0);
  EXPECT_EQ(now(), 40min);
}

SCENARIO(Threads, PosixPrimitivesBlock) {
  sem_t semaphore;
  pthread_barrier_t barrier;
  pthread_spinlock_t spin = 0;
  sem_init(&semaphore, 0, 0);
  pthread_barrier_init(&barrier, nullptr, 2);
  pthread_spin_init(&spin, 0);
  const std::jthread other = after(10min, [&] {
    sem_post(&semaphore);
    sleep(600);
    pthread_spin_lock(&spin);
    pthread_barrier_wait(&barrier);
    usleep(600'000'000);
    pthread_spin_unlock(&spin);
  });
  const timespec soon{.tv_sec = time(nullptr) + 60, .tv_nsec = 0};
  EXPECT_EQ(sem_timedwait(&semaphore, &soon), -1);
  EXPECT_EQ(errno, ETIMEDOUT);
  EXPECT_EQ(now(), 1min);
  sem_wait(&semaphore);
  EXPECT_EQ(now(), 10min);
  pthread_barrier_wait(&barrier);
  EXPECT_EQ(now(), 20min);
  pthread_spin_lock(&spin);
  EXPECT_EQ(now(), 30min);
}

SCENARIO(Threads, OneTimeInitializersMaySleep) {
  std::once_flag once;
  int runs = 0;
  const auto slow = [&] {
    this_thread::sleep_for(10min);
    return ++runs;
  };
  const auto use = [&] {
    std::call_once(once, slow);
    static const int value = slow();
    EXPECT_EQ(value, 2);
  };
  const std::jthread other(use);
  use();
  EXPECT_EQ(now(), 20min);
}

SCENARIO(Threads, NoOtherRunsWhileALibraryIsLoading) {
  const std::jthread other = after(1ms, [] { EXPECT_NE(dlopen("libm.so.6", RTLD_NOW), nullptr); });
  settle();
  EXPECT_NE(dlopen(SLOW_PLUGIN, RTLD_NOW), nullptr);
  EXPECT_EQ(now(), 1s);
}

SCENARIO(Threads, TheDestructorOfAThreadLocalIsCapturedToo) {
  struct Slow {
    ~Slow() { this_thread::sleep_for(10min); }
  };
  std::thread([] { [[maybe_unused]] thread_local const Slow slow; }).join();
  EXPECT_EQ(now(), 10min);
}

SCENARIO(Threads, FinishedDetachedOnesDoNotPileUp) {
  int done = 0;
  // More than the kernel's default limit on mappings would hold stacks for.
  constexpr int count = 34'000;
  for (int i = 0; i < count; ++i) {
    std::thread([&] { ++done; }).detach();
    settle();
  }
  EXPECT_EQ(done, count);
}

SCENARIO(Threads, AStaticDestructorMayJoin) {
  static const std::jthread pool([](const std::stop_token& stop) {
    while (!stop.stop_requested()) this_thread::sleep_for(10min);
  });
  settle();
  EXPECT_TRUE(pool.joinable());
}

}  // namespace
}  // namespace rehearse::test
