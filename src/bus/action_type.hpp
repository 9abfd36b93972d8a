#pragma once

#include "rehearse/events/event.hpp"
#include "rehearse/message/type.hpp"

namespace rehearse {

/// The types of an action, and of the services and the topic that carry it.
struct ActionType {
  ServiceType send_goal;
  ServiceType get_result;
  const MessageType* feedback_message;

  // Each makes the envelope that ROS 2 sends a payload in.
  AnyMessage (*wrap_goal)(const GoalId& id, const AnyMessage& goal);
  AnyMessage (*wrap_feedback)(const GoalId& id, const AnyMessage& feedback);
  AnyMessage (*wrap_result)(GoalStatus status, const AnyMessage& result);

  /// The payload type of the action's events of one kind.
  [[nodiscard]] const MessageType& payload_of(EventKind kind) const;
};

template <RosAction A>
const ActionType& action_type_of() {
  using SendGoal = typename A::Impl::SendGoalService;
  using GetResult = typename A::Impl::GetResultService;
  using FeedbackMessage = typename A::Impl::FeedbackMessage;
  static const ActionType type{.send_goal = service_type_of<SendGoal>(),
                               .get_result = service_type_of<GetResult>(),
                               .feedback_message = &type_of<FeedbackMessage>(),
                               .wrap_goal =
                                   [](const GoalId& id, const AnyMessage& goal) {
                                     typename SendGoal::Request request;
                                     request.goal_id.uuid = id;
                                     request.goal = goal.as<typename A::Goal>();
                                     return AnyMessage(std::move(request));
                                   },
                               .wrap_feedback =
                                   [](const GoalId& id, const AnyMessage& feedback) {
                                     FeedbackMessage message;
                                     message.goal_id.uuid = id;
                                     message.feedback = feedback.as<typename A::Feedback>();
                                     return AnyMessage(std::move(message));
                                   },
                               .wrap_result =
                                   [](GoalStatus status, const AnyMessage& result) {
                                     typename GetResult::Response response;
                                     response.status = static_cast<int8_t>(status);
                                     response.result = result.as<typename A::Result>();
                                     return AnyMessage(std::move(response));
                                   }};
  return type;
}

}  // namespace rehearse
