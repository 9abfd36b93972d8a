#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

namespace rehearse {

/// The one lock over a world's state. Rehearse's code runs with it held and users' callbacks run
/// without, so a callback may block on another thread that calls a verb. It is recursive.
class WorldLock {
 public:
  /// In virtual time threads run one at a time, and the lock only notes that it is held.
  explicit WorldLock(bool is_needed) : is_needed_(is_needed) {}

  void lock() {
    if (!is_needed_ || holder_.load(std::memory_order_relaxed) == std::this_thread::get_id()) {
      ++depth_;
    } else {
      acquire(1);
    }
  }

  void unlock() {
    if (--depth_ == 0) release();
  }

  /// In virtual time, whether the thread that is running has it.
  [[nodiscard]] bool is_held() const { return depth_ > 0; }

  /// Gives up a held lock completely, however deeply it is held, until the end of the scope.
  class Released {
   public:
    explicit Released(WorldLock& lock) : lock_(lock), depth_(lock.release()) {}
    Released(const Released&) = delete;
    Released& operator=(const Released&) = delete;
    ~Released() { lock_.acquire(depth_); }

   private:
    WorldLock& lock_;
    int depth_;
  };

 private:
  void acquire(int depth) {
    if (is_needed_) {
      mutex_.lock();
      holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    }
    depth_ = depth;
  }

  int release() {
    const int depth = std::exchange(depth_, 0);
    if (is_needed_) {
      holder_.store({}, std::memory_order_relaxed);
      mutex_.unlock();
    }
    return depth;
  }

  bool is_needed_;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  int depth_ = 0;
};

}  // namespace rehearse
