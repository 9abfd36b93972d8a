#include "rehearse/supervisor/internal/wave.hpp"

#include <fmt/format.h>

#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {

Wave::Wave(Core& core, Way way, const std::vector<Ward*>& members) : core_(core), way_(way) {
  entries_.reserve(members.size());
  for (Ward* ward : members) entries_.emplace(ward, Entry{ward});
  for (Ward* ward : members) {
    Entry& dependent = entries_.at(ward);
    for (const Edge& edge : ward->node().dependencies) {
      const auto dependency = entries_.find(&core.ward_of(*edge.node));
      if (dependency == entries_.end()) continue;
      Entry& later = way == Way::Up ? dependent : dependency->second;
      (way == Way::Up ? dependency->second : dependent).followers.push_back(&later);
      ++later.blockers;
    }
  }
  for (size_t i = 0; i < members.size(); ++i) {
    Entry& entry = entries_.at(members[way == Way::Up ? i : members.size() - 1 - i]);
    if (entry.blockers == 0) free(entry);
  }
}

bool Wave::look_again(const Ward& ward) {
  const auto found = entries_.find(&ward);
  return found != entries_.end() && queue(found->second);
}

void Wave::advance() {
  while (!queue_.empty()) {
    Entry& entry = *queue_.front();
    queue_.pop_front();
    entry.is_queued = false;
    if (entry.stage != Stage::Done) way_ == Way::Up ? step_up(entry) : step_down(entry);
  }
}

void Wave::free(Entry& entry) {
  entry.stage = Stage::Free;
  ++busy_;
  queue(entry);
}

bool Wave::queue(Entry& entry) {
  if (entry.stage == Stage::Blocked || entry.stage == Stage::Done) return false;
  if (!std::exchange(entry.is_queued, true)) queue_.push_back(&entry);
  return true;
}

void Wave::step_up(Entry& entry) {
  Ward& ward = *entry.ward;
  const NodeSpec& spec = ward.node().spec;
  if (entry.stage != Stage::Asked) {
    std::optional<NodeFault> gate = ward.try_start(entry.deadline);
    if (gate && entry.is_late) {
      gate->reason = fmt::format("after {}, {}", format_span(spec.gate_timeout), gate->reason);
      return finish(entry, gate);
    }
    if (gate && entry.stage == Stage::Free) enter(entry, Stage::Gated, spec.gate_timeout);
    if (gate) return;
    enter(entry, Stage::Asked, spec.start_timeout);
  }
  // The alarm is not enough, since the node may have been blocking the supervisor's own thread.
  const std::optional<Duration> came_up = ward.came_up_at();
  if (came_up && *came_up <= entry.deadline) return finish(entry, {});
  const bool has_crashed = !came_up && ward.is_at_rest();
  if (!came_up && !has_crashed && !entry.is_late) return;
  finish(entry, NodeFault{.node = ward.node().name,
                          .kind = NodeFault::Kind::StartFailed,
                          .reason = has_crashed ? "it crashed as it started"
                                                : "it was still starting after " +
                                                      format_span(spec.start_timeout)});
}

void Wave::step_down(Entry& entry) {
  Ward& ward = *entry.ward;
  const Duration timeout = ward.node().spec.ack_timeout;
  if (ward.is_at_rest() && ward.came_to_rest_at() <= entry.deadline) return finish(entry, {});
  if (entry.stage == Stage::Free) {
    enter(entry, Stage::Asked, timeout);
    ward.ask_to_stop();
  } else if (entry.is_late || ward.is_at_rest()) {
    finish(entry, NodeFault{.node = ward.node().name,
                            .kind = NodeFault::Kind::ShutdownTimeout,
                            .reason = "it did not acknowledge within " + format_span(timeout)});
  }
}

void Wave::enter(Entry& entry, Stage stage, Duration timeout) {
  Scheduler& scheduler = core_.scheduler();
  entry.stage = stage;
  entry.is_due = entry.is_late = false;
  entry.alarm = std::make_unique<Job>(scheduler, core_.owner(), "a timeout", [this, &entry] {
    // What happens exactly at the limit has met it, however the tie is broken.
    if (!std::exchange(entry.is_due, true) && core_.scheduler().is_virtual())
      return entry.alarm->post_when_idle();
    entry.is_late = true;
    core_.note_change(entry.ward->node());
  });
  entry.deadline = scheduler.now() + timeout;
  entry.alarm->post_at(entry.deadline);
}

void Wave::finish(Entry& entry, const std::optional<NodeFault>& fault) {
  entry.stage = Stage::Done;
  entry.alarm.reset();
  --busy_;
  if (fault) {
    entry.ward->report(*fault);
    if (!fault_) fault_ = fault;
    if (way_ == Way::Up || (way_ == Way::Down && !entry.ward->is_at_rest())) return;
  }
  for (Entry* follower : entry.followers) {
    if (--follower->blockers == 0) free(*follower);
  }
}

}  // namespace rehearse::detail
