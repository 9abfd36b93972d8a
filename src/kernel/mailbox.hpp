#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// Hands work from threads that must not take the world's lock, such as a middleware's listeners,
/// to the scheduler, and lets the scheduler sleep until some comes. Safe from any thread.
class Mailbox {
 public:
  using Letter = std::function<void()>;

  void put(Letter letter);

  /// Ends the current or the next `sleep_for`.
  void ring();

  [[nodiscard]] bool has_mail() const { return has_mail_.load(std::memory_order_acquire); }

  /// Removes and returns everything that was put, in order.
  std::vector<Letter> take();

  void sleep_for(Duration longest);

 private:
  std::mutex mutex_;
  std::condition_variable bell_;
  std::vector<Letter> letters_;
  std::atomic<bool> has_mail_ = false;
};

}  // namespace rehearse
