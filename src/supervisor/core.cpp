#include "rehearse/supervisor/internal/core.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/kernel/lane.hpp"

namespace rehearse::detail {
namespace {

struct Voice : Unit {
  Voice() : Unit("supervisor") {}
};

std::unique_ptr<UnitHost> make_voice(Surroundings& surroundings, const SupervisorOptions& options) {
  const UnitSettings common = surroundings.unit_settings();
  return std::make_unique<UnitHost>(
      surroundings.bus(),
      UnitSettings{.name = common.name, .ns = common.ns, .echo_logs = options.echo_logs},
      [] { return std::make_unique<Voice>(); });
}

}  // namespace

Core::Core(Plan& plan, std::unique_ptr<Surroundings> surroundings, const SupervisorOptions& options)
    : plan_(plan),
      surroundings_(std::move(surroundings)),
      bus_(surroundings_->bus()),
      owner_(scheduler().add_owner("the supervisor")),
      epoch_(std::chrono::steady_clock::now().time_since_epoch() - scheduler().now()),
      voice_(make_voice(*surroundings_, options)),
      job_(scheduler(), owner_, "its nodes", [this] { advance(); }) {
  for (const Relation& relation : plan.describe(surroundings_->unit_settings()))
    surroundings_->note(relation);
  for (NodeRecord* node : plan.nodes) wards_.emplace_back(*this, *node);
  remark_ = bus_.remarks().insert(bus_.remarks().end(), [this] { return remark(); });
  plan.tether->attach(this);
  for (const auto& [name, gate] : plan.gates) note_filled(*gate);
}

Core::~Core() {
  // A scenario that has failed an ASSERT is reported only after its graph is gone.
  *remark_ = [text = remark()] { return text; };
  // The body's locals are going, so no mock may run while the threads are joined.
  const auto held = scheduler().hold_tasks();
  is_closing_ = owner_.stopped = true;
  for (Ward& ward : wards_) ward.abandon();
  for (const auto& instance : remains_) instance->abandon();
  for (auto& [name, executor] : executors_) {
    executor.lane->wake();
    scheduler().unlocked([&thread = executor.thread] { thread.join(); });
  }
  for (Ward* ward : dependents_first(*this)) ward->destroy();
  for (std::unique_ptr<Instance>& instance : std::exchange(remains_, {}))
    dispose_of(std::move(instance));
  plan_.tether->attach(nullptr);
}

ControlResult Core::carry_out(const char* verb, Order order, NodeRecord* node,
                              const Location& where) {
  ControlResult result;
  surroundings_->perform(verb, node != nullptr ? node->name : "", where, [&] {
    if (!scheduler().can_wait()) {
      throw UsageError(
          "it waits, which a worker, a callback or another thread cannot. Use the node's "
          "request().");
    }
    const std::shared_ptr<const Operation> operation = submit(order, node);
    Stop stop = scheduler().wait([&] { return operation->is_done(); }, 2 * forever);
    if (stop == Stop::Deadline) throw UsageError("it never ended");
    if (stop == Stop::Done) stop = settle();
    if (const std::optional<NodeFault>& fault = operation->fault(); fault && stop == Stop::Done) {
      result = {*fault,
                surroundings_->when_ignored(fmt::format("{}: {}", verb, to_text(*fault)), where)};
    }
    return stop;
  });
  return result;
}

InjectResult Core::inject(NodeRecord& node, const Fault& fault, const Location& where) {
  InjectResult result;
  surroundings_->perform("inject", node.name, where, [&] {
    const uint64_t life = node.status.lives;
    if (const std::optional<InjectError> error = ward_of(node).inject(fault)) {
      const std::string text = fmt::format("inject \"{}\": {}", node.name, to_text(*error));
      result = {*error, surroundings_->when_ignored(text, where)};
      return Stop::Done;
    }
    // The scenario is to see a hog's jump in its own next wait.
    if (fault.kind == Fault::Kind::Hog) return Stop::Done;
    if (fault.kind == Fault::Kind::Crash && scheduler().can_wait()) {
      scheduler().wait([&] { return node.status.has_exited || node.status.lives != life; },
                       scheduler().now() + Duration(node.spec.ack_timeout));
    }
    return settle();
  });
  return result;
}

void Core::clear_fault(NodeRecord& node, const Location& where) {
  surroundings_->perform("clear_fault", node.name, where, [&] {
    ward_of(node).clear_fault();
    return settle();
  });
}

std::shared_ptr<const Operation> Core::submit(Order order, NodeRecord* node) {
  if (order == Order::Shutdown) {
    is_shutting_down_ = true;
    operations_.clear();
  }
  wake();
  return operations_.emplace_back(
      std::make_shared<Operation>(*this, order, node != nullptr ? &ward_of(*node) : nullptr));
}

void Core::request(Order order, NodeRecord& node) {
  constexpr size_t most_requests = 10'000;
  const auto last = std::ranges::find(operations_.rbegin(), operations_.rend(), &ward_of(node),
                                      &Operation::target);
  const bool is_repeat =
      last != operations_.rend() && (*last)->is_queued() && (*last)->order() == order;
  if (is_repeat || is_shutting_down_) return;
  if (operations_.size() < most_requests || order == Order::Recover)
    return (void)submit(order, &node);
  const std::string text = fmt::format("a request for \"{}\" was refused, since {} are waiting",
                                       node.name, most_requests);
  surroundings_->survives_exceptions() ? log(LogLevel::Error, text) : scheduler().fail(text);
}

Lane* Core::lane_of(const ExecutorSlot& slot) {
  const auto found = executors_.find(slot.name());
  return found == executors_.end() || !found->second.is_open ? nullptr : found->second.lane;
}

void Core::note_change(const NodeRecord& node) {
  look_again(node);
  for (const NodeRecord* dependent : node.dependents) look_again(*dependent);
}

void Core::note_filled(Gate& gate) {
  if (is_closing_) return;
  const std::optional<Relation> supply = Plan::describe_supply(gate);
  if (supply && known_supplies_.insert(&gate).second) {
    surroundings_->note(*supply);
    if (auto* slot = dynamic_cast<ExecutorSlot*>(&gate)) open_executor(*slot);
  }
  for (const NodeRecord* user : gate.users_) look_again(*user);
}

void Core::bury(std::unique_ptr<Instance> instance) {
  remains_.push_back(std::move(instance));
  wake();
}

void Core::open_executor(ExecutorSlot& slot) {
  Lane& lane = scheduler().add_lane();
  Owner& owner = scheduler().add_owner(fmt::format("executor \"{}\"", slot.name()));
  if (surroundings_->survives_exceptions())
    owner.on_exception = [this](const std::string& text) { log(LogLevel::Error, text); };
  Executor& executor = executors_[slot.name()] = {&lane, {}, !*slot.set_up_};
  const auto owned = Scheduler::act_as(&owner);
  executor.thread = std::thread([this, &executor, &owner, &slot] {
    const std::lock_guard lock(scheduler());
    scheduler().run_as(owner, "its set-up", [&] {
      if (executor.is_open) return;
      scheduler().unlocked(*slot.set_up_);
      executor.is_open = true;
      note_filled(slot);
    });
    executor.lane->serve([this] { return is_closing_; }, 2 * forever);
  });
}

void Core::look_again(const NodeRecord& node) {
  if (!operations_.empty() && operations_.front()->look_again(ward_of(node))) wake();
}

void Core::wake() {
  if (!std::exchange(is_awake_, true)) job_.post();
}

void Core::advance() {
  is_awake_ = false;
  // Destroying one gives up the lock, and more may come meanwhile.
  std::vector<std::unique_ptr<Instance>> ended;
  for (std::unique_ptr<Instance>& instance : remains_) {
    if (instance->is_over()) ended.push_back(std::move(instance));
  }
  std::erase(remains_, nullptr);
  ended.clear();

  while (!operations_.empty()) {
    operations_.front()->advance();
    if (!operations_.front()->is_done()) return;
    operations_.pop_front();
  }
}

Stop Core::settle() {
  const bool is_body = Scheduler::current_owner() == nullptr && scheduler().can_wait();
  if (!is_body) return Stop::Done;
  return scheduler().is_virtual() || scheduler().halted() ? scheduler().settle() : Stop::Done;
}

std::string Core::remark() const {
  constexpr size_t most_nodes = 20;
  std::string text;
  size_t count = 0;
  for (const Ward& ward : wards_) {
    const std::string state = ward.describe();
    if (state.empty() || ++count > most_nodes) continue;
    text += fmt::format("\n  {}: {}", ward.node().name, state);
  }
  if (count > most_nodes) text += fmt::format("\n  ... {} more", count - most_nodes);
  if (count > 0) text.insert(0, "Supervised nodes that are not simply running:");
  if (!last_fault_) return text;
  return fmt::format("The supervisor's last fault was {}.{}{}", to_text(*last_fault_),
                     text.empty() ? "" : "\n", text);
}

}  // namespace rehearse::detail
