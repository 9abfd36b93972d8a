#include "rehearse/supervisor/supervisor.hpp"

#include "rehearse/message/print.hpp"
#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse {

using detail::Order;

Supervisor::Supervisor(std::unique_ptr<detail::Core> core) : core_(std::move(core)) {}

Supervisor::~Supervisor() { close(); }

ControlResult Supervisor::start(const Location& where) {
  return core().carry_out("start", Order::Start, nullptr, where);
}

ControlResult Supervisor::teardown(const Location& where) {
  return core().carry_out("teardown", Order::Teardown, nullptr, where);
}

ControlResult Supervisor::apply_control(GraphNode& node, Control control, const Location& where) {
  return core().carry_out("apply_control", detail::order_for(control), &record_of(node), where);
}

ControlResult Supervisor::start_node(GraphNode& node, const Location& where) {
  return core().carry_out("start_node", Order::StartNode, &record_of(node), where);
}

ControlResult Supervisor::stop_node(GraphNode& node, const Location& where) {
  return core().carry_out("stop_node", Order::StopNode, &record_of(node), where);
}

Topology Supervisor::topology() const {
  const std::lock_guard lock(core().scheduler());
  core().scheduler().take_mail();
  Topology topology = core().plan().describe(core().surroundings().unit_settings());
  for (const Endpoint& endpoint : core().bus().graph().endpoints()) {
    if (std::optional<Relation> relation = relation_of(endpoint))
      topology.push_back(std::move(*relation));
  }
  return topology;
}

void Supervisor::close() {
  if (!core_) return;
  const std::lock_guard lock(core_->scheduler());
  core_.reset();
}

detail::Core& Supervisor::core() const {
  if (!core_) throw UsageError("a supervisor was used after its scenario had ended");
  return *core_;
}

detail::NodeRecord& Supervisor::record_of(GraphNode& node) const {
  if (node.record_.plan == &core().plan()) return node.record_;
  throw UsageError("node " + quote(node.name()) + " belongs to another graph");
}

Supervisor& detail::supervise(Graph& graph, std::unique_ptr<Surroundings> surroundings,
                              const SupervisorOptions& options) {
  Plan& plan = graph.plan();
  if (plan.tether->core() != nullptr) throw UsageError("the graph has a supervisor already");
  if (plan.nodes.empty()) throw UsageError("the graph has no nodes");
  plan.require_complete();
  plan.supervisor =
      std::make_shared<Supervisor>(std::make_unique<Core>(plan, std::move(surroundings), options));
  return *plan.supervisor;
}

}  // namespace rehearse
