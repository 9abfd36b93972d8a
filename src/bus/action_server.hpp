#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rehearse/bus/action_type.hpp"
#include "rehearse/bus/service.hpp"
#include "rehearse/bus/topic.hpp"

namespace rehearse {

/// The server's side of ROS 2's action protocol. It records the action's events.
///
/// A goal is pending until `accept` or `reject`, then active until `finish`.
class ActionServerCore : public Resource {
 public:
  struct Handlers {
    std::function<void(const GoalId& id, const AnyMessage& goal)> on_goal;
    /// Called once the goal is canceling. Without it, requests to cancel are refused.
    std::function<void(const GoalId& id, const AnyMessage& goal)> on_cancel;
    /// ROS time, for the goals' stamps.
    std::function<Duration()> now;
  };

  ActionServerCore(Bus& bus, const Owner& owner, const std::string& action, const ActionType& type,
                   Handlers handlers);

  void accept(const GoalId& id);
  void reject(const GoalId& id);

  /// These two throw UsageError unless the goal is active. A goal can end as canceled only after a
  /// request to cancel it.
  void publish_feedback(const GoalId& id, const AnyMessage& feedback);
  void finish(const GoalId& id, GoalStatus status, const AnyMessage& result);

  /// Unknown for a goal that is pending, rejected or long finished.
  [[nodiscard]] GoalStatus status(const GoalId& id) const;

 private:
  struct Goal {
    AnyMessage goal;
    ServiceServer::Reply answer;
    GoalStatus status = GoalStatus::Unknown;
    Duration accepted_at{};
    AnyMessage result_response = {};
    std::vector<ServiceServer::Reply> waiting_for_result = {};
  };

  void handle_goal(const AnyMessage& request, const ServiceServer::Reply& reply);
  void handle_result(const AnyMessage& request, const ServiceServer::Reply& reply);
  void handle_cancel(const AnyMessage& request, const ServiceServer::Reply& reply);
  Goal& active_goal(const GoalId& id);
  void forget_old_goals();
  void publish_status();

  Bus& bus_;
  std::string name_;
  const ActionType& type_;
  Handlers handlers_;
  std::map<GoalId, Goal, std::less<>> goals_;
  std::vector<GoalId> active_;
  /// When each finished goal's result may be forgotten, oldest first.
  std::deque<std::pair<Duration, GoalId>> expiries_;
  TopicWriter feedback_;
  TopicWriter status_;
  ServiceServer cancel_service_;
  ServiceServer result_service_;
  ServiceServer goal_service_;
};

}  // namespace rehearse
