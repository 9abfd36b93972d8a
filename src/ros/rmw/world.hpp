#pragma once

#include <string>
#include <vector>

#include <rmw/types.h>

#include "rehearse/bus/bus.hpp"
#include "rehearse/scenario/internal/untaken_input.hpp"

namespace rehearse::rmw {

/// From now on this process's rmw is rmw_rehearse, on `bus`. That must be a sim world's, with its
/// threads captured, and must last until `close`.
void serve(Bus& bus);

/// Goes back to the rmw that ROS 2 would choose.
void stop_serving();

/// The same, and lets go of the bus. No node may be left.
void close();

/// Silences a node and its endpoints, as if its process had died.
void cut_off(const rmw_node_t* node);

/// Says which launch a node belongs to.
void assign_to_process(const rmw_node_t* node, const Owner& process);

/// The entry in the graph of one of rmw_rehearse's handles.
Endpoint& endpoint_of(const rmw_publisher_t* publisher);
Endpoint& endpoint_of(const rmw_subscription_t* subscription);
Endpoint& endpoint_of(const rmw_client_t* client);

std::vector<UntakenInput> find_untaken_inputs();

/// A section of a failure report: what has been waiting for a node to take it. Empty if nothing
/// has.
std::string report_untaken();

}  // namespace rehearse::rmw
