#include "rehearse/scenario/launch_handle.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/scenario/internal/launch.hpp"
#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {
namespace detail {

std::optional<NodeFault> Launch::stop(Verb& verb, Ending ending) {
  if (!is_running_) return std::nullopt;
  ending_ = ending;
  if (!std::exchange(is_asked_to_stop_, true)) events_->write(Change::Stopping);
  const Duration timeout = verb.start_timeout(NodeSpec().ack_timeout);
  if (is_wedged_) {
    if (verb.wait([this] { return !is_running_; })) return std::nullopt;
  } else {
    lift_faults();
    const std::string how = end(verb);
    note_exit(how);
    if (!run_.scheduler().halted()) verb.settle_sim();
    if (how != "killed") return std::nullopt;
  }
  NodeFault fault{.node = name_,
                  .kind = NodeFault::Kind::ShutdownTimeout,
                  .reason = is_running_ ? "it did not acknowledge within " + format_span(timeout)
                                        : "it had to be killed"};
  events_->write(Change::Failed, fmt::format("{}: {}", to_text(fault.kind), fault.reason));
  return fault;
}

void Launch::require_stop(Verb& verb, Ending ending) {
  // A fixture may stop a launch in TearDown, after the scenario has failed.
  const bool had_failed = run_.has_failed();
  const std::optional<NodeFault> fault = stop(verb, ending);
  if (fault && is_running_) verb.fail(": " + to_text(*fault));
  if (fault) fail_if_killed();
  if (!had_failed && run_.has_failed()) throw RunEnded{};
}

void Launch::restart(Verb& verb) {
  if (!is_repeatable_) {
    throw UsageError(
        "what it was made from has not been kept. Launch it again, or declare it in a Graph.");
  }
  require_stop(verb, Ending::Interrupt);
  begin(verb);
}

std::optional<InjectError> Launch::inject(Verb& verb, const Fault& fault) {
  if (!is_running_ || !withheld_exit_.empty()) return InjectError::NotRunning;
  if (fault.kind == Fault::Kind::Crash && !can_crash()) return InjectError::NoShell;
  events_->write(Change::Injected, to_text(fault));
  switch (fault.kind) {
    case Fault::Kind::Wedge: is_wedged_ = true; break;
    case Fault::Kind::Hog: hog(fault.span); break;
    case Fault::Kind::Stall:
      is_stalled_ = true;
      follow_stall();
      break;
    case Fault::Kind::Crash:
      is_wedged_ = false;
      crash(verb);
      note_exit("crashed");
  }
  return std::nullopt;
}

void Launch::clear_fault(Verb& verb) {
  if (!is_stalled_ && !is_wedged_) return;
  events_->write(Change::Cleared);
  is_stalled_ = is_wedged_ = false;
  follow_stall();
  if (!withheld_exit_.empty()) note_exit(std::exchange(withheld_exit_, ""));
  if (is_asked_to_stop_) require_stop(verb, ending_);
}

std::string Launch::describe_faults() const {
  if (!is_stalled_ && !is_wedged_) return "";
  return fmt::format("{} is {}, by an injected fault.", name_, is_stalled_ ? "stalled" : "wedged");
}

void Launch::note_start(const std::string& name) {
  for (const std::shared_ptr<Launch>& other : run_.launches()) {
    if (other->is_running_ && other->name_ == name) run_.streams().note_shared(name);
  }
  name_ = name;
  events_.emplace(run_.scheduler(), run_.bus().log(), name);
  is_running_ = true;
  ++lives_;
  events_->write(Change::Started);
}

void Launch::note_exit(const std::string& how) {
  if (!is_running_) return;
  withheld_exit_ = is_wedged_ ? how : "";
  if (is_wedged_) return;
  is_running_ = is_stalled_ = is_held_ = is_asked_to_stop_ = false;
  hogs_ = 0;
  hogged_until_ = {};
  events_->write(Change::Exited, how);
}

void Launch::hog(Duration span) {
  Scheduler& scheduler = run_.scheduler();
  ++hogs_;
  follow_stall();
  hogged_until_ = std::max(hogged_until_, scheduler.now()) + span;
  scheduler.post_at(hogged_until_, run_.owner(), "the end of a hog", [this, life = lives_] {
    if (life != lives_ || hogs_ == 0) return;
    --hogs_;
    follow_stall();
  });
}

void Launch::follow_stall() {
  const bool should_hold = is_stalled_ || hogs_ > 0;
  if (std::exchange(is_held_, should_hold) != should_hold) stall(should_hold);
}

void Launch::lift_faults() {
  is_stalled_ = false;
  hogs_ = 0;
  follow_stall();
}

}  // namespace detail

std::string LaunchHandle::name() const {
  return perform("name", "", Location::current(),
                 [this](Verb& /*verb*/) { return launch_->name(); });
}

bool LaunchHandle::is_running() const {
  return perform("is_running", "", Location::current(),
                 [this](Verb& /*verb*/) { return launch_->is_running(); });
}

void LaunchHandle::stop(const Location& where) const {
  perform("stop", name(), where,
          [this](Verb& verb) { launch_->require_stop(verb, detail::Ending::Unload); });
}

void LaunchHandle::interrupt(const Location& where) const {
  perform("interrupt", name(), where, [this](Verb& verb) {
    launch_->clear_fault(verb);
    launch_->require_stop(verb, detail::Ending::Interrupt);
  });
}

ControlResult LaunchHandle::try_stop(const Location& where) const {
  return perform("try_stop", name(), where, [&](Verb& verb) -> ControlResult {
    const std::optional<NodeFault> fault = launch_->stop(verb, detail::Ending::Unload);
    if (!fault) return {};
    return {*fault, fail_if_called("try_stop: " + to_text(*fault), where)};
  });
}

void LaunchHandle::restart(const Location& where) const {
  perform("restart", name(), where, [this](Verb& verb) { launch_->restart(verb); });
}

InjectResult LaunchHandle::inject(const Fault& fault, const Location& where) const {
  return perform("inject", name(), where, [&](Verb& verb) -> InjectResult {
    const std::optional<InjectError> error = launch_->inject(verb, fault);
    verb.settle_sim();
    if (!error) return {};
    return {*error,
            fail_if_called(fmt::format("inject \"{}\": {}", name(), to_text(*error)), where)};
  });
}

void LaunchHandle::clear_fault(const Location& where) const {
  perform("clear_fault", name(), where, [this](Verb& verb) {
    launch_->clear_fault(verb);
    verb.settle_sim();
  });
}

std::shared_ptr<void> LaunchHandle::object() const { return launch_->object(); }

}  // namespace rehearse
