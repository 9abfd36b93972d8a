#include "rehearse/scenario/internal/verb.hpp"

#include <utility>

#include <fmt/format.h>

#include "rehearse/bus/names.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

Run& require_run(const char* verb) {
  Run* run = Run::current();
  if (run == nullptr) throw UsageError(fmt::format("{} was called outside a SCENARIO", verb));
  return *run;
}

}  // namespace

std::function<void()> fail_if_called(const std::string& error, const Location& where) {
  return [error, where] {
    Run* run = Run::current();
    if (run == nullptr) return;
    const std::lock_guard lock(run->scheduler());
    run->fail(where, error + ". Nothing looked at that result.");
  };
}

Verb::Verb(const char* name, const Location& where)
    : run_(require_run(name)), lock_(run_.scheduler()), name_(name), where_(where) {
  if (Scheduler::current_owner() == nullptr && scheduler().can_wait()) {
    outer_place_ = std::exchange(run_.place(), where);
  }
  scheduler().take_mail();
  scheduler().stir();
  scheduler().wake_spinners();
}

Verb::~Verb() {
  if (outer_place_) run_.place() = *outer_place_;
}

KnownStream& Verb::know(const Descriptor& descriptor, const std::optional<std::string>& ns) {
  const NodeName scenario("rehearse", ns ? *ns : run_.settings().options.ns);
  if (descriptor.kind == EventKind::Lifecycle)
    return run_.streams().find_node(descriptor, scenario.ns());
  const std::string name = scenario.resolve(descriptor.name);
  if (subject_ == descriptor.name) subject_ = name;
  return run_.streams().find(descriptor, name);
}

Target Verb::bind(const Descriptor& descriptor, const std::optional<std::string>& ns,
                  const std::optional<Qos>& qos, Retention retention) {
  KnownStream& known = know(descriptor, ns);
  if (qos && descriptor.kind != EventKind::Message) throw UsageError(".qos is only for topics");
  if (qos) validate(*qos);
  descriptor.condition->check(Shape(known.stream->type()), "");
  run_.streams().watch(known, qos_or_default(qos), retention);
  Target target{.known = &known,
                .condition = descriptor.condition,
                .goal = descriptor.goal,
                .change = descriptor.change};
  if (descriptor.kind == EventKind::Result) target.status = descriptor.status;
  return target;
}

std::optional<Qos> Verb::qos_or_default(const std::optional<Qos>& qos) const {
  return qos ? qos : run_.settings().options.qos;
}

Duration Verb::start_timeout(const std::optional<Span>& timeout) {
  timeout_ = require_non_negative(timeout.value_or(run_.settings().options.timeout), "timeout");
  deadline_ = scheduler().now() + timeout_;
  return timeout_;
}

bool Verb::wait(const Scheduler::Until& done) { return check(scheduler().wait(done, deadline_)); }

void Verb::settle_sim() {
  if (run_.is_sim() && is_in_body()) check(scheduler().settle());
}

bool Verb::check(Stop stop) {
  if (stop != Stop::Failed) return stop == Stop::Done;
  // If the run has failed already, this adds nothing to the record.
  fail(": it waits, but the scenario's body has returned and the world has stopped");
}

void Verb::require_history(const Target& target, uint64_t seq) {
  const Stream& stream = target.stream();
  if (stream.lost_through() <= seq) return;
  const LogLimits& limits = run_.bus().log().limits();
  fail(fmt::format(
      ": the backlog of \"{}\" overflowed before it was watched, and events up to [seq {}] are "
      "gone. A backlog holds {} events or {}, and all together {}. Watch or mock it earlier, or "
      "pass .since = mark().",
      stream.name(), stream.lost_through(), limits.backlog_events,
      format_bytes(limits.backlog_bytes), format_bytes(limits.all_backlogs_bytes)));
}

void Verb::fail(const std::string& text) {
  run_.fail(where_, fmt::format("{}{}{}{}", name_, subject_.empty() ? "" : " ",
                                subject_.empty() ? "" : quote(subject_), text));
  throw RunEnded{};
}

void Verb::fail_on_timeout(const std::string& details) {
  fail(fmt::format(" {}{}{}", run_.timed_out(timeout_), details.empty() ? "" : "\n\n", details));
}

}  // namespace rehearse
