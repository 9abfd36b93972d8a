#include "rehearse/sim/internal/links.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/sim/vendor.hpp"

namespace rehearse {

Links::Links(Bus& bus, uint64_t seed, OnDetour on_detour)
    : bus_(bus),
      seed_(seed),
      vendor_(vendor_from_environment()),
      on_detour_(std::move(on_detour)) {}

void Links::admit(const Endpoint& endpoint, std::function<void()> on_discovery) {
  Duration span{};
  for (Injection& injection : injections_) span = std::max(span, injection.hide(endpoint));
  if (span == Duration{}) return;
  Endpoint& hidden = bus_.graph().endpoints()[endpoint.id];
  hidden.is_discovered = false;
  if (span >= forever) return;
  bus_.scheduler().call_at(bus_.scheduler().now() + span,
                           [this, &hidden, on_discovery = std::move(on_discovery)] {
                             hidden.is_discovered = true;
                             if (hidden.is_alive && on_discovery) on_discovery();
                             bus_.graph().announce_change();
                           });
}

bool Links::has_any_from(const Endpoint& sender) const {
  const auto found = queues_.lower_bound({sender.id, 0});
  return found != queues_.end() && found->first.first == sender.id;
}

Injection& Links::inject(std::string pattern, LinkFault fault, const LinkOptions& options) {
  Injection& injection = injections_.emplace_back(bus_, std::move(pattern), std::move(fault),
                                                  options, mix(seed_, injections_.size()));
  Scheduler& scheduler = bus_.scheduler();
  const Duration start = scheduler.now() + Duration(options.after);
  if (start == scheduler.now()) {
    begin(injection);
  } else if (start < forever) {
    scheduler.call_at(start, [this, &injection] { begin(injection); });
  }
  if (const Duration end = std::min(start, forever) + Duration(options.lasting); end < forever)
    scheduler.call_at(end, [this, &injection] { heal(injection); });
  return injection;
}

void Links::begin(Injection& injection) {
  injection.begin();
  if (injection.is_active() && injection.fault().kind == LinkFault::Kind::Partition)
    start_leases(injection);
}

void Links::heal(Injection& injection) {
  const bool was_partition =
      injection.is_active() && injection.fault().kind == LinkFault::Kind::Partition;
  injection.end();
  flush_all();
  if (was_partition) rediscover(injection);
}

void Links::flush_all() {
  std::vector<Key> keys;
  keys.reserve(queues_.size());
  for (const auto& [key, queue] : queues_) keys.push_back(key);
  for (const Key& key : keys) flush(key);
}

Happening Links::happening_of(const Link& link) {
  using Kind = Happening::Kind;
  if (link.kind == EventKind::Message) return {Kind::Message, link.to.maker, link.to.name};
  return {link.kind == EventKind::Request ? Kind::Request : Kind::Response, link.to.maker,
          link.to.name};
}

Delay Links::ask(const Link& link) {
  Delayer* delayer = bus_.scheduler().delayer();
  if (delayer == nullptr) return {};
  return delayer->ask_about_delivery(
      mix(mix(mix(link.from.maker->id, link.to.maker->id), link.to.name),
          static_cast<uint64_t>(link.kind)));
}

void Links::send_through_faults(const Link& link, const AnyMessage& message, Deliver deliver) {
  const auto queue = queues_.find(key_of(link));
  Passage passage{.message = message, .may_swap = queue == queues_.end() || !queue->second.swapped};
  for (Injection& injection : injections_) {
    try {
      injection.apply(link, passage);
    } catch (...) {
      // The sender is not to blame, and must not get the chance to catch it.
      return bus_.scheduler().fail(fmt::format("the {} on {} {}", to_text(injection.fault()),
                                               quote(link.to.name), describe_current_exception()));
    }
  }
  if (passage.is_lost) return on_detour_(link, dispatch(), true);
  const Delay delay = passage.delay > Duration{} ? Delay{} : ask(link);
  enqueue(link, std::move(passage), delay, std::move(deliver));
}

void Links::enqueue(const Link& link, Passage passage, const Delay& delay, Deliver deliver) {
  Scheduler& scheduler = bus_.scheduler();
  const Key key = key_of(link);
  const auto parcel =
      std::make_shared<Parcel>(Parcel{link, std::move(passage), std::move(deliver), dispatch()});
  const auto arrive = [this, key, parcel] {
    parcel->is_under_way = false;
    flush(key);
  };
  const Duration span = parcel->passage.delay;
  parcel->is_under_way = delay || span > Duration{};
  if (delay) scheduler.delayer()->hold(happening_of(link), delay, arrive);
  if (span > Duration{} && span < forever) scheduler.call_at(scheduler.now() + span, arrive);

  Queue& queue = queues_[key];
  if (const std::optional<Duration> within = parcel->passage.swap_within) {
    queue.swapped = parcel;
    parcel->has_waited = true;
    if (*within >= forever) return;
    return scheduler.call_at(scheduler.now() + *within, [this, key, parcel] {
      const auto found = queues_.find(key);
      if (found != queues_.end() && found->second.swapped == parcel) unswap(key);
    });
  }
  queue.parcels.push_back(parcel);
  // A sender can send again only what its history still has.
  if (queue.parcels.size() > link.from.qos.depth && queue.parcels.front()->passage.is_cut) {
    on_detour_(link, queue.parcels.front()->sent, true);
    queue.parcels.pop_front();
  }
  unswap(key);
  parcel->has_waited = true;
}

void Links::unswap(Key key) {
  Queue& queue = queues_.at(key);
  if (queue.swapped) queue.parcels.push_back(std::exchange(queue.swapped, nullptr));
  flush(key);
}

void Links::flush(Key key) {
  for (auto queue = queues_.find(key); queue != queues_.end(); queue = queues_.find(key)) {
    auto& parcels = queue->second.parcels;
    if (parcels.empty()) {
      if (!queue->second.swapped) queues_.erase(queue);
      return;
    }
    const std::shared_ptr<Parcel> parcel = parcels.front();
    const Link& link = parcel->link;
    // Only a sender that is still there, and still matched, sends again.
    if (parcel->passage.is_cut && !(link.from.is_alive && has_discovered(link.from, link.to))) {
      on_detour_(link, parcel->sent, true);
      parcels.pop_front();
      continue;
    }
    const auto separates = [&](const Injection& each) {
      return each.separates(link.from, link.to);
    };
    if (parcel->is_under_way ||
        (parcel->passage.is_cut && std::ranges::any_of(injections_, separates)))
      return;

    // Telling the delayer may deliver others, and those of this queue must wait their turn.
    parcel->is_under_way = true;
    if (Delayer* delayer = bus_.scheduler().delayer(); delayer != nullptr && link.to.is_alive)
      delayer->note(happening_of(link));
    parcels.pop_front();
    if (!link.to.is_alive) continue;
    if (parcel->has_waited) on_detour_(link, parcel->sent, false);
    for (size_t i = 0; i < parcel->passage.copies; ++i) parcel->deliver(parcel->passage.message);
  }
}

}  // namespace rehearse
