#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bus/topic.hpp"

namespace rehearse {

class Ticker;

/// ROS time: system time, until it is told to simulate. Needs the world's lock held.
class RosClock {
 public:
  explicit RosClock(Scheduler& scheduler) : scheduler_(scheduler) {}
  RosClock(const RosClock&) = delete;
  RosClock& operator=(const RosClock&) = delete;
  /// A running task can keep a ticker a little longer than its clock.
  ~RosClock();

  /// From now on time moves only by `set`. Call it before any Ticker uses the clock.
  void simulate(Duration start) { simulated_ = start; }
  [[nodiscard]] bool is_simulated() const { return simulated_.has_value(); }

  [[nodiscard]] Duration now() const { return simulated_.value_or(scheduler_.system_now()); }

  /// Moves simulated time, in either direction, and fires the tickers that are due.
  void set(Duration time);

 private:
  friend class Ticker;

  Scheduler& scheduler_;
  std::optional<Duration> simulated_;
  std::vector<Ticker*> tickers_;
};

/// The time in a `rosgraph_msgs/msg/Clock`.
Duration time_in(const AnyMessage& clock_message);

/// Calls a function in a task once per period, as an rcl timer does: ticks that were missed are
/// skipped, and the rest keep their phase. Needs the world's lock held.
class Ticker : public Resource {
 public:
  /// With no `clock` it follows steady time. Throws UsageError unless `period` is positive.
  Ticker(Scheduler& scheduler, RosClock* clock, const Owner& owner, Duration period,
         std::function<void()> callback);
  ~Ticker() override;

  /// The next tick is a whole period from now.
  void reset();
  void cancel();

 private:
  friend class RosClock;

  [[nodiscard]] Duration now() const {
    return clock_ != nullptr ? clock_->now() : scheduler_.now();
  }
  void follow_clock();
  void skip_to_future();

  Scheduler& scheduler_;
  const Owner& owner_;
  /// Null unless it is simulated.
  RosClock* clock_;
  Duration period_;
  /// The greatest Duration while it is canceled.
  Duration next_{};
  Job job_;
};

}  // namespace rehearse
