// A declared graph as a Topology.

#include <array>

#include "rehearse/supervisor/internal/plan.hpp"

namespace rehearse::detail {
namespace {

std::string kind_and_mode(const NodeRecord& node) {
  static constexpr std::array kinds{"worker", "unit", "thread", "rclcpp node"};
  static constexpr std::array modes{"", ", pauses", ", on demand"};
  return std::string(kinds.at(node.recipe.index())) + modes.at(static_cast<size_t>(node.spec.mode));
}

void describe_node(const NodeRecord& node, const UnitSettings& common, Topology& topology) {
  using enum Relation::Kind;
  const NodeName name(node.name, common.ns);
  const auto add = [&](Relation::Kind kind, const std::string& other) {
    topology.push_back({name.full(), kind, other});
  };
  add(Is, kind_and_mode(node));
  for (const Dependency& other : node.spec.deps)
    add(other.needs_ready ? AwaitsReady : DependsOn, NodeName(other.name, common.ns).full());
  if (node.spec.executor != nullptr) add(RunsOn, node.spec.executor->name());
  for (const auto& [slot, use] : node.needs.claims) {
    if (use == Claim::Use::Exit && !slot->has_users()) continue;
    add(std::array{Borrows, Consumes, Provides, Provides}.at(static_cast<size_t>(use)),
        slot->name());
  }

  const Remapping remapping(name, settings_for(node, common).remap);
  for (const DeclaredPort& port : node.needs.ports) {
    Endpoint end = topic_end(port.role, remapping.resolve(port.topic), *port.type, port.qos);
    end.owner = "node " + name.full();
    if (std::optional<Relation> relation = relation_of(end))
      topology.push_back(std::move(*relation));
  }
}

}  // namespace

Topology Plan::describe(const UnitSettings& settings) const {
  require_complete();
  Topology topology;
  for (const NodeRecord* node : nodes) describe_node(*node, settings, topology);
  for (const auto& [name, gate] : gates) {
    if (std::optional<Relation> supply = describe_supply(*gate))
      topology.push_back(std::move(*supply));
  }
  return topology;
}

std::optional<Relation> Plan::describe_supply(const Gate& gate) {
  if (!gate.is_provided_from_outside_) return std::nullopt;
  const bool is_executor = dynamic_cast<const ExecutorSlot*>(&gate) != nullptr;
  return Relation{.node = "the program",
                  .kind = is_executor ? Relation::Kind::Staffs : Relation::Kind::Provides,
                  .name = gate.name(),
                  .is_of_the_test = true};
}

}  // namespace rehearse::detail
