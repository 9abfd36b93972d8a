#pragma once

// What the graph can tell about why something did not happen.

#include <optional>
#include <string>
#include <vector>

#include "rehearse/bus/graph.hpp"
#include "rehearse/events/log.hpp"

namespace rehearse {

/// ` Did you mean "<name>"?` with the nearest name that has an endpoint in `role`, or nothing.
std::string nearest_name(const RosGraph& graph, Role role, const std::string& name);

/// The endpoints of one name and role that exist or have existed.
std::vector<const Endpoint*> ever(const RosGraph& graph, Role role, const std::string& name);

/// "node /a, node /b (gone)".
std::string list_owners(const std::vector<const Endpoint*>& endpoints);

/// Why `sender` and `receiver` cannot talk, naming both and the type or policy. Nothing if they
/// can, or if another endpoint of the sender's owner reaches the receiver in its place.
std::optional<std::string> explain_mismatch(const RosGraph& graph, const Endpoint& sender,
                                            const Endpoint& receiver);

/// A line for every pair of endpoints that share a name and cannot talk, for every subscription
/// that missed a latched message, for every client with no server, and for a topic of the
/// scenario's that nearly meets a subscription.
std::vector<std::string> find_broken_connections(const RosGraph& graph);

/// Says so if `service` has never had a client, while a node's client of its type, under nearly its
/// name, has never had a server.
std::optional<std::string> find_stray_client(const RosGraph& graph, const std::string& service);

/// Why there is no server to call under a service's or an action's name, or who it is.
std::string describe_servers(const RosGraph& graph, EventKind kind, const std::string& name);

/// Why a stream has no events at all.
std::string explain_silence(const RosGraph& graph, const Stream& stream);

}  // namespace rehearse
