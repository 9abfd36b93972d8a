#include "rehearse/bus/action_server.hpp"

#include <algorithm>
#include <utility>

#include "rehearse/bus/internal/action_protocol.hpp"
#include "rehearse/bus/stamp.hpp"
#include "rehearse/distribution/distribution.hpp"

namespace rehearse {
namespace {

using namespace action_protocol;

action_msgs::msg::GoalInfo info_of(const GoalId& id, Duration accepted_at) {
  action_msgs::msg::GoalInfo info;
  info.goal_id.uuid = id;
  info.stamp = to_stamp(accepted_at);
  return info;
}

}  // namespace

ActionServerCore::ActionServerCore(Bus& bus, const Owner& owner, const std::string& action,
                                   const ActionType& type, Handlers handlers)
    : bus_(bus),
      name_(action),
      type_(type),
      handlers_(std::move(handlers)),
      feedback_(bus, owner, action + "/_action/feedback", *type.feedback_message, feedback_qos),
      status_(bus, owner, action + "/_action/status", type_of<StatusArray>(), status_qos),
      cancel_service_(bus, owner, action + "/_action/cancel_goal", service_type_of<CancelGoal>(),
                      std::bind_front(&ActionServerCore::handle_cancel, this)),
      result_service_(bus, owner, action + "/_action/get_result", type.get_result,
                      std::bind_front(&ActionServerCore::handle_result, this)),
      goal_service_(bus, owner, action + "/_action/send_goal", type.send_goal,
                    std::bind_front(&ActionServerCore::handle_goal, this)) {}

void ActionServerCore::accept(const GoalId& id) {
  Goal& goal = goals_.at(id);
  goal.status = GoalStatus::Executing;
  goal.accepted_at = handlers_.now();
  active_.push_back(id);
  goal.answer(make_goal_response(type_, true, goal.accepted_at));
  publish_status();
}

void ActionServerCore::reject(const GoalId& id) {
  const auto entry = goals_.extract(id);
  record(bus_, EventKind::Rejected, name_, id, entry.mapped().goal);
  entry.mapped().answer(make_goal_response(type_, false, {}));
}

void ActionServerCore::publish_feedback(const GoalId& id, const AnyMessage& feedback) {
  active_goal(id);
  record(bus_, EventKind::Feedback, name_, id, feedback);
  feedback_.write(type_.wrap_feedback(id, feedback));
}

void ActionServerCore::finish(const GoalId& id, GoalStatus status, const AnyMessage& result) {
  Goal& goal = active_goal(id);
  if (status == GoalStatus::Canceled && goal.status != GoalStatus::Canceling) {
    throw UsageError("a goal of \"" + name_ + "\" cannot end as canceled: nobody asked for that");
  }
  goal.status = status;
  goal.result_response = type_.wrap_result(status, result);
  record(bus_, EventKind::Result, name_, id, result, status);
  for (const auto& reply : std::exchange(goal.waiting_for_result, {})) reply(goal.result_response);
  std::erase(active_, id);
  expiries_.emplace_back(bus_.scheduler().now() + distribution::action_result_lifetime, id);
  publish_status();
}

GoalStatus ActionServerCore::status(const GoalId& id) const {
  const auto found = goals_.find(id);
  return found == goals_.end() ? GoalStatus::Unknown : found->second.status;
}

void ActionServerCore::forget_old_goals() {
  while (!expiries_.empty() && expiries_.front().first < bus_.scheduler().now()) {
    goals_.erase(expiries_.front().second);
    expiries_.pop_front();
  }
}

void ActionServerCore::handle_goal(const AnyMessage& request, const ServiceServer::Reply& reply) {
  forget_old_goals();
  const GoalId id = goal_id_of(request);
  const AnyMessage goal = request.nested("goal");
  record(bus_, EventKind::Goal, name_, id, goal);
  if (goals_.try_emplace(id, Goal{goal, reply}).second) return handlers_.on_goal(id, goal);
  record(bus_, EventKind::Rejected, name_, id, goal);
  reply(make_goal_response(type_, false, {}));
}

void ActionServerCore::handle_result(const AnyMessage& request, const ServiceServer::Reply& reply) {
  forget_old_goals();
  const GoalId id = goal_id_of(request);
  if (status(id) == GoalStatus::Unknown) {
    const MessageType& response = *type_.get_result.response;
    return reply({response, response.create()});
  }
  Goal& goal = goals_.at(id);
  if (goal.result_response) return reply(goal.result_response);
  goal.waiting_for_result.push_back(reply);
}

void ActionServerCore::handle_cancel(const AnyMessage& request, const ServiceServer::Reply& reply) {
  const action_msgs::msg::GoalInfo& wanted = request.as<CancelGoal::Request>().goal_info;
  const GoalId& wanted_id = wanted.goal_id.uuid;
  const Duration up_to = from_stamp(wanted.stamp);
  const bool has_id = wanted_id != GoalId{};
  const bool has_time = up_to != Duration{};
  record(bus_, EventKind::Cancel, name_, wanted_id, request.nested("goal_info"));

  CancelGoal::Response response;
  std::vector<GoalId> canceling;
  bool refused = false;
  for (const GoalId& id : active_) {
    const bool is_meant = (has_id && id == wanted_id) || (!has_id && !has_time) ||
                          (has_time && goals_.at(id).accepted_at <= up_to);
    if (!is_meant || status(id) != GoalStatus::Executing) continue;
    if (handlers_.on_cancel) {
      goals_.at(id).status = GoalStatus::Canceling;
      response.goals_canceling.push_back(info_of(id, goals_.at(id).accepted_at));
      canceling.push_back(id);
    } else {
      refused = true;
    }
  }
  if (canceling.empty() && refused) {
    response.return_code = CancelGoal::Response::ERROR_REJECTED;
  } else if (canceling.empty() && has_id && !has_time) {
    response.return_code = status(wanted_id) == GoalStatus::Unknown
                               ? CancelGoal::Response::ERROR_UNKNOWN_GOAL_ID
                               : CancelGoal::Response::ERROR_GOAL_TERMINATED;
  }
  reply(AnyMessage(std::move(response)));
  if (!canceling.empty()) publish_status();
  for (const GoalId& id : canceling) {
    // An earlier handler may have finished this goal too.
    if (status(id) == GoalStatus::Canceling) handlers_.on_cancel(id, goals_.at(id).goal);
  }
}

ActionServerCore::Goal& ActionServerCore::active_goal(const GoalId& id) {
  if (status(id) != GoalStatus::Executing && status(id) != GoalStatus::Canceling) {
    throw UsageError("that goal of \"" + name_ + "\" has already ended");
  }
  return goals_.at(id);
}

/// The topic has a depth of 1, so a finished goal stays in it. ROS 2 lists all that have not
/// expired, and this only the latest, so that the message does not grow with the rate of goals.
void ActionServerCore::publish_status() {
  constexpr size_t most_finished = 100;
  StatusArray array;
  const auto list = [&](const GoalId& id) {
    const Goal& goal = goals_.at(id);
    auto& entry = array.status_list.emplace_back();
    entry.goal_info = info_of(id, goal.accepted_at);
    entry.status = static_cast<int8_t>(goal.status);
  };
  for (size_t i = expiries_.size() - std::min(expiries_.size(), most_finished);
       i < expiries_.size(); ++i)
    list(expiries_[i].second);
  std::ranges::for_each(active_, list);
  status_.write(AnyMessage(std::move(array)));
}

}  // namespace rehearse
