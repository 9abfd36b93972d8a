#include "rehearse/bus/trial_qos.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include <rcl_interfaces/msg/log.hpp>

namespace rehearse {
namespace {

/// Whether two endpoints that are not trials are incompatible.
bool has_real_conflict(const RosGraph& graph, const std::string& topic) {
  for (const Endpoint* publisher : graph.find(Role::Publisher, topic)) {
    for (const Endpoint* subscription : graph.find(Role::Subscription, topic)) {
      if (publisher->trial_qos.empty() && find_conflict(publisher->qos, subscription->qos))
        return true;
    }
  }
  return false;
}

/// If `message` is a warning that a trial endpoint can have caused, the topic that it is about.
std::optional<std::string> find_topic_of_trial_warning(const RosGraph& graph,
                                                       const AnyMessage& message) {
  using rcl_interfaces::msg::Log;
  if (&message.type() != &type_of<Log>()) return std::nullopt;
  const std::string& text = message.as<Log>().msg;
  const bool is_from_publisher = text.starts_with("New subscription discovered on topic '");
  if (!is_from_publisher && !text.starts_with("New publisher discovered on topic '"))
    return std::nullopt;
  const size_t start = text.find('\'') + 1;
  std::string topic = text.substr(start, text.find('\'', start) - start);

  // The graph may not have the node's endpoint yet. This stands in for it: it clashes only in the
  // policy that the warning names.
  const auto names = [&](std::string_view policy) {
    return text.find(policy) != std::string::npos;
  };
  Qos qos;
  if (names("RELIABILITY") == is_from_publisher) qos.reliability = Reliability::BestEffort;
  if (names("DURABILITY") != is_from_publisher) qos.durability = Durability::TransientLocal;
  if (names("DEADLINE") && !is_from_publisher) qos.deadline = Duration(1);
  if (names("LIVELINESS") && !is_from_publisher) qos.lease_duration = Duration(1);
  const Role role = is_from_publisher ? Role::Publisher : Role::Subscription;
  if (count_trial_conflicts(graph, role, topic, qos) == 0) return std::nullopt;
  return topic;
}

}  // namespace

int count_trial_conflicts(const RosGraph& graph, Role role, const std::string& topic,
                          const Qos& qos) {
  const bool is_publisher = role == Role::Publisher;
  int count = 0;
  for (const Endpoint* peer :
       graph.find(is_publisher ? Role::Subscription : Role::Publisher, topic)) {
    for (const Qos& trial : peer->trial_qos) {
      if (is_publisher ? find_conflict(qos, trial) : find_conflict(trial, qos)) ++count;
    }
  }
  return count;
}

void TrialWarningFilter::pass_or_hold(const Arrival& arrival) {
  const auto topic = find_topic_of_trial_warning(bus_.graph(), arrival.message);
  if (!topic || has_real_conflict(bus_.graph(), *topic)) return sink_(arrival);
  held_.emplace(*topic, arrival);
  if (!listener_)
    listener_.emplace(bus_.graph(), bus_.scheduler(), owner_, "discovery", [this] { release(); });
}

void TrialWarningFilter::release() {
  for (auto& [topic, arrival] : std::exchange(held_, {})) {
    arrival.time = bus_.scheduler().now();
    if (has_real_conflict(bus_.graph(), topic)) {
      sink_(arrival);
    } else {
      held_.emplace(topic, arrival);
    }
  }
}

}  // namespace rehearse
