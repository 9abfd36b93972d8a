// Declaring a graph, and refusing what cannot work.

#include "rehearse/supervisor/internal/plan.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {
namespace {

void check_times(const NodeSpec& spec) {
  if (spec.beat_timeout) require_positive(*spec.beat_timeout, ".beat_timeout");
  require_positive(spec.gate_timeout, ".gate_timeout");
  require_positive(spec.start_timeout, ".start_timeout");
  require_positive(spec.ack_timeout, ".ack_timeout");
  if (!spec.restart) return;
  require_positive(spec.restart->backoff, "restart policy's .backoff");
  require_positive(spec.restart->max_backoff, "restart policy's .max_backoff");
  require_positive(spec.restart->window, "restart policy's .window");
  if (spec.restart->budget == 0) throw UsageError("the restart policy's .budget must be positive");
  if (spec.restart->when_stale && !spec.beat_timeout)
    throw UsageError("it can go stale only if it has a .beat_timeout");
}

void check_names(const std::string& name, const NodeSpec& spec, const Needs& needs) {
  const NodeName node(name, "/");
  for (const DeclaredPort& port : needs.ports) {
    (void)node.resolve(port.topic);
    validate(port.qos);
  }
  for (const auto& [from, to] : spec.remap) {
    (void)node.resolve(from);
    (void)node.resolve(to);
  }
}

void check_kind(const NodeSpec& spec, const Recipe& recipe) {
  const auto* rclcpp = std::get_if<RclcppRecipe>(&recipe);
  if (spec.executor != nullptr &&
      (rclcpp != nullptr || std::holds_alternative<ThreadRecipe>(recipe)))
    throw UsageError("it has a thread of its own, so it takes no .executor");
  if (rclcpp == nullptr && (spec.multi_threaded || !spec.ros_arguments.empty()))
    throw UsageError(".ros_arguments and .multi_threaded are for rclcpp nodes");
  if (rclcpp != nullptr && !rclcpp->takes_options &&
      !(spec.remap.empty() && spec.ros_arguments.empty()))
    throw UsageError("its constructor takes no NodeOptions, so no arguments can reach it");
}

void add_edge(NodeRecord& dependent, NodeRecord& dependency, bool needs_ready) {
  dependent.dependencies.push_back({&dependency, needs_ready});
  dependency.dependents.push_back(&dependent);
}

bool fills(const Claim& claim) { return claim.use >= Claim::Use::Provide; }

}  // namespace

void Tether::attach(Core* core) {
  const std::lock_guard lock(mutex_);
  core_ = core;
}

bool Tether::post(std::function<void(Core&)> work) {
  std::unique_lock lock(mutex_);
  Core* core = core_;
  if (core == nullptr) return false;
  if (core->scheduler().is_virtual()) {
    lock.unlock();
    work(*core);
  } else {
    core->scheduler().mailbox().put([self = shared_from_this(), core, work = std::move(work)] {
      if (self->core() == core) work(*core);
    });
  }
  return true;
}

Plan::~Plan() { supervisor.reset(); }

NodeRecord& Plan::add(const std::string& name, NodeSpec spec, Needs needs, Recipe recipe) {
  require_unsupervised();
  if (const auto found = records.find(name); found != records.end() && found->second.face)
    throw UsageError("the graph has a node of that name already");
  check_names(name, spec, needs);
  check_times(spec);
  check_kind(spec, recipe);
  check_links(spec, needs);
  refuse_cycle(name, spec, needs);

  NodeRecord& record = record_of(name);
  record.index = nodes.size();
  nodes.push_back(&record);
  for (const Dependency& other : spec.deps)
    add_edge(record, record_of(other.name), other.needs_ready);
  for (const Claim& claim : needs.claims) {
    Gate& gate = *claim.slot;
    if (fills(claim)) {
      gate.provider_ = &record;
      for (NodeRecord* user : gate.users_) add_edge(*user, record, false);
    } else {
      gate.users_.push_back(&record);
      if (gate.provider_ != nullptr) add_edge(record, *gate.provider_, false);
    }
  }
  if (spec.executor != nullptr) spec.executor->users_.push_back(&record);
  record.status.is_disabled = spec.disabled;
  record.spec = std::move(spec);
  record.needs = std::move(needs);
  record.recipe = std::move(recipe);
  return record;
}

Gate& Plan::add(std::unique_ptr<Gate> gate) {
  require_unsupervised();
  const std::string name = gate->name();
  if (name.empty()) throw UsageError("a resource or an executor needs a name");
  const auto [entry, is_new] = gates.try_emplace(name, std::move(gate));
  if (is_new) return *entry->second;
  throw UsageError(fmt::format("the graph has a resource or an executor {} already", quote(name)));
}

NodeRecord& Plan::find(const std::string& name) {
  if (const auto found = records.find(name); found != records.end() && found->second.face)
    return found->second;
  throw UsageError(fmt::format("the graph has no node {}.{}", quote(name), suggest(name)));
}

void Plan::require_complete() const {
  for (const auto& [name, record] : records) {
    if (record.face) continue;
    throw UsageError(fmt::format("node {} depends on {}, which the graph does not have.{}",
                                 quote(record.dependents.front()->name), quote(name),
                                 suggest(name)));
  }
}

void Plan::require_unsupervised() const {
  if (tether->core() != nullptr) throw UsageError("nothing can be added to a supervised graph");
}

void Plan::check_links(const NodeSpec& spec, const Needs& needs) const {
  const auto require_ours = [this](const Plan* plan, const std::string& name) {
    if (plan != this) throw UsageError(quote(name) + " belongs to another graph");
  };
  for (const Dependency& other : spec.deps) {
    if (other.node != nullptr) require_ours(other.node->record_.plan, other.name);
  }
  if (spec.executor != nullptr) require_ours(&spec.executor->plan_, spec.executor->name());
  std::set<const Gate*> seen;
  for (const Claim& claim : needs.claims) {
    const Gate& gate = *claim.slot;
    require_ours(&gate.plan_, gate.name());
    if (!seen.insert(&gate).second)
      throw UsageError(fmt::format("it names the resource {} twice", quote(gate.name())));
    if (fills(claim) && gate.provider_ != nullptr) {
      throw UsageError(fmt::format("{} provides the resource {} already",
                                   quote(gate.provider_->name), quote(gate.name())));
    }
  }
}

void Plan::refuse_cycle(const std::string& name, const NodeSpec& spec, const Needs& needs) const {
  std::set<const NodeRecord*> dependents;
  if (const auto found = records.find(name); found != records.end())
    dependents.insert(found->second.dependents.begin(), found->second.dependents.end());
  std::vector<const NodeRecord*> open;
  for (const Dependency& other : spec.deps) {
    if (other.name == name) throw UsageError("it depends on itself");
    if (const auto found = records.find(other.name); found != records.end())
      open.push_back(&found->second);
  }
  for (const Claim& claim : needs.claims) {
    const Gate& gate = *claim.slot;
    if (fills(claim)) dependents.insert(gate.users_.begin(), gate.users_.end());
    if (!fills(claim) && gate.provider_ != nullptr) open.push_back(gate.provider_);
  }
  if (dependents.empty()) return;

  std::unordered_map<const NodeRecord*, const NodeRecord*> reached_from;
  for (const NodeRecord* node : open) reached_from[node] = nullptr;
  for (size_t i = 0; i < open.size(); ++i) {
    if (dependents.contains(open[i])) {
      std::vector<std::string> path{name};
      for (const NodeRecord* node = open[i]; node != nullptr; node = reached_from[node])
        path.push_back(node->name);
      throw UsageError(fmt::format("it closes a cycle of dependencies: {} -> {}", name,
                                   fmt::join(path.rbegin(), path.rend(), " -> ")));
    }
    for (const Edge& edge : open[i]->dependencies) {
      if (reached_from.emplace(edge.node, open[i]).second) open.push_back(edge.node);
    }
  }
}

std::string Plan::suggest(const std::string& name) const {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeRecord* node : nodes) names.push_back(node->name);
  return did_you_mean(name, names);
}

NodeRecord& Plan::record_of(const std::string& name) {
  NodeRecord& record = records[name];
  record.plan = this;
  record.name = name;
  return record;
}

UnitSettings settings_for(const NodeRecord& node, UnitSettings common) {
  common.name = node.name;
  for (const auto& [from, to] : node.spec.remap) common.remap[from] = to;
  return common;
}

}  // namespace rehearse::detail
