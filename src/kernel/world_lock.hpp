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
  void lock() {
    if (holder_.load(std::memory_order_relaxed) == std::this_thread::get_id()) {
      ++depth_;
    } else {
      acquire(1);
    }
  }

  void unlock() {
    if (--depth_ == 0) release();
  }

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
    mutex_.lock();
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    depth_ = depth;
  }

  int release() {
    const int depth = std::exchange(depth_, 0);
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
    return depth;
  }

  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  int depth_ = 0;
};

}  // namespace rehearse
