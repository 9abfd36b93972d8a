#include "rehearse/supervisor/internal/operation.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {
namespace {

/// For each node, by its index, whether it is in.
using NodeSet = std::vector<bool>;

enum class Toward : uint8_t { Dependencies, Dependents };

template <class Predicate>
NodeSet nodes_where(Core& core, const Predicate& is_in) {
  NodeSet set;
  for (Ward& ward : core.wards()) set.push_back(is_in(ward));
  return set;
}

std::vector<Ward*> members_of(Core& core, const NodeSet& set) {
  std::vector<Ward*> members;
  for (Ward& ward : core.wards()) {
    if (set[ward.node().index]) members.push_back(&ward);
  }
  return members;
}

NodeSet extend(Core& core, NodeSet set, Toward side) {
  std::vector<Ward*> open = members_of(core, set);
  const auto add = [&](const NodeRecord& node) {
    if (!set[node.index]) open.push_back(&core.ward_of(node));
    set[node.index] = true;
  };
  while (!open.empty()) {
    const NodeRecord& node = open.back()->node();
    open.pop_back();
    if (side == Toward::Dependents) {
      for (const NodeRecord* dependent : node.dependents) add(*dependent);
    } else {
      for (const Edge& edge : node.dependencies) add(*edge.node);
    }
  }
  return set;
}

NodeSet kin_of(Core& core, const Ward* target, Toward side) {
  return extend(core, nodes_where(core, [&](const Ward& ward) { return &ward == target; }), side);
}

/// Those that are disabled, or depend on one that is.
NodeSet held_nodes(Core& core) {
  const auto is_disabled = [](Ward& ward) { return ward.node().status.is_disabled.load(); };
  return extend(core, nodes_where(core, is_disabled), Toward::Dependents);
}

}  // namespace

void Operation::advance() {
  if (step_ == Step::Queued) begin();
  while (wave_) {
    wave_->advance();
    if (!wave_->is_over()) return;
    fault_ = wave_->fault();
    wave_.reset();
    if (step_ == Step::Up || fault_) return end();
    step_ = Step::Up;
    wave_.emplace(core_, Wave::Way::Up, nodes_to_start());
  }
}

void Operation::begin() {
  // A node that is well by now is left alone, but an earlier attempt may have left dependents down.
  const bool is_called_off = order_ == Order::Recover && !target_->claim_recovery();
  const bool is_well = order_ == Order::Recover && target_->is_healthy();
  if (is_called_off || (is_well && !has_dependent_to_start())) {
    step_ = Step::Done;
    return;
  }
  if (order_ == Order::Recover) target_->count_recovery();
  core_.log(LogLevel::Info, title() + " begins");
  const bool is_restart = order_ == Order::Restart || order_ == Order::Recover;
  if (is_restart && held_nodes(core_)[target_->node().index]) {
    fault_ = {.node = target_->node().name,
              .kind = NodeFault::Kind::Disabled,
              .reason = "it or a dependency has been deactivated"};
    target_->report(*fault_);
    return end();
  }
  step_ = Step::Down;
  if (order_ == Order::Recover && !is_well) target_->end_at_next_stop();
  if (!is_well) stopped_ = nodes_to_stop();
  wave_.emplace(core_, order_ == Order::Shutdown ? Wave::Way::DownRegardless : Wave::Way::Down,
                stopped_);
}

bool Operation::has_dependent_to_start() const {
  const NodeSet held = held_nodes(core_);
  return std::ranges::any_of(
      members_of(core_, kin_of(core_, target_, Toward::Dependents)),
      [&](const Ward* ward) { return ward->is_owed_a_start && !held[ward->node().index]; });
}

std::vector<Ward*> Operation::nodes_to_stop() {
  switch (order_) {
    case Order::StopNode: return {target_};
    case Order::Teardown:
    case Order::Shutdown: return members_of(core_, NodeSet(core_.wards().size(), true));
    case Order::Deactivate: target_->node().status.is_disabled = true; break;
    case Order::Restart:
    case Order::Recover: break;
    default: return {};
  }
  std::vector<Ward*> members = members_of(core_, kin_of(core_, target_, Toward::Dependents));
  for (Ward* ward : members) ward->is_owed_a_start = ward->is_owed_a_start || ward->is_wanted();
  return members;
}

std::vector<Ward*> Operation::nodes_to_start() {
  if (order_ == Order::StartNode) {
    target_->node().status.is_disabled = false;
    return {target_};
  }
  NodeSet family(core_.wards().size(), true);
  if (order_ == Order::Start) {
    for (Ward& ward : core_.wards())
      ward.is_owed_a_start = ward.is_owed_a_start || ward.node().spec.mode != Mode::OnDemand;
  } else if (order_ <= Order::Recover && order_ != Order::Deactivate) {
    target_->is_owed_a_start = true;
    family = kin_of(core_, target_, Toward::Dependents);
  } else {
    return {};
  }
  if (order_ == Order::Activate) {
    for (Ward* ward : members_of(core_, kin_of(core_, target_, Toward::Dependencies))) {
      // Enabling a dependency releases its other dependents too.
      if (ward->node().status.is_disabled.exchange(false)) family[ward->node().index] = true;
    }
    family = extend(core_, family, Toward::Dependents);
  }

  const NodeSet held = held_nodes(core_);
  const NodeSet owed = nodes_where(core_, [&](const Ward& ward) {
    return ward.is_owed_a_start && family[ward.node().index] && !held[ward.node().index];
  });
  const bool with_dependencies = order_ == Order::Start || order_ == Order::Activate;
  return members_of(core_, with_dependencies ? extend(core_, owed, Toward::Dependencies) : owed);
}

void Operation::end() {
  step_ = Step::Done;
  if (order_ == Order::Recover && fault_) target_->recover();
  if (order_ != Order::Restart && order_ != Order::Recover) {
    for (Ward* ward : stopped_) {
      ward->cancel_recovery();
      if (order_ != Order::Deactivate) ward->is_owed_a_start = false;
    }
  }
  core_.log(fault_ ? LogLevel::Error : LogLevel::Info,
            title() + (fault_ ? " failed: " + to_text(*fault_) : " is complete"));
}

std::string Operation::title() const {
  static constexpr std::array titles{"activation",        "deactivation", "restart",
                                     "automatic restart", "start",        "stop",
                                     "bring-up",          "teardown",     "teardown"};
  const std::string title = titles.at(static_cast<size_t>(order_));
  return target_ == nullptr ? title : fmt::format("{} of {}", title, target_->node().name);
}

std::vector<Ward*> dependents_first(Core& core) {
  std::vector<size_t> waiting;
  std::vector<Ward*> order;
  for (Ward& ward : core.wards()) {
    waiting.push_back(ward.node().dependents.size());
    if (waiting.back() == 0) order.push_back(&ward);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Edge& edge : order[i]->node().dependencies) {
      if (--waiting[edge.node->index] == 0) order.push_back(&core.ward_of(*edge.node));
    }
  }
  return order;
}

}  // namespace rehearse::detail
