#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

#include "rehearse/scenario/hosted.hpp"

namespace rehearse {

/// The states of a lifecycle node. The values are those of `lifecycle_msgs/msg/State`.
enum class NodeState : uint8_t { Unknown, Unconfigured, Inactive, Active, Finalized };

enum class NodeTransition : uint8_t { Configure, Activate, Deactivate, Cleanup, Shutdown };

std::ostream& operator<<(std::ostream& out, NodeState state);

/// The verbs on a node's parameters and lifecycle. They take a node's name or its handle, and use
/// its services, so they work on other processes too.
class NodeVerbs {
 public:
  /// Fails if the parameter is not set.
  static ParameterValue get_parameter(const std::string& node, const std::string& name,
                                      const CallOptions& options = {},
                                      const Location& where = Location::current());

  /// Fails if the node refuses.
  static void set_parameter(const std::string& node, const std::string& name,
                            const ParameterValue& value, const CallOptions& options = {},
                            const Location& where = Location::current());
  static Attempt try_set_parameter(const std::string& node, const std::string& name,
                                   const ParameterValue& value, const CallOptions& options = {},
                                   const Location& where = Location::current());

  /// Fails if the node refuses.
  static void transition(const std::string& node, NodeTransition transition,
                         const CallOptions& options = {},
                         const Location& where = Location::current());
  static Attempt try_transition(const std::string& node, NodeTransition transition,
                                const CallOptions& options = {},
                                const Location& where = Location::current());

  /// `Unknown` during a transition.
  static NodeState get_state(const std::string& node, const CallOptions& options = {},
                             const Location& where = Location::current());

  /// Asks every 50 ms until the node is in `state`.
  static void expect_state(const std::string& node, NodeState state,
                           const CallOptions& options = {},
                           const Location& where = Location::current());
};

}  // namespace rehearse
