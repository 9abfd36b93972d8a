// Guard conditions and wait sets.

#include <algorithm>
#include <span>

#include <rmw/event.h>

#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/rmw/internal/entities.hpp"

namespace rehearse::rmw {
namespace {

rmw_guard_condition_t* create_guard_condition(rmw_context_t* context) {
  return &(new Guard(&ours(context, "the context")))->handle;
}

void destroy_guard_condition(rmw_guard_condition_t* handle) {
  delete &behind<Guard>(handle, "the guard condition");
}

void trigger_guard_condition(const rmw_guard_condition_t* handle) {
  behind<Guard>(handle, "the guard condition").trigger();
}

struct WaitSet : Wait {
  rmw_wait_set_t handle{identifier, nullptr, this};
  bool has_ready = false;
  const Strand* first_user = nullptr;
  /// Several threads have used it, as those of a multi-threaded executor do. From Jazzy on, such an
  /// executor spins for as long as something is ready whose callback group is busy. Here it blocks
  /// instead, since it triggers a guard condition when the group is free again.
  bool is_shared = false;
  /// How many waits in a row have found work at once, without the backlog getting smaller.
  uint64_t busy_waits = 0;
  size_t least_backlog = 0;

  [[gnu::always_inline]] void add(void* data, void** slot) {
    auto* entity = static_cast<Waitable*>(data);
    if (entity == nullptr) return;
    entity->join(*this, entries.size());
    entries.emplace_back(entity, slot);
    has_ready = has_ready || (entity->is_ready() && !(is_shared && entity->is_passed_over()));
  }

  void add_all(void** slots, size_t count) {
    for (void*& slot : std::span(slots, count)) add(slot, &slot);
  }

  /// An executor that always finds work never blocks, so the scheduler would never see its loop.
  /// One that is only working through a burst has fewer and fewer messages waiting.
  void note_busy_wait(Strand& self) {
    // Finding the backlog is slow, and short runs of work are usual.
    constexpr uint64_t usual_busy_waits = 100;
    if (++busy_waits < usual_busy_waits) {
      least_backlog = SIZE_MAX;
      return;
    }
    std::string cause = "a guard condition or an intra-process subscription";
    size_t backlog = 0;
    for (const auto& [entity, slot] : entries) {
      if (const auto* inbox = dynamic_cast<const Inbox*>(entity);
          inbox != nullptr && inbox->size() > 0) {
        backlog += inbox->size();
        cause = inbox->name();
      }
    }
    if (backlog < least_backlog) {
      least_backlog = backlog;
      self.note_smaller_backlog();
    } else if (is_in_endless_wait && (backlog > 0 || !is_shared)) {
      self.note_own_work(cause);
    } else {
      // The caller has a loop of its own, which may be waiting for a deadline. Or an intra-process
      // subscription keeps triggering its guard condition while its callback group is busy.
      self.note_poll(cost_of_middleware);
    }
  }

  /// Clears the slots of those that are not ready. Returns false, and does nothing, if none is and
  /// it is not `is_final`.
  bool report(bool is_final) {
    const auto is_ready = [this](const auto& entry) {
      return entry.first != nullptr && entry.first->is_ready() &&
             !entry.first->is_behind_another(*this);
    };
    const bool has_any = std::ranges::any_of(entries, is_ready);
    if (!has_any && !is_final) return false;
    for (const auto& entry : entries) {
      if (is_ready(entry)) {
        entry.first->note_reported();
      } else {
        *entry.second = nullptr;
      }
    }
    return has_any;
  }
};

std::vector<WaitSet*>& spare_wait_sets() {
  static auto& spare = *new std::vector<WaitSet*>;
  return spare;
}

rmw_wait_set_t* create_wait_set(rmw_context_t* context, size_t /*most_conditions*/) {
  ours(context, "the context");
  if (spare_wait_sets().empty()) return &(new WaitSet)->handle;
  WaitSet* set = spare_wait_sets().back();
  spare_wait_sets().pop_back();
  set->first_user = nullptr;
  set->is_shared = false;
  return &set->handle;
}

void destroy_wait_set(rmw_wait_set_t* handle) {
  if (handle == nullptr) throw Refusal{distribution::null_argument_code, "the wait set is null"};
  spare_wait_sets().push_back(&behind<WaitSet>(handle, "the wait set"));
}

rmw_ret_t wait(rmw_subscriptions_t* subscriptions, rmw_guard_conditions_t* guards,
               rmw_services_t* services, rmw_clients_t* clients, rmw_events_t* events,
               rmw_wait_set_t* handle, const rmw_time_t* timeout) {
  auto& set = behind<WaitSet>(handle, "the wait set");
  Strand& self = *Strand::current();
  if (set.first_user == nullptr) set.first_user = &self;
  set.is_shared = set.is_shared || set.first_user != &self;
  ++set.call;
  set.entries.clear();
  set.has_ready = false;
  if (subscriptions != nullptr)
    set.add_all(subscriptions->subscribers, subscriptions->subscriber_count);
  if (guards != nullptr) set.add_all(guards->guard_conditions, guards->guard_condition_count);
  if (services != nullptr) set.add_all(services->services, services->service_count);
  if (clients != nullptr) set.add_all(clients->clients, clients->client_count);
  if (events != nullptr) {
    for (void*& slot : std::span(events->events, events->event_count)) {
      if (slot != nullptr) set.add(static_cast<rmw_event_t*>(slot)->data, &slot);
    }
  }

  const Duration patience = timeout != nullptr ? from_rmw(*timeout) : forever;
  const Override blocked(set.strand, &self);
  if (patience == Duration{}) {
    self.note_poll(cost_of_middleware);
  } else if (set.has_ready) {
    set.note_busy_wait(self);
  } else {
    set.busy_waits = 0;
    const Duration deadline = scheduler().now() + patience;
    while (self.block({.what = "work for an executor", .is_idle = true}, deadline)) {
      if (set.report(false)) return RMW_RET_OK;
    }
  }
  return set.report(true) ? RMW_RET_OK : RMW_RET_TIMEOUT;
}

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW(create_guard_condition, 1)
REHEARSE_RMW(destroy_guard_condition, 1)
REHEARSE_RMW(trigger_guard_condition, 1)
REHEARSE_RMW(create_wait_set, 2)
REHEARSE_RMW(destroy_wait_set, 1)
REHEARSE_RMW(wait, 7)
