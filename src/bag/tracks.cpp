#include "rehearse/bag/tracks.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/bus/names.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/schema/library.hpp"

namespace rehearse {
namespace {

constexpr std::string_view transforms_type = "tf2_msgs/msg/TFMessage";

/// A parameter event could reconfigure a node, and a recorded call would reach no server.
bool is_played_by_default(const std::string& topic) {
  return !is_infrastructure(topic) || topic == "/rosout" || topic == "/clock";
}

std::map<std::string, std::string> resolve_remaps(const std::map<std::string, std::string>& remap,
                                                  const std::vector<std::string>& topics) {
  std::map<std::string, std::string> resolved;
  for (const auto& [from, to] : remap) {
    const std::string name = std::ranges::count(topics, "/" + from) > 0 ? "/" + from : from;
    if (std::ranges::count(topics, name) == 0) {
      throw UsageError(fmt::format("the bag has no topic {} to remap.{}", quote(from),
                                   did_you_mean(from, topics)));
    }
    resolved[name] = to;
  }
  return resolved;
}

}  // namespace

size_t Track::latched_depth() const {
  if (topic->offers.empty() || !std::ranges::all_of(topic->offers, &Qos::is_latched)) return 0;
  constexpr size_t deepest = 100;
  // Each publisher of static transforms latches its own, and a bag lists only those that were there
  // when the recording began.
  if (topic->type == transforms_type) return deepest;
  size_t depth = 0;
  for (const Qos& offer : topic->offers) depth += std::min(offer.depth, deepest);
  return depth;
}

Qos Track::recorded_qos() const {
  const std::vector<Qos>& offers = topic->offers;
  const bool do_agree = std::ranges::all_of(offers, [&](const Qos& offer) {
    return !find_conflict(offer, offers.front()) && !find_conflict(offers.front(), offer);
  });
  Qos qos = do_agree && !offers.empty() ? offers.front() : Qos{};
  if (latched_depth() > 0) qos.durability = Durability::TransientLocal;
  qos.depth = qos.is_latched() ? latched_depth() : Qos::keep_all;
  return qos;
}

Tracks::Tracks(Bus& bus, const Owner& owner, const Bag& bag, const ReplayOptions& options,
               bool keeps_bytes)
    : bus_(bus), owner_(owner), bag_(bag), options_(options), keeps_bytes_(keeps_bytes) {
  const std::vector<std::string> names = topic_names(bag);
  for (const auto* patterns :
       {&options.topics, &options.exclude, &options.even_if_published, &options.adapt_qos}) {
    require_matches(*patterns, names, "the bag");
  }
  const auto remap = resolve_remaps(options.remap, names);
  for (const BagTopic& topic : bag.topics()) {
    Track& track = tracks_.emplace_back(
        Track{&topic, remap.contains(topic.name) ? remap.at(topic.name) : topic.name});
    track.is_selected = topic.count > 0 &&
                        is_selected(options.topics, options.exclude, topic.name) &&
                        (is_played_by_default(topic.name) || !options.topics.empty());
    try {
      track.name = NodeName("rehearse", "/").resolve(track.name);
    } catch (const UsageError&) {
      if (remap.contains(topic.name)) throw;
    }
  }
}

void Tracks::survey() {
  const auto& endpoints = bus_.graph().endpoints();
  const bool has_node =
      std::ranges::any_of(endpoints, [](const Endpoint& end) { return is_of_a_node(end); });
  std::vector<std::string> problems;
  for (Track& track : tracks_) {
    leave_out_if_published(track);
    if (!track.is_selected || track.is_left_out) continue;
    // A robot's bag has many topics that are of no concern to the nodes under test.
    const bool is_needed = !has_node || !options_.topics.empty() ||
                           !bus_.graph().find(Role::Subscription, track.name).empty();
    if (!is_needed && !track.problem.empty()) continue;
    if (track.problem.empty()) track.problem = prepare(track);
    if (is_needed && !track.problem.empty()) problems.push_back(track.problem);
  }
  if (problems.empty()) return;
  throw BagError(
      fmt::format("{}\nA topic that is not needed can be excluded.", fmt::join(problems, "\n")));
}

std::string Tracks::prepare(Track& track) try {
  (void)NodeName("rehearse", "/").resolve(track.name);
  const MessageType* wanted = wanted_type(track);
  track.is_as_recorded = wanted == nullptr;
  track.type = wanted != nullptr ? wanted : &bag_.definition(*track.topic);
  advertise(track);
  return "";
} catch (const BagError& error) {
  return error.what();
} catch (const UsageError& error) {
  return fmt::format("topic {}: {}", quote(track.name), error.what());
}

void Tracks::leave_out_if_published(Track& track) const {
  if (track.is_left_out || matches_any(options_.even_if_published, track.topic->name)) return;
  for (const Endpoint* publisher : bus_.graph().find(Role::Publisher, track.name)) {
    if (!is_of_a_node(*publisher)) continue;
    // An expectation may have been met by the bag's message, in place of the node's.
    if (!track.writers.empty() && track.writers.back()->endpoint().sent > 0 &&
        !is_infrastructure(track.name)) {
      throw UsageError(fmt::format(
          "{} began to publish {} after some of it had been replayed. Name it in .exclude, or in "
          ".even_if_published.",
          publisher->owner, quote(track.name)));
    }
    track.is_left_out = true;
  }
  if (!track.is_left_out) return;
  track.writers.clear();
  const bool has_listener =
      std::ranges::any_of(bus_.graph().find(Role::Subscription, track.name),
                          [](const Endpoint* end) { return is_of_a_node(*end); });
  if (track.is_selected && has_listener && track.topic->type == transforms_type) {
    throw UsageError(fmt::format(
        "nodes both publish {} and listen to it, so they may need the bag's other transforms. Name "
        "it in .even_if_published to play those, or else in .exclude.",
        quote(track.name)));
  }
}

const MessageType* Tracks::wanted_type(const Track& track) const {
  const BagTopic& topic = *track.topic;
  const std::string name = full_type_name(topic.type);
  if (keeps_bytes_) return &MessageType::opaque(name);
  const MessageType* used = nullptr;
  for (const Endpoint* subscription : bus_.graph().find(Role::Subscription, track.name)) {
    if (subscription->type != name) {
      throw UsageError(fmt::format("{} subscribes with type {}, and the bag has {}",
                                   subscription->owner, subscription->type, name));
    }
    // Another process has most likely been built with the definition that this machine has.
    const MessageType* own =
        subscription->is_local ? subscription->message : TypeLibrary().find(name);
    // A watch with no type has the one that the bag gave it.
    if (own == nullptr || (subscription->is_observer && own == track.type && track.is_as_recorded))
      continue;
    bag_.require_readable_as(topic, *own);
    if (own->is_compiled()) used = own;
  }
  return used;
}

void Tracks::advertise(Track& track) {
  Qos qos = track.writers.empty() ? track.recorded_qos() : track.writers.back()->endpoint().qos;
  // The scenario's own subscriptions to the clock and the log must hear any bag.
  const bool adapts =
      is_infrastructure(track.name) || matches_any(options_.adapt_qos, track.topic->name);
  if (adapts) {
    for (const Endpoint* subscription : bus_.graph().find(Role::Subscription, track.name)) {
      qos = strengthen(qos, subscription->qos);
    }
    if (qos.is_latched()) qos.depth = std::max<size_t>(track.latched_depth(), 1);
  }
  if (!track.writers.empty() && track.writers.back()->endpoint().qos == qos) return;
  track.writers.push_back(
      std::make_unique<TopicWriter>(bus_, owner_, track.name, *track.type, qos));
  if (adapts) track.writers.back()->endpoint().trial_qos = {qos};
}

std::vector<std::string> Tracks::qos_mismatches() const {
  std::vector<std::string> lines;
  for (const Track& track : tracks_) {
    if (!track.is_played() || track.writers.empty()) continue;
    const Endpoint& publisher = track.writers.back()->endpoint();
    const auto& subscriptions = bus_.graph().find(Role::Subscription, track.name);
    for (const Endpoint* subscription : subscriptions) {
      const auto conflict = find_conflict(publisher.qos, subscription->qos);
      // A node may subscribe once for each kind of publisher.
      const auto hears_instead = [&](const Endpoint* other) {
        return other->owner == subscription->owner && connects(publisher, *other);
      };
      if (!conflict || !is_of_a_node(*subscription) || subscription->may_be_dead ||
          std::ranges::any_of(subscriptions, hears_instead)) {
        continue;
      }
      lines.push_back(fmt::format(
          "{} cannot hear {}: incompatible QoS policy {}: the bag offers {}, but it requests {}.",
          subscription->owner, quote(track.name), conflict->policy, conflict->offered,
          conflict->requested));
    }
  }
  return lines;
}

AnyMessage Tracks::decode(const BagMessage& message) {
  const Track& track = of(*message.topic);
  if (!track.is_played()) return {};
  return track.is_as_recorded ? message.decode() : message.decode_as(*track.type);
}

std::vector<std::string> Tracks::played(bool only_latched) const {
  std::vector<std::string> names;
  for (const Track& track : tracks_) {
    if (track.is_played() && (!only_latched || track.latched_depth() > 0)) {
      names.push_back(track.topic->name);
    }
  }
  return names;
}

bool Tracks::plays_clock() const {
  return std::ranges::any_of(
      tracks_, [](const Track& track) { return track.is_played() && track.name == "/clock"; });
}

Tracks::Audience Tracks::audience() const {
  Audience audience;
  for (const Track& track : tracks_) {
    if (!track.is_selected || !track.problem.empty()) continue;
    const Role role = track.is_left_out ? Role::Publisher : Role::Subscription;
    for (const Endpoint* end : bus_.graph().find(role, track.name)) {
      if (!bus_.transport().is_connected(*end)) {
        if (end->may_be_dead) continue;
        ++audience.connecting;
      } else if (!track.is_left_out && !end->is_observer && track.name != "/clock" &&
                 !track.writers.empty() && connects(track.writers.back()->endpoint(), *end)) {
        ++audience.connected;
      }
    }
  }
  return audience;
}

}  // namespace rehearse
