#pragma once

#include <string>

#include <rmw/types.h>

#include "rehearse/bus/bus.hpp"

namespace rehearse::rmw {

/// From now on this process's rmw is rmw_rehearse, on `bus`. That must be a sim world's, with its
/// threads captured, and must last until `close`.
void serve(Bus& bus);

/// Goes back to the rmw that ROS 2 would choose.
void stop_serving();

/// The same, and lets go of the bus. No node may be left.
void close();

/// Takes a node and its endpoints out of the graph, as if its process had died.
void cut_off(const rmw_node_t* node);

/// A section of a failure report: what has been waiting for a node to take it. Empty if nothing
/// has.
std::string report_untaken();

}  // namespace rehearse::rmw
