#pragma once

#include <memory>
#include <set>

#include "rehearse/scenario/options.hpp"
#include "rehearse/unit/clock.hpp"

namespace rehearse {

/// The scenario's ROS time. It publishes `/clock` for manual sim time, and follows it for external.
class Timekeeper {
 public:
  Timekeeper(Bus& bus, const Owner& owner, const ScenarioOptions& options);

  RosClock& clock() { return clock_; }

  /// Moves manual time, and publishes it.
  void set(Duration time);

  /// The next change of sim time sets the clock, and does not count as time that has passed.
  void expect_jump() { expects_jump_ = true; }

  /// `callback` is called after each step forward of sim time, once the event log knows of it.
  void on_step(std::function<void()> callback) { on_step_.push_back(std::move(callback)); }

  /// How many other processes' subscriptions would hear `/clock` now.
  [[nodiscard]] size_t outside_followers() const;

  /// Publishes manual time again if there is a follower that has not heard it. ROS 2 subscribes to
  /// `/clock` as volatile, so latching does not reach a node that starts late. Returns whether it
  /// did.
  bool greet_followers();

 private:
  void move_clock(Duration time);

  Bus& bus_;
  RosClock clock_;
  /// The first value of sim time is such a jump.
  bool expects_jump_ = true;
  std::vector<std::function<void()>> on_step_;
  std::unique_ptr<TopicWriter> writer_;
  std::unique_ptr<GraphListener> listener_;
  std::set<uint32_t> greeted_;
  std::unique_ptr<Listing> listing_;
  std::unique_ptr<Resource> reader_;
};

}  // namespace rehearse
