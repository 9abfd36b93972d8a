#include "rehearse/supervisor/node.hpp"

#include <algorithm>

#include "rehearse/message/print.hpp"
#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse {
namespace {

[[noreturn]] void refuse_unsupervised(const detail::NodeRecord& record) {
  throw UsageError("the graph of node " + quote(record.name) + " is not being supervised");
}

detail::Core& core_of(const detail::NodeRecord& record) {
  detail::Core* core = record.plan->tether->core();
  if (core == nullptr) refuse_unsupervised(record);
  return *core;
}

}  // namespace

const std::string& GraphNode::name() const { return record_.name; }
bool GraphNode::is_running() const { return record_.status.phase == detail::Phase::Running; }
bool GraphNode::is_ready() const { return record_.status.is_ready && is_running(); }
bool GraphNode::is_paused() const { return record_.status.phase == detail::Phase::Paused; }
bool GraphNode::is_disabled() const { return record_.status.is_disabled; }
bool GraphNode::has_exited() const { return record_.status.has_exited; }
uint64_t GraphNode::lives() const { return record_.status.lives; }

bool GraphNode::is_stale() const {
  if (!record_.spec.beat_timeout)
    throw UsageError("node " + quote(name()) + " has no .beat_timeout, so it is never stale");
  return is_running() && ticks_since_beat() > Duration(*record_.spec.beat_timeout);
}

Duration GraphNode::ticks_since_beat() const {
  const Duration last = record_.status.last_beat;
  if (last == Duration::min()) return forever;
  return std::max(std::chrono::steady_clock::now().time_since_epoch() - last, Duration{});
}

InjectResult GraphNode::inject(const Fault& fault, const Location& where) {
  return core_of(record_).inject(record_, fault, where);
}

void GraphNode::clear_fault(const Location& where) { core_of(record_).clear_fault(record_, where); }

void GraphNode::request(Control control) {
  const auto request = [this, control](detail::Core& core) {
    core.request(detail::order_for(control), record_);
  };
  if (!record_.plan->tether->post(request)) refuse_unsupervised(record_);
}

}  // namespace rehearse
