#pragma once

#include <string>

#include <action_msgs/msg/goal_status_array.hpp>
#include <action_msgs/srv/cancel_goal.hpp>

#include "rehearse/bus/action_type.hpp"
#include "rehearse/bus/bus.hpp"
#include "rehearse/bus/qos.hpp"

namespace rehearse::action_protocol {

using CancelGoal = action_msgs::srv::CancelGoal;
using StatusArray = action_msgs::msg::GoalStatusArray;

/// Compatible with ROS 2's profile for feedback, but a burst is not cut to the last ten.
inline constexpr Qos feedback_qos = {.depth = Qos::keep_all};
inline constexpr Qos status_qos = Qos::latched();

/// The `goal_id` of a goal request, a result request or a feedback message.
GoalId goal_id_of(const AnyMessage& envelope);

AnyMessage make_result_request(const ActionType& type, const GoalId& id);
AnyMessage make_goal_response(const ActionType& type, bool accepted, Duration time);
bool is_accepted(const AnyMessage& goal_response);
GoalStatus status_of(const AnyMessage& result_response);

/// Records an event of an action, as of now.
void record(Bus& bus, EventKind kind, const std::string& action, const GoalId& id,
            const AnyMessage& payload, GoalStatus status = GoalStatus::Unknown);

}  // namespace rehearse::action_protocol
