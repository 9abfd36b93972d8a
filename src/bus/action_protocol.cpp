#include "rehearse/bus/internal/action_protocol.hpp"

#include "rehearse/bus/stamp.hpp"
#include "rehearse/message/value.hpp"

namespace rehearse {

const MessageType& ActionType::payload_of(EventKind kind) const {
  switch (kind) {
    case EventKind::Feedback: return *feedback_message->find("feedback")->message;
    case EventKind::Result: return *get_result.response->find("result")->message;
    case EventKind::Cancel: return type_of<action_msgs::msg::GoalInfo>();
    default: return *send_goal.request->find("goal")->message;
  }
}

namespace action_protocol {
namespace {

using Uuid = unique_identifier_msgs::msg::UUID;

/// A field whose name and type ROS 2 fixes for every action.
template <class T>
T& field_of(const MessageType& type, void* message, std::string_view name) {
  return *reinterpret_cast<T*>(static_cast<std::byte*>(message) + type.find(name)->offset);
}

FieldValue read(const AnyMessage& message, std::string_view name) {
  return FieldValue(message).get(*message.type().find(name));
}

}  // namespace

GoalId goal_id_of(const AnyMessage& envelope) { return envelope.nested("goal_id").as<Uuid>().uuid; }

AnyMessage make_result_request(const ActionType& type, const GoalId& id) {
  const MessageType& request_type = *type.get_result.request;
  const std::shared_ptr<void> request = request_type.create();
  field_of<Uuid>(request_type, request.get(), "goal_id").uuid = id;
  return {request_type, request};
}

AnyMessage make_goal_response(const ActionType& type, bool accepted, Duration time) {
  const MessageType& response_type = *type.send_goal.response;
  const std::shared_ptr<void> response = response_type.create();
  field_of<bool>(response_type, response.get(), "accepted") = accepted;
  field_of<builtin_interfaces::msg::Time>(response_type, response.get(), "stamp") = to_stamp(time);
  return {response_type, response};
}

bool is_accepted(const AnyMessage& goal_response) {
  return read(goal_response, "accepted").boolean();
}

GoalStatus status_of(const AnyMessage& result_response) {
  return static_cast<GoalStatus>(static_cast<int8_t>(read(result_response, "status").number()));
}

void record(Bus& bus, EventKind kind, const std::string& action, const GoalId& id,
            const AnyMessage& payload, GoalStatus status) {
  bus.log().record(
      bus.log().stream(kind, action, payload.type()),
      {.time = bus.scheduler().now(), .payload = payload, .goal = id, .status = status});
}

}  // namespace action_protocol
}  // namespace rehearse
