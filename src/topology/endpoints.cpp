#include "rehearse/bag/patterns.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse {

std::optional<Relation> relation_of(const Endpoint& endpoint) {
  using Kind = Relation::Kind;
  static constexpr std::array kinds{Kind::Publishes, Kind::Subscribes, Kind::Serves, Kind::Calls};
  const std::string node = node_of(endpoint.owner);
  Relation relation{.node = node.empty() ? endpoint.owner : node,
                    .kind = kinds.at(static_cast<size_t>(endpoint.role)),
                    .name = endpoint.name,
                    .type = endpoint.type,
                    .qos = endpoint.qos,
                    .is_of_the_test = !is_of_a_node(endpoint)};
  // One of an action's five parts stands for it.
  if (relation.name.ends_with("/_action/send_goal")) {
    relation.name.erase(relation.name.rfind("/_action/"));
    relation.type = relation.type.substr(0, relation.type.rfind('_'));
  }
  if (relation.name.empty() || is_infrastructure(relation.name) ||
      relation.type == "lifecycle_msgs/msg/TransitionEvent")
    return std::nullopt;
  return relation;
}

}  // namespace rehearse
