#pragma once

// A watch must hear a publisher's first message, and a mock may start before its subscribers. So
// they open endpoints with a trial QoS before they know their peers, and others once they do. DDS
// tells a node when such an endpoint is incompatible with its own, and the node logs a warning that
// it would never log on a robot. These functions recognize such mismatches.

#include <string>

#include "rehearse/bus/graph.hpp"
#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// How many trial endpoints are incompatible with a publisher or subscription that has this QoS.
int count_trial_conflicts(const RosGraph& graph, Role role, const std::string& topic,
                          const Qos& qos);

/// Whether `message` is rclcpp's or rclpy's warning about incompatible QoS, and only a trial
/// endpoint can have caused it.
bool is_warning_about_trial_qos(const RosGraph& graph, const AnyMessage& message);

}  // namespace rehearse
