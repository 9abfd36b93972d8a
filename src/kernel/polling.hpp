#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "rehearse/kernel/time.hpp"

namespace rehearse {

// About what each operation takes on a robot's computer.

/// Reading a clock, or trying a lock.
inline constexpr Duration cost_of_a_read = std::chrono::nanoseconds(40);
/// A system call such as `sched_yield`, or a query of the graph.
inline constexpr Duration cost_of_a_call = std::chrono::microseconds(1);
/// Publishing a message, or one pass of an executor over its wait set.
inline constexpr Duration cost_of_middleware = std::chrono::microseconds(10);

/// Decides how much virtual time passes for a thread that polls, such as by reading a clock, and
/// does not block. Time must pass, or a loop that waits for a deadline would never end.
///
/// The first polls are free, so that ordinary callbacks take no time. Later ones cost what they do
/// on a robot. After a second of those the thread is taken to be waiting, and its polls cost much
/// more, so that a long wait takes little real time.
class Polling {
 public:
  /// Returns whether the thread must now sleep for `take_pause()`.
  bool add_poll(Duration cost) {
    if (++polls_ <= free_polls) return false;
    unpaid_ += cost;
    // A prime, so that the pauses do not always fall on the same step of a loop.
    constexpr uint64_t polls_per_pause = 17;
    return unpaid_ >= pause_ || (is_waiting_ && polls_ % polls_per_pause == 0);
  }

  /// Adds the cost of other work to the next pause, unless polls are still free.
  void add_work(Duration cost) {
    if (polls_ > free_polls) unpaid_ += cost;
  }

  /// Returns whether the thread has released so many locks that it must be polling what they guard.
  bool add_unlock() { return ++unlocks_ > free_unlocks; }

  Duration take_pause() {
    using namespace std::chrono_literals;
    const Duration pause = std::max(unpaid_, pause_);
    unpaid_ = {};
    paid_ += pause;
    is_waiting_ = paid_ > 1s;
    // Pauses are slow in real time, so they grow. They end a wait late by 1 ms or 0.01% at most.
    pause_ = std::max(std::clamp<Duration>(paid_ / 100, 1us, 1ms), paid_ / 10'000);
    return pause;
  }

 private:
  static constexpr uint64_t free_polls = 1000;
  static constexpr uint64_t free_unlocks = 1'000'000;

  uint64_t polls_ = 0;
  uint64_t unlocks_ = 0;
  Duration unpaid_{};
  Duration paid_{};
  Duration pause_ = std::chrono::microseconds(1);
  bool is_waiting_ = false;
};

}  // namespace rehearse
