#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <utility>

#include "rehearse/kernel/delayer.hpp"
#include "rehearse/sim/internal/injection.hpp"

namespace rehearse {

struct VendorModel;

/// What lies between the senders and the receivers of a sim world: the seed's latency, and the
/// scenario's faults. Each pair has a queue, so that only a fault can change their order.
class Links {
 public:
  /// When something was sent: the time, and the last event before it.
  struct Dispatch {
    Duration time;
    uint64_t seq;
  };
  /// A delivery has not come at once, or will never come.
  using OnDetour = std::function<void(const Link&, const Dispatch&, bool is_lost)>;

  /// `bus` need not have been made yet.
  Links(Bus& bus, uint64_t seed, OnDetour on_detour);

  /// Calls `deliver` with the message, now or later, unless the receiver has gone by then. What is
  /// delivered at once allocates nothing, so a witness leaves the run's heap as it is.
  template <class Deliver>
  void send(const Link& link, const AnyMessage& message, const Deliver& deliver) {
    Delayer* delayer = bus_.scheduler().delayer();
    if (!injections_.empty()) return send_through_faults(link, message, deliver);
    if (delayer == nullptr) return deliver(message);
    if (const Delay delay = ask(link); delay || queues_.contains(key_of(link)))
      return enqueue(link, {message}, delay, deliver);
    delayer->note(happening_of(link));
    deliver(message);
  }

  /// Takes in a new endpoint. If a fault hides it, `on_discovery` is called when that ends.
  void admit(const Endpoint& endpoint, std::function<void()> on_discovery = {});

  [[nodiscard]] bool has_any_from(const Endpoint& sender) const;

  /// The reference lives as long as this. Throws as Injection does.
  Injection& inject(std::string pattern, LinkFault fault, const LinkOptions& options);
  [[nodiscard]] const std::list<Injection>& injections() const { return injections_; }
  void heal(Injection& injection);

  // These are Transport's. They are defined in leases.cpp.
  void note_crash(const Owner& maker);
  bool has_discovered(const Endpoint& viewer, const Endpoint& peer);
  std::optional<Duration> silent_since(const Endpoint& publisher, const Endpoint& subscription);

  using PairTest = std::function<bool(const Endpoint&, const Endpoint&)>;
  /// `callback` is called when a partition's sides find one another, with a test of which pairs
  /// did.
  void on_rediscovery(std::function<void(const PairTest&)> callback) {
    on_rediscovery_ = std::move(callback);
  }

 private:
  using Deliver = std::function<void(const AnyMessage&)>;
  using Key = std::pair<uint32_t, uint32_t>;

  struct Parcel {
    Link link;
    Passage passage;
    Deliver deliver;
    Dispatch sent;
    bool is_under_way = false;
    bool has_waited = false;
  };

  struct Queue {
    std::deque<std::shared_ptr<Parcel>> parcels;
    /// It goes after the next.
    std::shared_ptr<Parcel> swapped;
  };

  static Key key_of(const Link& link) { return {link.from.id, link.to.id}; }
  static Happening happening_of(const Link& link);
  [[nodiscard]] Dispatch dispatch() const {
    return {bus_.scheduler().now(), bus_.log().last_seq()};
  }
  Delay ask(const Link& link);
  void send_through_faults(const Link& link, const AnyMessage& message, Deliver deliver);
  void enqueue(const Link& link, Passage passage, const Delay& delay, Deliver deliver);
  void unswap(Key key);
  /// Delivers what has arrived, up to the first parcel that has not.
  void flush(Key key);
  void flush_all();
  void begin(Injection& injection);

  /// Sets the timer at which a partition that begins now ends the participants' leases.
  void start_leases(Injection& partition);
  /// Lets the sides of a partition that has just healed find one another again.
  void rediscover(Injection& partition);
  /// When something that crashed at `crashed_at` last renewed a lease. It did so every `period`,
  /// and with each message. `id` tells it from others.
  [[nodiscard]] Duration last_renewal(Duration crashed_at, Duration period, Duration last_sent_at,
                                      uint32_t id) const;

  Bus& bus_;
  uint64_t seed_;
  const VendorModel& vendor_;
  OnDetour on_detour_;
  std::function<void(const PairTest&)> on_rediscovery_;
  std::list<Injection> injections_;
  /// By the id of each owner that has crashed: the lowest id that an owner made later can have.
  std::map<uint32_t, uint32_t> first_owner_after_crash_;
  /// Only those that hold something.
  std::map<Key, Queue> queues_;
};

/// The sim world's transport, over `links`, which must outlive it.
std::unique_ptr<Transport> make_linked_transport(Scheduler& scheduler, Links& links);

}  // namespace rehearse
