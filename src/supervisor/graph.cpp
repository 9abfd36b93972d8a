#include "rehearse/supervisor/graph.hpp"

#include <fmt/format.h>

#include "rehearse/message/print.hpp"
#include "rehearse/supervisor/internal/plan.hpp"

namespace rehearse {

Graph::Graph() : plan_(std::make_unique<detail::Plan>()) {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

ExecutorSlot& Graph::executor(std::string name) {
  return static_cast<ExecutorSlot&>(
      add_gate(std::make_unique<ExecutorSlot>(plan(), std::move(name))));
}

// NOLINTBEGIN(readability-make-member-function-const): they change the plan, or allow that.
GraphNode& Graph::operator[](const std::string& name) { return *plan().find(name).face; }

Topology Graph::topology() const { return plan().describe({}); }

detail::Plan& Graph::plan() const {
  if (!plan_) throw UsageError("a graph was used after it was moved from");
  return *plan_;
}

GraphNode& Graph::add_node(const std::string& name, NodeSpec spec, detail::Recipe recipe,
                           detail::Needs needs, std::unique_ptr<detail::AnySlot> exit_slot,
                           const MakeNode& make) try {
  if (exit_slot) needs.claims.push_back({exit_slot.get(), detail::Claim::Use::Exit});
  detail::NodeRecord& record =
      plan().add(name, std::move(spec), std::move(needs), std::move(recipe));
  record.exit_slot = std::move(exit_slot);
  record.face = make ? make(record) : std::make_unique<GraphNode>(record);
  return *record.face;
} catch (const UsageError& error) {
  throw UsageError(fmt::format("node {}: {}", quote(name), error.what()));
}

detail::Gate& Graph::add_gate(std::unique_ptr<detail::Gate> gate) {
  return plan().add(std::move(gate));
}
// NOLINTEND(readability-make-member-function-const)

}  // namespace rehearse
