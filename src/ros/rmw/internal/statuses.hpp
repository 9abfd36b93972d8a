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
  /// A publisher has shown that it is alive.
  void assert_liveliness();
  void follow_graph();

  /// How many endpoints it is matched with. If a publisher learns that the middleware has nobody to
  /// send to, that is noted in its `found_no_peer`.
  size_t count_peers();

 private:
  [[nodiscard]] bool is_publisher() const { return endpoint_.role == Role::Publisher; }
  [[nodiscard]] Role peer_role() const {
    return is_publisher() ? Role::Subscription : Role::Publisher;
  }
  void set(rmw_event_type_t type, std::array<int32_t, 2> counts);
  void count(rmw_event_type_t type);

  Endpoint& endpoint_;
  std::map<rmw_event_type_t, Status> statuses_;
  /// The ids of the endpoints that have been counted.
  std::set<uint32_t> met_;
  int32_t total_matched_ = 0;
#ifdef REHEARSE_RMW_JAZZY
  bool listens_for_matches_ = false;
#endif
  std::unique_ptr<Job> deadline_;
  std::unique_ptr<Job> lease_;
};

}  // namespace rehearse::rmw
