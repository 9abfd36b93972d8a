#pragma once

// What sim's middleware knows of a hosted node's endpoints, the live world learns from rcl's
// calls.

#include <vector>

#include <rcl/client.h>
#include <rcl/subscription.h>

#include "rehearse/scenario/internal/untaken_input.hpp"

namespace rehearse::ros {

/// The options to give rcl for a new subscription. Launches share a DDS participant, to which all
/// of their publications are local, so `is_ignored` does the work of `ignore_local_publications`.
rcl_subscription_options_t options_for_middleware(const rcl_subscription_options_t& options);

// These do nothing outside a live scenario.
void add_live_subscription(const rcl_subscription_t* subscription, const rcl_node_t* node,
                           const rcl_subscription_options_t& options);
void remove_live_subscription(const rcl_subscription_t* subscription);
void note_live_take(const rcl_subscription_t* subscription);

/// If there is no server, notes that in the client's `lost_request`.
void note_live_request(const rcl_client_t* client);

/// Whether the subscription ignores local publications, and `sender` is a publisher of its launch.
bool is_ignored(const rcl_subscription_t* subscription, const rmw_gid_t& sender);

/// The subscriptions that have not been taken from since the scenario last sent to them.
std::vector<UntakenInput> find_untaken_live_inputs(const RosGraph& graph);

}  // namespace rehearse::ros
