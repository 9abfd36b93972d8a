#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "rehearse/bus/transport.hpp"
#include "rehearse/live/network.hpp"

namespace rehearse {

struct LiveOptions {
  Network network;
  /// Told of traffic that had to be dropped or cannot work: a malformed payload, a service of
  /// another vendor. It is called with the world's lock held.
  std::function<void(const std::string&)> on_problem;
  /// How many bytes may wait for the scheduler to take them in. More is a problem.
  size_t inbox_budget = size_t{1} << 30;
};

/// The rmw that the live transport uses, or behaves as.
std::string own_rmw();

/// The live world's transport: through rcl where there is ROS 2, and otherwise on Fast DDS. It
/// needs a scheduler in real time.
std::unique_ptr<Transport> make_live_transport(Scheduler& scheduler, RosGraph& graph,
                                               LiveOptions options);

}  // namespace rehearse
