// No one subscription hears every kind of publisher at its best, so a tap opens one for each kind
// that it finds, and drops the copies.

#include <algorithm>

#include "rehearse/live/rcl/internal/endpoints.hpp"

namespace rehearse::rcl {
namespace {

class Tap : public Resource {
 public:
  Tap(Session& session, const Endpoint& endpoint, const MessageType& type, Transport::Sink sink)
      : session_(session),
        endpoint_(endpoint),
        type_(type),
        sink_(std::move(sink)),
        stranger_(session.graph.add({.role = Role::Publisher,
                                     .name = "",
                                     .type = endpoint.type,
                                     .qos = endpoint.qos,
                                     .owner = "another process",
                                     .is_local = false})),
        patience_(session.link.scheduler(), session.link.scheduler().root_owner(), endpoint.name,
                  [this] {
                    for (auto& [gid, sender] : senders_) release(sender, INT64_MAX);
                  }) {
    session.graph.remove(stranger_);
    if (!endpoint.hears_all) {
      open(endpoint.qos);
      return;
    }
    for (const Endpoint* publisher : session.graph.find(Role::Publisher, endpoint.name))
      meet_(*publisher);
    // The commonest kind must be heard from its first message, before the graph tells of it. Beside
    // a best-effort publisher it would only draw a warning about QoS from that node.
    if (receivers_.empty() || receivers_.begin()->first.first == Reliability::Reliable) open({});
    session.mirror.hooks().insert(&meet_);
  }

  ~Tap() override { session_.mirror.hooks().erase(&meet_); }

 private:
  using Kind = std::pair<Reliability, Durability>;

  struct Sender {
    /// The times of the oldest and the newest message that were let through.
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    /// The highest sequence number that was let through.
    uint64_t sequence = 0;
    /// The best subscription that has heard it.
    Kind kind = {};
    /// New messages that wait for the latched ones, which are older.
    std::vector<Sample> held = {};
  };

  void open(const Qos& qos) {
    const Kind kind(qos.reliability, qos.durability);
    std::unique_ptr<Resource>& receiver = receivers_[kind];
    if (receiver) return;
    if (endpoint_.hears_all) session_.graph.endpoints()[endpoint_.id].trial_qos.push_back(qos);
    receiver = open_receiver(session_, endpoint_, type_, qos,
                             [this, kind](Sample sample) { receive(kind, std::move(sample)); });
  }

  void receive(Kind kind, Sample sample) {
    const Endpoint* publisher = session_.mirror.find_publisher(sample.sender);
    sample.arrival.source = publisher != nullptr ? publisher : &stranger_;
    const auto [entry, is_new] = senders_.try_emplace(sample.sender);
    Sender& sender = entry->second;

    if (kind.second == Durability::TransientLocal) {
      release(sender, sample.sent);
    } else if (!sender.held.empty() || (is_new && endpoint_.hears_all && is_latched(publisher))) {
      if (is_new) patience_.post_at(session_.link.scheduler().now() + std::chrono::seconds(1));
      sender.held.push_back(std::move(sample));
      return;
    }
    // A best-effort subscription that ran ahead of a reliable one would make it skip what it had
    // lost.
    if (kind.first < sender.kind.first) return;
    const bool is_copy =
        receivers_.size() > 1 && sample.sent >= sender.first && sample.sent <= sender.last;
    sender.kind = std::max(sender.kind, kind);
    if (!is_copy) pass(sender, sample);
  }

  /// Whether `publisher` is latched or, if it is not known, every one is.
  [[nodiscard]] bool is_latched(const Endpoint* publisher) const {
    if (publisher != nullptr) return publisher->qos.is_latched();
    const auto& all = session_.graph.find(Role::Publisher, endpoint_.name);
    return !std::ranges::all_of(all, &Endpoint::is_local) &&
           std::ranges::all_of(
               all, [](const Endpoint* each) { return each->is_local || each->qos.is_latched(); });
  }

  /// Lets through the held messages that were sent up to `time`.
  void release(Sender& sender, int64_t time) {
    std::erase_if(sender.held, [&](const Sample& sample) {
      if (sample.sent <= time && sample.sent > sender.last) pass(sender, sample);
      return sample.sent <= time;
    });
  }

  void pass(Sender& sender, const Sample& sample) {
    // Latched history that comes late is older than all before it, and must not cover itself.
    if (sample.sent > sender.last) {
      sender.first = std::min(sender.first, sample.sent);
      sender.last = sample.sent;
    }
    Arrival arrival = sample.arrival;
    arrival.publish_time = Duration(sample.sent);
    if (sample.sequence > sender.sequence) {
      if (sender.sequence > 0) arrival.missed = sample.sequence - sender.sequence - 1;
      sender.sequence = sample.sequence;
    }
    sink_(arrival);
  }

  Session& session_;
  const Endpoint& endpoint_;
  const MessageType& type_;
  Transport::Sink sink_;
  /// Stands for a publisher that the graph does not have yet, or whose messages have another GID
  /// than it has there, as on Humble's Cyclone DDS. It is dead from the start, so nothing counts
  /// it.
  Endpoint& stranger_;
  /// A publisher may end before it has sent its history.
  Job patience_;
  std::function<void(const Endpoint&)> meet_ = [this](const Endpoint& other) {
    if (other.is_local || other.role != Role::Publisher || other.name != endpoint_.name) return;
    open({.reliability = other.qos.reliability, .durability = other.qos.durability});
  };
  std::map<Gid, Sender> senders_;
  std::map<Kind, std::unique_ptr<Resource>> receivers_;
};

}  // namespace

std::unique_ptr<Resource> open_tap(Session& session, const Endpoint& endpoint,
                                   const MessageType& type, Transport::Sink sink) {
  return std::make_unique<Tap>(session, endpoint, type, std::move(sink));
}

}  // namespace rehearse::rcl
