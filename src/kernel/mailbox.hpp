#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// Hands work from threads that must not take the world's lock, such as a middleware's listeners,
/// to the scheduler, and lets the scheduler's threads sleep until some comes. Safe from any thread.
class Mailbox {
 public:
  using Letter = std::function<void()>;

  /// One for each thread that sleeps. It must outlive its use by other threads.
  struct Bell {
    std::condition_variable wire;
    bool has_rung = false;
  };

  /// Wakes one sleeper, which must then `take`.
  void put(Letter letter);

  /// Ends the current or the next `sleep_for` on that bell.
  void ring(Bell& bell);

  [[nodiscard]] bool has_mail() const { return has_mail_.load(std::memory_order_acquire); }

  /// Removes and returns everything that was put, in order.
  std::vector<Letter> take();

  void sleep_for(Bell& bell, Duration longest);

 private:
  std::mutex mutex_;
  std::vector<Bell*> sleepers_;
  std::vector<Letter> letters_;
  std::atomic<bool> has_mail_ = false;
};

}  // namespace rehearse
