#pragma once

#include <functional>

#include "rehearse/kernel/scheduler.hpp"

namespace rehearse::detail {

/// Tells once when a beat is overdue, and once when beats resume. Needs the world's lock held.
class BeatMonitor {
 public:
  BeatMonitor(Scheduler& scheduler, const Owner& owner, Duration timeout,
              std::function<void(bool is_stale)> tell)
      : scheduler_(scheduler),
        timeout_(timeout),
        tell_(std::move(tell)),
        alarm_(scheduler, owner, "a beat", [this] { check(scheduler_.now()); }) {}

  /// Counts from now.
  void start() {
    is_on_ = true;
    is_stale_ = false;
    last_ = scheduler_.now();
    check(last_);
  }

  void stop() {
    is_on_ = is_stale_ = false;
    alarm_.cancel();
  }

  void beat(Duration now) {
    // The alarm shares a thread with workers, so it may have been held up too.
    if (now - last_ > timeout_) check(now);
    last_ = now;
    if (!is_stale_) return;
    start();
    tell_(false);
  }

  [[nodiscard]] bool is_stale() const { return is_stale_; }

 private:
  /// A beat does not move the alarm, since that would cost more than the beat.
  void check(Duration now) {
    if (!is_on_ || is_stale_) return;
    // A beat that comes exactly at the limit has met it.
    if (now - last_ <= timeout_) return alarm_.post_at(last_ + timeout_ + Duration(1));
    is_stale_ = true;
    tell_(true);
  }

  Scheduler& scheduler_;
  Duration timeout_;
  std::function<void(bool)> tell_;
  Job alarm_;
  Duration last_{};
  bool is_on_ = false;
  bool is_stale_ = false;
};

}  // namespace rehearse::detail
