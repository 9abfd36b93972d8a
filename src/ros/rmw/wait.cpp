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

struct WaitSet {
  /// Where the caller's arrays hold each entity, and the entity. A destroyed one is null.
  std::vector<std::pair<void**, void*>> entries;
  rmw_wait_set_t handle{identifier, nullptr, this};

  static Waitable* entity(const std::pair<void**, void*>& entry) {
    return static_cast<Waitable*>(entry.second);
  }

  void add(void** slots, size_t count) {
    for (void*& slot : std::span(slots, count)) entries.emplace_back(&slot, slot);
  }

  bool is_any_ready() {
    return std::ranges::any_of(entries, [](const auto& entry) {
      return entity(entry) != nullptr && entity(entry)->is_ready();
    });
  }

  void block(Strand& self, Duration deadline) {
    for (auto& entry : entries) {
      if (entity(entry) != nullptr) entity(entry)->add_waiter(self, &entry.second);
    }
    while (self.block({.what = "work for an executor", .is_idle = true}, deadline) &&
           !is_any_ready())
      continue;
    for (auto& entry : entries) {
      if (entity(entry) != nullptr) entity(entry)->remove_waiter(&entry.second);
    }
  }

  /// Clears the slots of those that are not ready. Returns whether any is.
  bool report() {
    bool has_any = false;
    for (const auto& entry : entries) {
      if (entity(entry) != nullptr && entity(entry)->is_ready()) {
        entity(entry)->note_reported();
        has_any = true;
      } else {
        *entry.first = nullptr;
      }
    }
    return has_any;
  }
};

rmw_wait_set_t* create_wait_set(rmw_context_t* context, size_t /*most_conditions*/) {
  ours(context, "the context");
  return &(new WaitSet)->handle;
}

void destroy_wait_set(rmw_wait_set_t* handle) {
  if (handle == nullptr) throw Refusal{RMW_RET_ERROR, "the wait set is null"};
  delete &behind<WaitSet>(handle, "the wait set");
}

rmw_ret_t wait(rmw_subscriptions_t* subscriptions, rmw_guard_conditions_t* guards,
               rmw_services_t* services, rmw_clients_t* clients, rmw_events_t* events,
               rmw_wait_set_t* handle, const rmw_time_t* timeout) {
  auto& set = behind<WaitSet>(handle, "the wait set");
  set.entries.clear();
  if (subscriptions != nullptr)
    set.add(subscriptions->subscribers, subscriptions->subscriber_count);
  if (guards != nullptr) set.add(guards->guard_conditions, guards->guard_condition_count);
  if (services != nullptr) set.add(services->services, services->service_count);
  if (clients != nullptr) set.add(clients->clients, clients->client_count);
  if (events != nullptr) {
    for (void*& slot : std::span(events->events, events->event_count)) {
      set.entries.emplace_back(&slot,
                               slot != nullptr ? static_cast<rmw_event_t*>(slot)->data : nullptr);
    }
  }

  Strand& self = *Strand::current();
  const Duration patience = timeout != nullptr ? from_rmw(*timeout) : forever;
  if (patience == Duration{}) {
    self.note_poll();
  } else if (!set.is_any_ready()) {
    set.block(self, scheduler().now() + patience);
  }
  return set.report() ? RMW_RET_OK : RMW_RET_TIMEOUT;
}

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW(create_guard_condition, 1)
REHEARSE_RMW(destroy_guard_condition, 1)
REHEARSE_RMW(trigger_guard_condition, 1)
REHEARSE_RMW(create_wait_set, 2)
REHEARSE_RMW(destroy_wait_set, 1)
REHEARSE_RMW(wait, 7)
