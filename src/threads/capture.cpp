#include "rehearse/threads/capture.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "rehearse/kernel/error.hpp"
#include "rehearse/threads/heap.hpp"
#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

namespace rehearse {
namespace threads {
namespace {

struct Waiter {
  const void* address;
  Strand* strand;
};

/// Never destroyed, since static destructors and leak checkers still lock and wait.
std::array<std::vector<Waiter>, 61>* waiters = nullptr;

std::vector<Waiter>& waiters_near(const void* address) {
  return (*waiters)[reinterpret_cast<uintptr_t>(address) % waiters->size()];
}

bool is_exiting = false;

[[gnu::destructor]] void note_exit() { is_exiting = true; }

}  // namespace

bool wait_on(Strand& self, const void* address, const Obstacle& obstacle, Duration deadline) {
  fail_if_freed(address);
  if (deadline <= self.scheduler().now()) {
    self.note_poll();
    return false;
  }
  {
    // Which list grows depends on address randomization, so that must not show in the fixed heap.
    const auto outside = Strand::step_outside();
    waiters_near(address).push_back({address, &self});
  }
  if (self.block(obstacle, deadline)) return true;
  std::erase_if(waiters_near(address),
                [&](const Waiter& waiter) { return waiter.strand == &self; });
  return false;
}

int wake(const void* address, int most) {
  int count = 0;
  std::erase_if(waiters_near(address), [&](const Waiter& waiter) {
    if (waiter.address != address || count == most) return false;
    ++count;
    waiter.strand->wake();
    return true;
  });
  return count;
}

}  // namespace threads

void capture_threads(Scheduler& scheduler) {
  using namespace threads;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, release_threads);
  libc();
  delete std::exchange(waiters, new std::remove_pointer_t<decltype(waiters)>);
  is_capturing = true;
  started_threads = 0;
  // This reads the clock from inside libstdc++.
  if (std::chrono::system_clock::now().time_since_epoch() != scheduler.system_now()) {
    release_threads();
    throw UsageError(
        "threads cannot be captured, since libraries do not use this program's clock_gettime. Link "
        "rehearse::rehearse into the test's executable, and do not hide its symbols.");
  }
}

void note_all_threads_captured() {
  threads::are_all_captured = true;
  threads::count_as_single_threaded();
}

void release_threads() {
  threads::is_capturing = false;
  if (std::exchange(threads::are_all_captured, false)) __libc_single_threaded = 0;
}

}  // namespace rehearse

/// LeakSanitizer asks this as it begins. It then yields while it holds the heap's locks, which must
/// be a real yield. No earlier moment will do, since libraries' destructors may still join threads.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name.
extern "C" [[gnu::weak]] int __lsan_is_turned_off() {
  if (rehearse::threads::is_exiting) rehearse::release_threads();
  return 0;
}
