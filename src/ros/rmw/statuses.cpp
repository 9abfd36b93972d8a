#include "rehearse/ros/rmw/internal/statuses.hpp"

#include <algorithm>

#include <rmw/events_statuses/events_statuses.h>

namespace rehearse::rmw {
namespace {

rmw_qos_policy_kind_t kind_of(const QosConflict& conflict) {
  if (conflict.policy == "reliability") return RMW_QOS_POLICY_RELIABILITY;
  if (conflict.policy == "durability") return RMW_QOS_POLICY_DURABILITY;
  return conflict.policy == "deadline" ? RMW_QOS_POLICY_DEADLINE : RMW_QOS_POLICY_LIVELINESS;
}

Status& status_behind(const rmw_event_t* event) { return behind<Status>(event, "the event"); }

template <class Info>
void write_total(const Status& status, void* destination) {
  auto& info = *static_cast<Info*>(destination);
  info.total_count = status.counts[0];
  info.total_count_change = status.counts[0] - status.taken_counts[0];
  if constexpr (requires { info.last_policy_kind; }) info.last_policy_kind = status.policy;
  if constexpr (requires { info.current_count; }) {
    info.current_count = status.counts[1];
    info.current_count_change = status.counts[1] - status.taken_counts[1];
  }
}

/// For the kinds of event that Humble does not have.
void write_newer_status(rmw_event_type_t type, const Status& status, void* destination) {
  const bool is_match = type == distribution::publisher_events.matched ||
                        type == distribution::subscription_events.matched;
  if (is_match) return write_total<distribution::MatchedStatus>(status, destination);
  write_total<distribution::IncompatibleTypeStatus>(status, destination);
}

void take_event(const rmw_event_t* event, void* info, bool* is_taken) {
  Status& status = status_behind(event);
  require(info != nullptr, "the event's info is null");
  given(is_taken, "taken") = true;
  const auto [first, second] = status.counts;
  const auto [old_first, old_second] = status.taken_counts;
  switch (event->event_type) {
    case RMW_EVENT_LIVELINESS_CHANGED:
      *static_cast<rmw_liveliness_changed_status_t*>(info) = {first, second, first - old_first,
                                                              second - old_second};
      break;
    case RMW_EVENT_REQUESTED_QOS_INCOMPATIBLE:
    case RMW_EVENT_OFFERED_QOS_INCOMPATIBLE:
      write_total<rmw_qos_incompatible_event_status_t>(status, info);
      break;
    case RMW_EVENT_REQUESTED_DEADLINE_MISSED:
      write_total<rmw_requested_deadline_missed_status_t>(status, info);
      break;
    case RMW_EVENT_OFFERED_DEADLINE_MISSED:
      write_total<rmw_offered_deadline_missed_status_t>(status, info);
      break;
    case RMW_EVENT_LIVELINESS_LOST: write_total<rmw_liveliness_lost_status_t>(status, info); break;
    case RMW_EVENT_MESSAGE_LOST: write_total<rmw_message_lost_status_t>(status, info); break;
    default: write_newer_status(event->event_type, status, info);
  }
  status.taken_counts = status.counts;
  status.changes = 0;
  status.note_taken();
}

void event_set_callback(rmw_event_t* event, rmw_event_callback_t callback, const void* data) {
  Status& status = status_behind(event);
  status.set_callback(callback, data, status.changes);
}

}  // namespace

Statuses::Statuses(Endpoint& endpoint, const Owner& owner) : endpoint_(endpoint) {
  world().statuses.push_back(this);
  if (endpoint.qos.deadline < forever) {
    deadline_ = std::make_unique<Job>(scheduler(), owner, endpoint.name, [this] {
      count(events().deadline_missed);
      deadline_->post_at(scheduler().now() + endpoint_.qos.deadline);
    });
  }
  if (is_publisher() && endpoint.qos.liveliness == Liveliness::ManualByTopic &&
      endpoint.qos.lease_duration < forever) {
    lease_ = std::make_unique<Job>(scheduler(), owner, endpoint.name,
                                   [this] { count(RMW_EVENT_LIVELINESS_LOST); });
    if (world().vendor.starts_alive) renew_lease();
  }
}

Statuses::~Statuses() { std::erase(world().statuses, this); }

void Statuses::open(rmw_event_t* event, rmw_event_type_t type) {
  if (!events().has(type)) {
    throw Refusal{RMW_RET_UNSUPPORTED, "the endpoint has no events of that type"};
  }
  given(event, "the event") = {identifier, static_cast<Waitable*>(&statuses_[type]), type};
  listens_for_matches_ = listens_for_matches_ || type == events().matched;
}

// A message that comes exactly at a limit has met it, hence the extra nanosecond.

void Statuses::note_message() {
  if (deadline_) {
    deadline_->cancel();
    deadline_->post_at(scheduler().now() + endpoint_.qos.deadline + Duration(1));
  }
}

template <class Visit>
void Statuses::for_each_peer(const Visit& visit) const {
  for_each_known(endpoint_, peer_role(), endpoint_.name, [&](const Endpoint& peer) {
    const Endpoint& publisher = is_publisher() ? endpoint_ : peer;
    const Endpoint& subscription = is_publisher() ? peer : endpoint_;
    if (world().vendor.matches_ignored_publishers || !is_ignored_as_local(publisher, subscription))
      visit(publisher, subscription);
  });
}

void Statuses::note_published() {
  // With intra-process communication and no subscriber, rclcpp would not have given it to the
  // middleware.
  bool reaches_middleware = endpoint_.intra_process == nullptr;
  if (!reaches_middleware) {
    for_each_peer([&](const Endpoint& publisher, const Endpoint& subscription) {
      reaches_middleware = reaches_middleware || connects(publisher, subscription);
    });
  }
  if (!reaches_middleware) return;
  note_message();
  renew_lease();
}

void Statuses::renew_lease() {
  if (!lease_) return;
  lease_->cancel();
  lease_->post_at(scheduler().now() + endpoint_.qos.lease_duration + Duration(1));
}

void Statuses::assert_liveliness() {
  renew_lease();
  for (Statuses* other : world().statuses) {
    const Endpoint& peer = other->endpoint_;
    if (!other->is_publisher() && peer.name == endpoint_.name && connects(endpoint_, peer) &&
        !world().bus.transport().silent_since(endpoint_, peer)) {
      other->hear_from(endpoint_);
    }
  }
}

void Statuses::hear_from(const Endpoint& publisher) {
  if (publisher.qos.liveliness != Liveliness::ManualByTopic) return;
  heard_at_[publisher.id] = scheduler().now();
  follow_liveliness();
}

bool Statuses::is_alive_on_match(const Endpoint& publisher) const {
  return world().vendor.starts_alive ||
         (publisher.qos.liveliness == Liveliness::Automatic &&
          !world().bus.transport().silent_since(publisher, endpoint_));
}

std::optional<Duration> Statuses::alive_until(const Endpoint& publisher) const {
  const bool uses_own_lease = world().vendor.uses_subscriptions_lease;
  const Duration lease = (uses_own_lease ? endpoint_ : publisher).qos.lease_duration;
  if (lease >= forever) return uses_own_lease ? std::nullopt : std::optional(forever);
  const auto heard = heard_at_.find(publisher.id);
  if (heard == heard_at_.end()) return std::nullopt;
  if (publisher.qos.liveliness == Liveliness::Automatic)
    return world().bus.transport().silent_since(publisher, endpoint_).value_or(forever) + lease;
  return heard->second + lease + Duration(1);
}

void Statuses::follow_liveliness() {
  std::array<int32_t, 2> alive_and_not{};
  Duration next_change = forever;
  for_each_peer([&](const Endpoint& publisher, const Endpoint& subscription) {
    const std::optional<Duration> end =
        connects(publisher, subscription) ? alive_until(publisher) : std::nullopt;
    if (!end) return;
    const bool is_alive = scheduler().now() < *end;
    ++alive_and_not[is_alive ? 0 : 1];
    if (is_alive) next_change = std::min(next_change, *end);
  });
  set(RMW_EVENT_LIVELINESS_CHANGED, alive_and_not);
  if (lease_) lease_->cancel();
  if (next_change >= forever) return;
  if (!lease_)
    lease_ = std::make_unique<Job>(scheduler(), *endpoint_.maker, endpoint_.name,
                                   [this] { follow_liveliness(); });
  lease_->post_at(next_change);
}

void Statuses::follow_graph() {
  int32_t matched = 0;
  for_each_peer([&](const Endpoint& publisher, const Endpoint& subscription) {
    const bool is_new = met_.insert(is_publisher() ? subscription.id : publisher.id).second;
    if (connects(publisher, subscription)) {
      total_matched_ += is_new ? 1 : 0;
      ++matched;
      if (!is_publisher() && is_alive_on_match(publisher))
        heard_at_.emplace(publisher.id, scheduler().now());
    } else if (is_new && publisher.type == subscription.type) {
      statuses_[events().incompatible_qos].policy =
          kind_of(*find_conflict(publisher.qos, subscription.qos));
      count(events().incompatible_qos);
    } else if (is_new) {
      count(events().incompatible_type);
    }
  });
  // A node that listens for matches may publish only while it has one.
  if (is_publisher() && listens_for_matches_) count_peers();
  if (!is_publisher()) follow_liveliness();
  set(events().matched, {total_matched_, matched});
}

size_t Statuses::count_peers() {
  size_t count = 0;
  bool has_outside_peer = false;
  for_each_peer([&](const Endpoint& publisher, const Endpoint& subscription) {
    if (!connects(publisher, subscription)) return;
    ++count;
    has_outside_peer = has_outside_peer || !is_intra_process(publisher, subscription);
  });
  if (is_publisher() && !has_outside_peer) endpoint_.found_no_peer = world().bus.log().seq_of_now();
  return count;
}

void Statuses::set(rmw_event_type_t type, std::array<int32_t, 2> counts) {
  if (type == RMW_EVENT_INVALID) return;
  Status& status = statuses_[type];
  if (std::exchange(status.counts, counts) == counts) return;
  ++status.changes;
  status.notify();
}

void Statuses::count(rmw_event_type_t type) { set(type, {statuses_[type].counts[0] + 1, 0}); }

}  // namespace rehearse::rmw

REHEARSE_RMW(take_event, 3)
REHEARSE_RMW(event_set_callback, 3)
