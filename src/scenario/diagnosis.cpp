#include "rehearse/scenario/internal/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/bus/names.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/internal/streams.hpp"

namespace rehearse {
namespace {

void add_once(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::find(lines, line) == lines.end()) lines.push_back(std::move(line));
}

std::optional<std::string> explain_latched_miss(const RosGraph& graph,
                                                const Endpoint& subscription) {
  for (const Endpoint* publisher : graph.find(Role::Publisher, subscription.name)) {
    if (!publisher->qos.is_latched() || !connects(*publisher, subscription)) continue;
    // Whether another process had already published is not known.
    const bool may_have_missed = !publisher->is_local && subscription.is_local &&
                                 !gets_history(subscription.qos) && !subscription.hears_all;
    if (!subscription.missed_latched && !may_have_missed) continue;
    return fmt::format(
        "{}: {} publishes with durability transient_local, but {} subscribes as {}, so it {}",
        subscription.name, publisher->owner, subscription.owner,
        subscription.qos.is_latched() ? "best effort" : "volatile",
        may_have_missed ? "gets nothing that was published before it joined"
                        : "missed what was published before it joined");
  }
  return std::nullopt;
}

/// One of an action's five parts stands for it, so that a report names it once.
bool is_reported(const std::string& name) {
  return !is_part_of_action(name) || name.ends_with("/send_goal");
}

bool is_unserved(const RosGraph& graph, const Endpoint& client) {
  return client.role == Role::Client && is_of_a_node(client) && is_reported(client.name) &&
         ever(graph, Role::Server, client.name).empty();
}

std::optional<std::string> explain_loose_end(const RosGraph& graph, const Endpoint& end) {
  if (is_unserved(graph, end)) {
    return fmt::format("{}: {} is a client, and nothing serves it.{}", public_name(end.name),
                       end.owner, nearest_name(graph, Role::Server, end.name));
  }
  if (end.sent == 0 || !end.owner.starts_with("the scenario") || is_infrastructure(end.name) ||
      !ever(graph, Role::Subscription, end.name).empty()) {
    return std::nullopt;
  }
  const std::string hint = nearest_name(graph, Role::Subscription, end.name);
  if (hint.empty()) return std::nullopt;
  return fmt::format("{}: the scenario publishes it, and nothing subscribes.{}", end.name, hint);
}

}  // namespace

std::string nearest_name(const RosGraph& graph, Role role, const std::string& name) {
  std::vector<std::string> names;
  for (const Endpoint& endpoint : graph.endpoints()) {
    if (endpoint.role != role || endpoint.is_observer) continue;
    if (is_part_of_action(endpoint.name) == is_part_of_action(name)) {
      names.push_back(public_name(endpoint.name));
    }
  }
  return did_you_mean(public_name(name), names);
}

std::vector<const Endpoint*> ever(const RosGraph& graph, Role role, const std::string& name) {
  std::vector<const Endpoint*> found;
  for (const Endpoint& endpoint : graph.endpoints()) {
    if (endpoint.role == role && endpoint.name == name) found.push_back(&endpoint);
  }
  return found;
}

std::string list_owners(const std::vector<const Endpoint*>& endpoints) {
  std::vector<std::string> owners;
  for (const Endpoint* endpoint : endpoints) {
    add_once(owners, endpoint->owner + (endpoint->is_alive ? "" : " (gone)"));
  }
  return fmt::format("{}", fmt::join(owners, ", "));
}

std::optional<std::string> explain_mismatch(const RosGraph& graph, const Endpoint& sender,
                                            const Endpoint& receiver) {
  const bool is_topic = sender.role == Role::Publisher;
  if (sender.type != receiver.type) {
    return fmt::format("{}: type mismatch: {} {} {}, but {} {} {}", public_name(sender.name),
                       sender.owner, is_topic ? "publishes" : "calls", sender.type, receiver.owner,
                       is_topic ? "subscribes to" : "serves", receiver.type);
  }
  const std::optional<QosConflict> conflict = find_conflict(sender.qos, receiver.qos);
  if (!is_topic) {
    // Of another process's end, only one of its two topics is known.
    const auto either = conflict ? conflict : find_conflict(receiver.qos, sender.qos);
    const Endpoint& server = receiver;
    const Endpoint& client = sender;
    if (!either || serves(server, client) || !sender.is_local || !receiver.is_local)
      return std::nullopt;
    return fmt::format(
        "{}: {} calls and {} serves with different QoS: the {} of the two must agree",
        public_name(sender.name), sender.owner, receiver.owner, either->policy);
  }
  if (!conflict) return std::nullopt;
  // The scenario opens a stronger publisher beside its first if a subscriber turns out to need one.
  const auto stands_in = [&](const Endpoint* other) {
    return other->is_local && other->owner == sender.owner && connects(*other, receiver);
  };
  if (sender.is_local && sender.sent == 0 &&
      std::ranges::any_of(graph.find(Role::Publisher, sender.name), stands_in)) {
    return std::nullopt;
  }
  return fmt::format("{}: incompatible QoS policy {}: {} offers {}, but {} requests {}",
                     sender.name, conflict->policy, sender.owner, conflict->offered, receiver.owner,
                     conflict->requested);
}

std::vector<std::string> find_broken_connections(const RosGraph& graph) {
  std::vector<std::string> lines;
  for (const Endpoint& receiver : graph.endpoints()) {
    const bool is_topic = receiver.role == Role::Subscription;
    if (!receiver.is_alive || (!is_topic && receiver.role != Role::Server)) continue;
    if (!is_reported(receiver.name)) continue;
    for (const Endpoint* sender :
         graph.find(is_topic ? Role::Publisher : Role::Client, receiver.name)) {
      if (auto line = explain_mismatch(graph, *sender, receiver)) add_once(lines, *line);
    }
    if (!is_topic || receiver.name == "/clock") continue;
    if (auto line = explain_latched_miss(graph, receiver)) add_once(lines, *line);
  }
  for (const Endpoint& end : graph.endpoints()) {
    if (auto line = end.is_alive ? explain_loose_end(graph, end) : std::nullopt)
      add_once(lines, *line);
  }
  return lines;
}

std::optional<std::string> find_stray_client(const RosGraph& graph, const std::string& service) {
  const auto servers = ever(graph, Role::Server, service);
  if (servers.empty() || !ever(graph, Role::Client, service).empty()) return std::nullopt;
  for (const Endpoint& client : graph.endpoints()) {
    if (client.type != servers.front()->type || !is_unserved(graph, client) ||
        did_you_mean(public_name(service), {public_name(client.name)}).empty()) {
      continue;
    }
    return fmt::format("it never had a client, and nothing serves \"{}\" for {}. Is one a slip?",
                       public_name(client.name), client.owner);
  }
  return std::nullopt;
}

std::string describe_servers(const RosGraph& graph, EventKind kind, const std::string& name) {
  const std::string carrier = carrier_of(kind, name).name;
  const auto servers = ever(graph, Role::Server, carrier);
  if (!servers.empty()) return fmt::format("It is served by {}.", list_owners(servers));
  return fmt::format("The {} has no server.{}", family_of(kind),
                     nearest_name(graph, Role::Server, carrier));
}

std::string explain_silence(const RosGraph& graph, const Stream& stream) {
  const Carrier carrier = carrier_of(stream.kind(), stream.name());
  const auto senders = ever(graph, carrier.sender, carrier.name);
  if (stream.kind() == EventKind::Message) {
    if (!senders.empty()) return fmt::format("Nothing arrived from {}.", list_owners(senders));
    return "The topic has no publisher." + nearest_name(graph, Role::Publisher, carrier.name);
  }

  const auto servers = ever(graph, Role::Server, carrier.name);
  std::string text = describe_servers(graph, stream.kind(), stream.name());
  if (senders.empty()) {
    return text + " It has no client." + nearest_name(graph, Role::Client, carrier.name);
  }
  text += fmt::format(" Its clients are: {}.", list_owners(senders));
  if (std::ranges::none_of(servers, &Endpoint::is_local) &&
      std::ranges::none_of(senders, &Endpoint::is_local)) {
    text += " Calls between other processes cannot be seen: mock the server, or be the client.";
  }
  return text;
}

}  // namespace rehearse
