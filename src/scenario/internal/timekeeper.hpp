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

  /// How many other processes' subscriptions would hear `/clock` now.
  [[nodiscard]] size_t outside_followers() const;

  /// Publishes manual time again if there is a follower that has not heard it. ROS 2 subscribes to
  /// `/clock` as volatile, so latching does not reach a node that starts late. Returns whether it
  /// did.
  bool greet_followers();

 private:
  Bus& bus_;
  RosClock clock_;
  std::unique_ptr<TopicWriter> writer_;
  std::unique_ptr<GraphListener> listener_;
  std::set<uint32_t> greeted_;
  std::unique_ptr<Listing> listing_;
  std::unique_ptr<Resource> reader_;
};

}  // namespace rehearse
