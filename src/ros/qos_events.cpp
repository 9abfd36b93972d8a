// An event's count can be read only by taking the event, and rclcpp treats a failure to take one as
// an error. So the event is taken straight after the wait, and handed over when the node asks.

#include "rehearse/ros/internal/qos_events.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <span>

#include <rcl/error_handling.h>
#include <rcl/event.h>

#include "rehearse/bus/trial_qos.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/scenario/internal/run.hpp"

namespace rehearse::ros {
namespace {

struct QosEvent {
  Role role;
  std::string topic;
  Qos qos;
  /// How many incompatible peers the node has been told of.
  int32_t told = 0;
  /// What the node gets when it next takes the event.
  std::optional<rmw_qos_incompatible_event_status_t> pending = {};
  /// How an events executor learns of the event.
  rcl_event_callback_t callback = nullptr;
  const void* user_data = nullptr;
};

struct QosEvents {
  std::recursive_mutex mutex;
  std::map<const rcl_event_t*, QosEvent> by_handle;
};

/// It is never destroyed, since a static node may finish its events after the program's end.
QosEvents& qos_events() {
  static auto& events = *new QosEvents;
  return events;
}

/// Calls `work` with the events of hosted nodes. Outside a scenario it does nothing.
template <class Work>
void with_qos_events(const Work& work) {
  Run* run = Run::current();
  if (run == nullptr) return;
  // In sim one thread runs at a time, and this must add no point at which it can be paused.
  const Strand::Shield shield(Strand::current());
  std::unique_lock lock(qos_events().mutex, std::defer_lock);
  if (!run->is_sim()) lock.lock();
  work(qos_events().by_handle);
}

rcl_ret_t take_event_from_rcl(const rcl_event_t* event, void* info) {
  static const auto next = hidden(rcl_take_event, "rcl_take_event");
  return next(event, info);
}

void note_qos_event(const rcl_event_t* event, Role role, const char* topic,
                    const rmw_qos_profile_t* qos) {
  with_qos_events(
      [&](auto& events) { events.insert_or_assign(event, QosEvent{role, topic, from_rmw(*qos)}); });
}

/// Takes a ready event. Returns whether it has nothing new but trial endpoints.
bool is_only_about_trials(const rcl_event_t* event) {
  std::optional<QosEvent> known;
  with_qos_events([&](const auto& events) {
    if (const auto found = events.find(event); found != events.end()) known = found->second;
  });
  if (!known) return false;
  int trials = 0;
  {
    Run& run = *Run::current();
    const std::lock_guard lock(run.scheduler());
    trials = count_trial_conflicts(run.bus().graph(), known->role, known->topic, known->qos);
  }
  if (trials == 0) return false;
  rmw_qos_incompatible_event_status_t status{};
  if (take_event_from_rcl(event, &status) != RCL_RET_OK) {
    rcl_reset_error();
    return true;
  }
  status.total_count -= trials;
  status.total_count_change = status.total_count - known->told;
  if (status.total_count_change <= 0) return true;
  with_qos_events([&](auto& events) { events.at(event).pending = status; });
  return false;
}

/// Stands in for the callback of an events executor. `data` is the event.
void tell_unless_only_about_trials(const void* data, size_t /*count*/) {
  const auto tell = [event = static_cast<const rcl_event_t*>(data)] {
    with_qos_events([&](const auto& events) {
      const auto found = events.find(event);
      if (found != events.end() && found->second.callback && !is_only_about_trials(event))
        found->second.callback(found->second.user_data, 1);
    });
  };
  Run* run = Run::current();
  if (run == nullptr) return;
  // A thread of the middleware's must not wait for the world's lock.
  run->is_sim() ? tell() : run->scheduler().mailbox().put(tell);
}

}  // namespace

void hide_trial_qos_events(rcl_wait_set_t& wait_set) {
  for (const rcl_event_t*& event : std::span(wait_set.events, wait_set.size_of_events)) {
    if (event != nullptr && is_only_about_trials(event)) event = nullptr;
  }
}

}  // namespace rehearse::ros

extern "C" {

rcl_ret_t rcl_publisher_event_init(rcl_event_t* event, const rcl_publisher_t* publisher,
                                   const rcl_publisher_event_type_t event_type) {
  static const auto next = rehearse::hidden(rcl_publisher_event_init, "rcl_publisher_event_init");
  const rcl_ret_t result = next(event, publisher, event_type);
  if (result == RCL_RET_OK && event_type == RCL_PUBLISHER_OFFERED_INCOMPATIBLE_QOS) {
    rehearse::ros::note_qos_event(event, rehearse::Role::Publisher,
                                  rcl_publisher_get_topic_name(publisher),
                                  rcl_publisher_get_actual_qos(publisher));
  }
  return result;
}

rcl_ret_t rcl_subscription_event_init(rcl_event_t* event, const rcl_subscription_t* subscription,
                                      const rcl_subscription_event_type_t event_type) {
  static const auto next =
      rehearse::hidden(rcl_subscription_event_init, "rcl_subscription_event_init");
  const rcl_ret_t result = next(event, subscription, event_type);
  if (result == RCL_RET_OK && event_type == RCL_SUBSCRIPTION_REQUESTED_INCOMPATIBLE_QOS) {
    rehearse::ros::note_qos_event(event, rehearse::Role::Subscription,
                                  rcl_subscription_get_topic_name(subscription),
                                  rcl_subscription_get_actual_qos(subscription));
  }
  return result;
}

rcl_ret_t rcl_event_set_callback(const rcl_event_t* event, rcl_event_callback_t callback,
                                 const void* user_data) {
  static const auto next = rehearse::hidden(rcl_event_set_callback, "rcl_event_set_callback");
  bool is_filtered = false;
  rehearse::ros::with_qos_events([&](auto& events) {
    const auto found = events.find(event);
    if (found == events.end()) return;
    found->second.callback = callback;
    found->second.user_data = user_data;
    is_filtered = callback != nullptr;
  });
  return is_filtered ? next(event, rehearse::ros::tell_unless_only_about_trials, event)
                     : next(event, callback, user_data);
}

rcl_ret_t rcl_event_fini(rcl_event_t* event) {
  static const auto next = rehearse::hidden(rcl_event_fini, "rcl_event_fini");
  rehearse::ros::with_qos_events([&](auto& events) { events.erase(event); });
  return next(event);
}

rcl_ret_t rcl_take_event(const rcl_event_t* event, void* event_info) {
  std::optional<rcl_ret_t> result;
  rehearse::ros::with_qos_events([&](auto& events) {
    const auto found = events.find(event);
    if (found == events.end()) return;
    auto& status = *static_cast<rmw_qos_incompatible_event_status_t*>(event_info);
    if (const auto pending = std::exchange(found->second.pending, std::nullopt)) {
      status = *pending;
      result = RCL_RET_OK;
    } else {
      result = rehearse::ros::take_event_from_rcl(event, event_info);
    }
    if (result == RCL_RET_OK) found->second.told = status.total_count;
  });
  return result ? *result : rehearse::ros::take_event_from_rcl(event, event_info);
}

}  // extern "C"
