#include "rehearse/topology/routes.hpp"

#include <algorithm>

#include "rehearse/message/text_record.hpp"

namespace rehearse {
namespace {

/// Whose is the first living endpoint of a service in that role.
std::string first_owner(const RosGraph& graph, Role role, const std::string& service) {
  const auto& ends = graph.find(role, service);
  return ends.empty() ? "" : ends.front()->owner;
}

/// The client and the server of the call that `seer`, one of its ends, is logging.
std::pair<std::string, std::string> parties_at(const RosGraph& graph, const Endpoint& seer) {
  if (seer.role == Role::Client) return {seer.owner, first_owner(graph, Role::Server, seer.name)};
  return {seer.caller != nullptr ? seer.caller->owner : first_owner(graph, Role::Client, seer.name),
          seer.owner};
}

std::pair<std::string, std::string> parties_of(const RosGraph& graph, const std::string& service) {
  for (const Role role : {Role::Server, Role::Client}) {
    const auto& ends = graph.find(role, service);
    if (const auto local = std::ranges::find_if(ends, &Endpoint::is_local); local != ends.end())
      return parties_at(graph, **local);
  }
  return {};
}

}  // namespace

const MessageType& route_type() {
  static const MessageType& type =
      text_record_type("rehearse_msgs/msg/Route", {"name", "kind", "sender", "receivers"});
  return type;
}

const MessageType& detour_type() {
  static const MessageType& type =
      text_record_type("rehearse_msgs/msg/Detour",
                       {"name", "kind", "sender", "receiver", "outcome", "age", "after"});
  return type;
}

std::optional<AnyMessage> Routes::follow(const Event& event) {
  Route route;
  switch (event.kind) {
    case EventKind::Lifecycle:
    case EventKind::Fault: return std::nullopt;
    case EventKind::Message: route = of_message(event); break;
    case EventKind::Request:
    case EventKind::Response: route = of_call(event); break;
    default: route = of_action(event);
  }
  if (std::exchange(last_[{event.kind, event.name}], route) == route) return std::nullopt;
  return text_record(route_type(), {std::string(event.name), std::string(to_text(event.kind)),
                                    route.first, route.second});
}

Routes::Route Routes::of_message(const Event& event) const {
  const Endpoint& publisher = graph_.endpoints()[event.source];
  std::string receivers;
  for (const Endpoint* subscription : graph_.find(Role::Subscription, publisher.name)) {
    if (subscription->is_observer || !connects(publisher, *subscription) ||
        !have_met(publisher, *subscription))
      continue;
    receivers += (receivers.empty() ? "" : "\n") + subscription->owner;
  }
  return {publisher.owner, receivers};
}

Routes::Route Routes::of_call(const Event& event) {
  Route parties = parties_at(graph_, graph_.endpoints()[event.source]);
  if (event.kind == EventKind::Request) return calls_[event.seq] = parties;
  if (auto call = calls_.extract(event.request)) parties = std::move(call.mapped());
  return {parties.second, parties.first};
}

Routes::Route Routes::of_action(const Event& event) {
  const std::string action(event.name);
  if (event.kind == EventKind::Cancel) return parties_of(graph_, action + "/_action/cancel_goal");
  if (event.kind == EventKind::Goal || !goals_.contains(event.goal))
    goals_[event.goal] = parties_of(graph_, action + "/_action/send_goal");
  const auto [client, server] = goals_[event.goal];
  if (event.kind == EventKind::Goal) return {client, server};
  if (event.kind != EventKind::Feedback) goals_.erase(event.goal);
  return {server, client};
}

}  // namespace rehearse
