#include "rehearse/supervisor/internal/ward.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {
namespace {

std::string word_for(Ending ending) {
  return std::array{"stopped", "returned", "crashed"}.at(static_cast<size_t>(ending));
}

}  // namespace

Ward::Ward(Core& core, NodeRecord& node)
    : core_(core),
      node_(node),
      events_(core.scheduler(), core.bus().log(), node.name),
      recovery_(core.scheduler(), core.owner(), "a restart",
                [this] { core_.request(Order::Recover, node_); }) {
  if (!node.spec.beat_timeout) return;
  monitor_.emplace(core.scheduler(), core.owner(), *node.spec.beat_timeout,
                   [this](bool is_stale) { note_staleness(is_stale); });
}

Duration Ward::now() const { return core_.scheduler().now(); }

std::optional<NodeFault> Ward::try_start(Duration deadline) {
  if (!is_at_rest() && !is_asked_to_stop_) {
    is_owed_a_start = false;
    return std::nullopt;
  }
  if (std::optional<NodeFault> gate = find_shut_gate(deadline)) return gate;
  const bool is_paused = phase() == Phase::Paused;
  if (is_paused && belongings_->is_outdated()) {
    // It goes on only to stop, so that a new life can take what is in the slot now.
    node_.status.phase = Phase::Starting;
    end_at_next_stop();
    ask_to_stop();
    instance_->resume();
    return find_shut_gate(deadline);
  }
  if (!is_paused) {
    belongings_ = std::make_shared<Belongings>(node_.name, node_.needs.claims);
    if (std::optional<NodeFault> gate = belongings_->claim()) return gate;
  }
  cancel_recovery();
  is_owed_a_start = has_given_up_ = false;
  came_up_at_.reset();
  node_.status.phase = Phase::Starting;
  if (is_paused) {
    instance_->resume();
  } else {
    last_ending_.reset();
    instance_ = spawn(*this);
  }
  return std::nullopt;
}

std::optional<NodeFault> Ward::find_shut_gate(Duration deadline) const {
  using enum NodeFault::Kind;
  if (!is_at_rest())
    return NodeFault{node_.name, ShutdownTimeout, "", "it has not acknowledged an earlier stop"};
  if (const ExecutorSlot* slot = node_.spec.executor;
      slot != nullptr && core_.lane_of(*slot) == nullptr) {
    return NodeFault{node_.name, ExecutorSlotEmpty, slot->name(),
                     fmt::format("the executor \"{}\" has not been provided", slot->name())};
  }
  for (const auto& [other, needs_ready] : node_.dependencies) {
    const Ward& dependency = core_.ward_of(*other);
    const bool is_up = dependency.phase() == Phase::Running && !dependency.is_asked_to_stop_;
    const bool has_done_its_job = dependency.last_ending_ == Ending::Returned;
    const bool is_ready = other->status.is_ready && dependency.ready_at_ <= deadline;
    if (needs_ready ? is_up && is_ready : is_up || has_done_its_job) continue;
    return NodeFault{node_.name, ReadyDepTimeout, other->name,
                     fmt::format("its dependency \"{}\" {}", other->name,
                                 is_up ? "is not ready" : dependency.explain_absence())};
  }
  return std::nullopt;
}

std::string Ward::explain_absence() const {
  if (is_asked_to_stop_) return "has been asked to stop";
  if (phase() == Phase::Paused) return "is paused";
  if (phase() == Phase::Starting) return "is starting";
  return last_ending_ ? "has " + word_for(*last_ending_) : "has not been started";
}

void Ward::ask_to_stop() {
  if (std::exchange(is_asked_to_stop_, true)) return;
  announce(Change::Stopping);
  deliver_stop();
}

void Ward::deliver_stop() {
  if (!is_asked_to_stop_ || is_wedged_ || is_doomed_ || !instance_ || phase() != Phase::Running ||
      std::exchange(is_told_to_stop_, true))
    return;
  node_.spec.mode == Mode::Pause && !ends_at_stop_ ? instance_->pause() : instance_->stop();
  if (std::exchange(is_stalled_, false)) instance_->stall(false);
}

void Ward::report(const NodeFault& fault) {
  core_.note_fault(fault);
  announce(Change::Failed, fmt::format("{}: {}", to_text(fault.kind), fault.reason),
           LogLevel::Error);
}

void Ward::recover() {
  if (!node_.spec.restart || is_recovering_) return;
  const RestartPolicy& policy = *node_.spec.restart;
  while (!recoveries_.empty() && now() - recoveries_.front() >= Duration(policy.window))
    recoveries_.pop_front();
  if (recoveries_.size() >= policy.budget) {
    if (std::exchange(has_given_up_, true)) return;
    return announce(Change::GaveUp,
                    fmt::format("it has had {} within {}", count_of(recoveries_.size(), "restart"),
                                format_span(policy.window)),
                    LogLevel::Error);
  }
  const Duration backoff =
      scaled(policy.backoff, std::exp2(static_cast<double>(recoveries_.size())));
  is_recovering_ = true;
  recovery_.post_at(now() + std::min<Duration>(backoff, policy.max_backoff));
}

void Ward::cancel_recovery() {
  is_recovering_ = false;
  recovery_.cancel();
}

std::optional<InjectError> Ward::inject(const Fault& fault) {
  if (phase() != Phase::Running || is_doomed_) return InjectError::NotRunning;
  if (fault.kind != Fault::Kind::Wedge) {
    if (!instance_) return InjectError::NotRunning;
    if (!instance_->has_shell()) return InjectError::NoShell;
  }
  announce(Change::Injected, to_text(fault), LogLevel::Warn);
  switch (fault.kind) {
    case Fault::Kind::Wedge: is_wedged_ = true; break;
    case Fault::Kind::Hog: instance_->hog(fault.span); break;
    case Fault::Kind::Stall:
      if (!std::exchange(is_stalled_, true)) instance_->stall(true);
      break;
    case Fault::Kind::Crash:
      is_doomed_ = true;
      is_wedged_ = false;
      withheld_ = {};
      instance_->crash("");
  }
  return std::nullopt;
}

void Ward::clear_fault() {
  if (!is_stalled_ && !is_wedged_) return;
  announce(Change::Cleared);
  is_wedged_ = false;
  if (std::exchange(is_stalled_, false) && instance_) instance_->stall(false);
  if (withheld_) return std::exchange(withheld_, {})();
  deliver_stop();
}

std::string Ward::describe() const {
  std::string text;
  const auto add = [&](bool holds, const std::string& state) {
    if (holds) text += (text.empty() ? "" : ", ") + state;
  };
  add(phase() != Phase::Running || is_asked_to_stop_, explain_absence());
  add(node_.status.is_disabled, "is disabled");
  add(is_stalled_, "is stalled");
  add(is_wedged_, "is wedged");
  add(monitor_ && monitor_->is_stale(), "is stale");
  add(is_recovering_, "is due for a restart");
  return text;
}

void Ward::note_running(Change change) {
  if (change == Change::Started) {
    ++node_.status.lives;
    node_.status.has_exited = false;
  }
  beat();
  if (monitor_) monitor_->start();
  node_.status.phase = Phase::Running;
  announce(change);
  deliver_stop();
}

void Ward::note_up() {
  came_up_at_ = now();
  core_.note_change(node_);
}

void Ward::note_paused() {
  acknowledge([this] {
    come_to_rest(Phase::Paused);
    announce(Change::Paused);
  });
}

void Ward::note_end(Ending ending, const std::string& cause) {
  core_.bury(std::move(instance_));
  acknowledge([this, ending, cause] {
    const bool was_asked = is_asked_to_stop_;
    const std::shared_ptr<Belongings> belongings = belongings_;
    // An exit value that is replaced is destroyed, which is a user's code.
    core_.scheduler().unlocked([&] { belongings->settle_exit(ending == Ending::Crashed); });
    last_ending_ = ending;
    if (!came_up_at_ && ending != Ending::Crashed) came_up_at_ = now();
    is_stalled_ = is_wedged_ = is_doomed_ = false;
    node_.status.is_ready = false;
    come_to_rest(Phase::Down);
    node_.status.has_exited = true;
    announce(Change::Exited, word_for(ending),
             ending == Ending::Crashed ? LogLevel::Error : LogLevel::Info);
    if (!cause.empty()) core_.log(LogLevel::Error, cause);
    const std::optional<RestartPolicy>& policy = node_.spec.restart;
    if (!was_asked && policy && (ending == Ending::Crashed || policy->when_it_returns)) recover();
  });
}

void Ward::beat() {
  const Duration time = now();
  node_.status.last_beat.store(core_.steady_time(time), std::memory_order_release);
  if (monitor_) monitor_->beat(time);
}

void Ward::set_ready(bool is_ready) {
  if (node_.status.is_ready.exchange(is_ready) || !is_ready) return;
  ready_at_ = now();
  announce(Change::Ready);
  core_.note_change(node_);
}

void Ward::abandon() {
  if (instance_) instance_->abandon();
  if (monitor_) monitor_->stop();
  is_stalled_ = is_wedged_ = node_.status.is_ready = false;
  if (node_.status.phase.exchange(Phase::Down) != Phase::Down) node_.status.has_exited = true;
}

void Ward::destroy() {
  dispose_of(std::move(instance_));
  core_.scheduler().unlocked([this] { belongings_.reset(); });
}

void Ward::acknowledge(std::function<void()> acknowledgement) {
  if (!is_wedged_) return acknowledgement();
  withheld_ = std::move(acknowledgement);
}

void Ward::come_to_rest(Phase phase) {
  is_asked_to_stop_ = is_told_to_stop_ = ends_at_stop_ = false;
  if (monitor_) monitor_->stop();
  came_to_rest_at_ = now();
  node_.status.phase = phase;
  core_.note_change(node_);
}

void Ward::note_staleness(bool is_stale) {
  if (!is_stale) return announce(Change::Recovered);
  announce(Change::Stale, "no beat for " + format_span(*node_.spec.beat_timeout), LogLevel::Warn);
  if (node_.spec.restart && node_.spec.restart->when_stale && !is_asked_to_stop_) recover();
}

void Ward::announce(Change change, const std::string& detail, LogLevel level) {
  core_.log(level,
            fmt::format("{}: {}", node_.name, describe_lifecycle(events_.write(change, detail))));
}

}  // namespace rehearse::detail
