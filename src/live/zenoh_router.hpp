#pragma once

#include <optional>
#include <string>

#include "rehearse/live/process.hpp"

namespace rehearse {

inline constexpr const char* zenoh_rmw = "rmw_zenoh_cpp";

/// The value of `ZENOH_CONFIG_OVERRIDE` with which a process listens only on loopback, and finds
/// only the peers of the router at `router_port`, or none.
std::string zenoh_session_config(std::optional<uint32_t> router_port);

/// ROS 2's own router, on loopback, with no connection to any other.
class ZenohRouter {
 public:
  /// Returns once it accepts connections. Throws UsageError if it does not start.
  explicit ZenohRouter(uint32_t port);

 private:
  ChildProcess process_;
};

}  // namespace rehearse
