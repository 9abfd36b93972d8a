#include "rehearse/bus/action_client.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "rehearse/bus/internal/action_protocol.hpp"

namespace rehearse {

using namespace action_protocol;

ActionClientCore::ActionClientCore(Bus& bus, const Owner& owner, const std::string& action,
                                   const ActionType& type)
    : bus_(bus),
      name_(action),
      type_(type),
      feedback_(bus, owner, action + "/_action/feedback", *type.feedback_message, feedback_qos,
                std::bind_front(&ActionClientCore::handle_feedback, this)),
      cancel_client_(bus, owner, action + "/_action/cancel_goal", service_type_of<CancelGoal>()),
      result_client_(bus, owner, action + "/_action/get_result", type.get_result),
      goal_client_(bus, owner, action + "/_action/send_goal", type.send_goal),
      listener_(bus.graph(), bus.scheduler(), owner, action, [this] { send_held(); }) {}

GoalId ActionClientCore::send_goal(const AnyMessage& goal, Handlers handlers) {
  const std::array bits{bus_.scheduler().identifier_bits(), bus_.scheduler().identifier_bits()};
  GoalId id;
  std::memcpy(id.data(), bits.data(), id.size());
  goals_.emplace(id, std::make_shared<Goal>(Goal{goal, std::move(handlers)}));
  held_.push_back(id);
  send_held();
  return id;
}

void ActionClientCore::cancel(const GoalId& id, std::function<void(bool)> on_answer) {
  if (const auto found = goals_.find(id); found != goals_.end() && !found->second->is_answered) {
    return found->second->early_cancels.push_back(std::move(on_answer));
  }
  CancelGoal::Request request;
  request.goal_info.goal_id.uuid = id;
  if (!cancel_client_.has_local_server()) {
    record(bus_, EventKind::Cancel, name_, id, AnyMessage(request.goal_info));
  }
  cancel_client_.call(AnyMessage(request), forever,
                      [on_answer = std::move(on_answer)](const AnyMessage& response) {
                        const auto& goals = response.as<CancelGoal::Response>().goals_canceling;
                        if (on_answer) on_answer(!goals.empty());
                      });
}

bool ActionClientCore::is_ready() const {
  return goal_client_.is_ready() && result_client_.is_ready() && cancel_client_.is_ready() &&
         std::ranges::any_of(bus_.graph().find(Role::Publisher, name_ + "/_action/feedback"),
                             &Endpoint::is_discovered);
}

void ActionClientCore::send_held() {
  if (held_.empty() || !is_ready()) return;
  for (const GoalId& id : std::exchange(held_, {})) {
    Goal& goal = *goals_.at(id);
    goal.records = !goal_client_.has_local_server();
    if (goal.records) record(bus_, EventKind::Goal, name_, id, goal.goal);
    goal_client_.call(type_.wrap_goal(id, goal.goal), forever, [this, id](const AnyMessage& reply) {
      handle_response(id, is_accepted(reply));
    });
  }
}

void ActionClientCore::handle_response(const GoalId& id, bool accepted) {
  const std::shared_ptr<Goal> goal = goals_.at(id);
  goal->is_answered = true;
  if (accepted) {
    result_client_.call(make_result_request(type_, id), forever,
                        std::bind_front(&ActionClientCore::handle_result, this, id));
    for (auto& on_answer : std::exchange(goal->early_cancels, {})) cancel(id, std::move(on_answer));
  } else {
    if (goal->records) record(bus_, EventKind::Rejected, name_, id, goal->goal);
    goals_.erase(id);
  }
  if (goal->handlers.on_response) goal->handlers.on_response(accepted);
  for (const auto& on_answer : goal->early_cancels) {
    if (on_answer) on_answer(false);
  }
  for (const AnyMessage& message : std::exchange(goal->early_feedback, {}))
    handle_feedback(message);
}

void ActionClientCore::handle_feedback(const AnyMessage& message) {
  const auto found = goals_.find(goal_id_of(message));
  if (found == goals_.end()) return;
  const std::shared_ptr<Goal> goal = found->second;
  if (!goal->is_answered) return goal->early_feedback.push_back(message);
  const AnyMessage feedback = message.nested("feedback");
  if (goal->records) record(bus_, EventKind::Feedback, name_, found->first, feedback);
  if (goal->handlers.on_feedback) goal->handlers.on_feedback(feedback);
}

void ActionClientCore::handle_result(const GoalId& id, const AnyMessage& response) {
  const std::shared_ptr<Goal> goal = std::move(goals_.extract(id).mapped());
  const AnyMessage result = response.nested("result");
  if (goal->records) record(bus_, EventKind::Result, name_, id, result, status_of(response));
  if (goal->handlers.on_result) goal->handlers.on_result(status_of(response), result);
}

}  // namespace rehearse
