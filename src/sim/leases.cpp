// How the nodes of a sim world learn of a crash or a partition: as on DDS, only when a lease ends.

#include <algorithm>
#include <set>

#include "rehearse/sim/internal/links.hpp"

namespace rehearse {

void Links::note_crash(const Owner& maker) {
  Scheduler& scheduler = bus_.scheduler();
  RosGraph& graph = bus_.graph();
  const Owner& process = maker.process != nullptr ? *maker.process : maker;
  std::vector<Endpoint*> crashed;
  Duration last_sent_at{};
  uint32_t& first_new_owner = first_owner_after_crash_[maker.id];
  for (Endpoint& endpoint : graph.endpoints()) {
    first_new_owner = std::max(first_new_owner, endpoint.maker->id + 1);
    if (endpoint.maker != &maker || !endpoint.is_alive) continue;
    graph.remove_crashed(endpoint, scheduler.now());
    crashed.push_back(&endpoint);
    last_sent_at = std::max(last_sent_at, endpoint.last_sent_at);

    const Duration lease = endpoint.qos.lease_duration;
    if (endpoint.role != Role::Publisher || lease >= forever) continue;
    const Duration renewal = scaled(lease, vendor_.liveliness_renewal);
    scheduler.call_at(end_of_lease(lease, renewal, endpoint.last_sent_at, endpoint.id),
                      [&graph, &endpoint] {
                        endpoint.is_lively = false;
                        graph.announce_change();
                      });
  }
  scheduler.call_at(end_of_lease(vendor_.participant_lease, vendor_.announcement_period,
                                 last_sent_at, process.id),
                    [&graph, crashed] {
                      for (Endpoint* endpoint : crashed) graph.forget(*endpoint);
                    });
}

Duration Links::end_of_lease(Duration lease, Duration renewal, Duration last_sent_at,
                             uint32_t holder) const {
  // The orderly schedule takes the worst case, in which it was renewed just before the crash.
  const Duration age = seed_ == 0 ? Duration{} : Dice(mix(seed_, holder)).span_below(renewal);
  return std::max(bus_.scheduler().now() - age, last_sent_at) + lease;
}

bool Links::has_discovered(const Endpoint& viewer, const Endpoint& peer) {
  // A node that was made after a crash has never heard from the process that crashed.
  if (peer.crashed_at && viewer.maker->id >= first_owner_after_crash_.at(peer.maker->id))
    return false;
  return have_met(viewer, peer) && std::ranges::none_of(injections_, [&](Injection& each) {
           return each.hides(viewer, peer);
         });
}

bool Links::is_lively(const Endpoint& publisher, const Endpoint& subscription) {
  return publisher.is_lively && std::ranges::none_of(injections_, [&](Injection& each) {
           return each.outlasts(publisher.qos.lease_duration, publisher, subscription);
         });
}

void Links::start_leases(Injection& partition) {
  Scheduler& scheduler = bus_.scheduler();
  std::set<Duration> leases;
  for (const Endpoint& endpoint : bus_.graph().endpoints()) {
    if (endpoint.qos.lease_duration < vendor_.participant_lease)
      leases.insert(endpoint.qos.lease_duration);
  }
  for (const Duration lease : leases) {
    scheduler.call_at(scheduler.now() + lease, [this] { bus_.graph().announce_change(); });
  }
  scheduler.call_at(scheduler.now() + vendor_.participant_lease, [this, &partition] {
    if (!partition.is_active()) return;
    partition.end_participant_leases();
    flush_all();
    bus_.graph().announce_change();
  });
}

void Links::rediscover(Injection& partition) {
  const auto meet_again = [this, &partition] {
    on_rediscovery_(partition.reveal());
    bus_.graph().announce_change();
  };
  if (!partition.has_ended_leases()) return meet_again();
  bus_.scheduler().call_at(bus_.scheduler().now() + vendor_.announcement_period, meet_again);
}

}  // namespace rehearse
