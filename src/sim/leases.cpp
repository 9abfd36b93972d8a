// How the nodes of a sim world learn of a crash or a partition: as on DDS, only when a lease ends.

#include <algorithm>

#include "rehearse/sim/internal/links.hpp"
#include "rehearse/sim/vendor.hpp"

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
  }
  const Duration renewed_at =
      last_renewal(scheduler.now(), vendor_.announcement_period, last_sent_at, process.id);
  scheduler.call_at(renewed_at + vendor_.participant_lease, [&graph, crashed] {
    for (Endpoint* endpoint : crashed) graph.forget(*endpoint);
  });
}

Duration Links::last_renewal(Duration crashed_at, Duration period, Duration last_sent_at,
                             uint32_t id) const {
  // The orderly schedule takes the worst case, in which that was just before the crash.
  const Duration age = seed_ == 0 ? Duration{} : Dice(mix(seed_, id)).span_below(period);
  return std::max(crashed_at - age, last_sent_at);
}

bool Links::has_discovered(const Endpoint& viewer, const Endpoint& peer) {
  // A node that was made after a crash has never heard from the process that crashed.
  if (peer.crashed_at && viewer.maker->id >= first_owner_after_crash_.at(peer.maker->id))
    return false;
  return have_met(viewer, peer) && std::ranges::none_of(injections_, [&](Injection& each) {
           return each.hides(viewer, peer);
         });
}

std::optional<Duration> Links::silent_since(const Endpoint& publisher,
                                            const Endpoint& subscription) {
  Duration since = forever;
  if (publisher.crashed_at) {
    const Duration period = scaled(publisher.qos.lease_duration, vendor_.liveliness_renewal);
    since = last_renewal(*publisher.crashed_at, period, publisher.last_sent_at, publisher.id);
  }
  for (Injection& injection : injections_)
    since = std::min(since, injection.separates_since(publisher, subscription).value_or(forever));
  return since < forever ? std::optional(since) : std::nullopt;
}

void Links::start_leases(Injection& partition) {
  Scheduler& scheduler = bus_.scheduler();
  bus_.graph().announce_change();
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
