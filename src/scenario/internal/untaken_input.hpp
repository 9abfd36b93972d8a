#pragma once

#include <string>

#include "rehearse/bus/graph.hpp"

namespace rehearse {

/// A subscription or a service of an rclcpp node, at which something has arrived that the node has
/// not taken.
struct UntakenInput {
  /// The topic or the service.
  std::string name;
  /// These two are named as owners are: "node /planner".
  std::string node;
  std::string process;
  const Endpoint* sender;
  /// Since then the node has taken nothing there, or has not reached the newest item.
  Duration since;
  /// Whether an executor has ever waited for it. If none has, the node may poll it when it needs
  /// to.
  bool is_spun;
  bool has_taken_any;
};

}  // namespace rehearse
