#pragma once

// A watch must hear a publisher's first message, and a mock may start before its subscribers. So
// they open endpoints with a trial QoS before they know their peers, and others once they do. DDS
// tells a node when such an endpoint is incompatible with its own, and the node logs a warning that
// it would never log on a robot. These functions recognize such mismatches.

#include <map>
#include <optional>
#include <string>

#include "rehearse/bus/bus.hpp"

namespace rehearse {

/// How many trial endpoints are incompatible with a publisher or subscription that has this QoS.
int count_trial_conflicts(const RosGraph& graph, Role role, const std::string& topic,
                          const Qos& qos);

/// Holds back rclcpp's and rclpy's warnings about incompatible QoS, for as long as only a trial
/// endpoint can have caused them. A warning may come before the graph shows its real cause.
class TrialWarningFilter {
 public:
  TrialWarningFilter(Bus& bus, const Owner& owner, Transport::Sink sink)
      : bus_(bus), owner_(owner), sink_(std::move(sink)) {}

  void pass_or_hold(const Arrival& arrival);

 private:
  void release();

  Bus& bus_;
  const Owner& owner_;
  Transport::Sink sink_;
  /// By the topic that they are about.
  std::multimap<std::string, Arrival> held_;
  std::optional<GraphListener> listener_;
};

}  // namespace rehearse
