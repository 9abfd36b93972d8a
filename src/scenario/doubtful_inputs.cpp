#include "rehearse/scenario/internal/doubtful_inputs.hpp"

#include <algorithm>
#include <set>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/topology/recorded.hpp"

namespace rehearse {
namespace {

/// The name of the endpoint's node. Empty if it has none, or a helper of tf2's or of our own.
std::string tested_node_of(const Endpoint& endpoint) {
  std::string node = node_of(endpoint.owner);
  const std::string base = node.substr(node.rfind('/') + 1);
  if (base.starts_with('_') || base.starts_with("rehearse_") ||
      base.starts_with("transform_listener_impl_")) {
    node.clear();
  }
  return node;
}

/// The nodes that have ever had an endpoint that `accepts`.
template <class Predicate>
std::set<std::string> nodes_with(const RosGraph& graph, const Predicate& accepts) {
  std::set<std::string> nodes;
  for (const Endpoint& endpoint : graph.endpoints()) {
    if (accepts(endpoint)) nodes.insert(tested_node_of(endpoint));
  }
  nodes.erase("");
  return nodes;
}

std::set<std::string> subscribers_of(const RosGraph& graph, const std::set<std::string>& topics) {
  return nodes_with(graph, [&](const Endpoint& endpoint) {
    return endpoint.role == Role::Subscription && topics.contains(endpoint.name);
  });
}

/// The nodes that subscribe to `topic`, or to what those publish, and so on.
std::set<std::string> nodes_downstream_of(const RosGraph& graph, const std::string& topic) {
  std::set<std::string> topics{topic};
  std::set<std::string> nodes;
  for (size_t known = 0; std::exchange(known, topics.size()) < topics.size();) {
    nodes = subscribers_of(graph, topics);
    for (const Endpoint& endpoint : graph.endpoints()) {
      if (endpoint.role == Role::Publisher && !is_infrastructure(endpoint.name) &&
          nodes.contains(tested_node_of(endpoint))) {
        topics.insert(endpoint.name);
      }
    }
  }
  return nodes;
}

}  // namespace

std::vector<std::string> find_doubtful_inputs(const RosGraph& graph, const Bag& bag,
                                              const std::map<std::string, std::string>& replayed) {
  const std::set<std::string> nodes = nodes_with(graph, [](const Endpoint&) { return true; });
  const bool has_topology = std::ranges::count(bag.topics(), topology_topic, &BagTopic::name) > 0;
  const Topology recorded = has_topology ? topology_of(bag) : Topology();
  // If a node has another name now, the recording cannot say what it used to publish.
  const bool knows_the_nodes = has_topology && std::ranges::all_of(nodes, [&](const auto& node) {
                                 return std::ranges::count(recorded, node, &Relation::node) > 0;
                               });

  const auto is_doubtful = [&](const std::string& name_in_bag, const std::string& name) {
    if (knows_the_nodes) {
      return std::ranges::any_of(recorded, [&](const Relation& relation) {
        return relation.kind == Relation::Kind::Publishes && relation.name == name_in_bag &&
               nodes.contains(relation.node);
      });
    }
    if (nodes.size() < 2) return false;
    return nodes != (replayed.size() == 1 ? nodes_downstream_of(graph, name)
                                          : subscribers_of(graph, {name}));
  };
  std::vector<std::string> doubtful;
  for (const auto& [name_in_bag, name] : replayed) {
    if (is_doubtful(name_in_bag, name)) doubtful.push_back(name);
  }
  return doubtful;
}

}  // namespace rehearse
