#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>

#include <rmw/event.h>

#include "rehearse/ros/rmw/internal/entities.hpp"

namespace rehearse::rmw {

/// One kind of QoS event of one endpoint.
struct Status : Waitable {
  bool check_ready() override { return changes > 0; }

  /// How often it has changed since it was last taken.
  size_t changes = 0;
  /// What the two counts are depends on the kind: a total, or those that are matched or alive, and
  /// those that are not.
  std::array<int32_t, 2> counts{};
  std::array<int32_t, 2> taken_counts{};
  rmw_qos_policy_kind_t policy = RMW_QOS_POLICY_INVALID;
};

/// The QoS events of a publisher or a subscription.
class Statuses {
 public:
  Statuses(Endpoint& endpoint, const Owner& owner);
  Statuses(const Statuses&) = delete;
  Statuses& operator=(const Statuses&) = delete;
  ~Statuses();

  /// Throws Refusal if the endpoint has no events of that type.
  void open(rmw_event_t* event, rmw_event_type_t type);

  /// A message was sent or received, so the deadline starts again.
  void note_message();
  /// A publisher has sent a message, which also shows that it is alive.
  void note_published();
  /// A publisher shows that without a message.
  void assert_liveliness();
  /// A subscription has had a sign of life from `publisher`.
  void hear_from(const Endpoint& publisher);
  void follow_graph();

  /// How many endpoints it is matched with. If a publisher learns that the middleware has nobody to
  /// send to, that is noted in its `found_no_peer`.
  size_t count_peers();

 private:
  [[nodiscard]] bool is_publisher() const { return endpoint_.role == Role::Publisher; }
  [[nodiscard]] const distribution::EventTypes& events() const {
    return is_publisher() ? distribution::publisher_events : distribution::subscription_events;
  }
  [[nodiscard]] Role peer_role() const {
    return is_publisher() ? Role::Subscription : Role::Publisher;
  }
  template <class Visit>
  void for_each_peer(const Visit& visit) const;
  /// Whether a subscription takes `publisher` for alive without waiting for a message.
  [[nodiscard]] bool is_alive_on_match(const Endpoint& publisher) const;
  /// When a subscription stops taking `publisher` for alive. Nothing if it has no opinion.
  [[nodiscard]] std::optional<Duration> alive_until(const Endpoint& publisher) const;
  void follow_liveliness();
  void renew_lease();
  void set(rmw_event_type_t type, std::array<int32_t, 2> counts);
  void count(rmw_event_type_t type);

  Endpoint& endpoint_;
  std::map<rmw_event_type_t, Status> statuses_;
  /// The ids of the endpoints that have been counted.
  std::set<uint32_t> met_;
  int32_t total_matched_ = 0;
  /// The publishers that a subscription has taken for alive, by id. If their liveliness is manual,
  /// the time is that of the last sign of life.
  std::map<uint32_t, Duration> heard_at_;
  bool listens_for_matches_ = false;
  std::unique_ptr<Job> deadline_;
  /// Runs when a publisher's own lease ends, or the next lease of a subscription's publishers.
  std::unique_ptr<Job> lease_;
};

}  // namespace rehearse::rmw
