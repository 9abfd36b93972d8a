#include "rehearse/bag/event_writer.hpp"

#include "rehearse/bus/stamp.hpp"
#include "rehearse/schema/schema.hpp"

namespace rehearse {
namespace {

/// A part of a message that is being filled in.
class Slot {
 public:
  Slot(const Field& field, void* data) : field_(field), data_(static_cast<std::byte*>(data)) {}

  /// A field. A sequence gets one element, which is returned.
  Slot operator[](std::string_view name) const {
    const Field& field = *field_.message->find(name);
    void* data = data_ + field.offset;
    if (field.arity == Arity::Sequence) field.resize(data, 1);
    return {field, field.elements(data)};
  }

  template <class T>
  void set(const T& value) const {
    *reinterpret_cast<T*>(data_) = value;
  }

  void set(const AnyMessage& message) const { field_.message->copy(message.data(), data_); }

 private:
  const Field& field_;
  std::byte* data_;
};

/// Those of `service_msgs/msg/ServiceEventInfo`: what a server sees.
constexpr uint8_t request_received = 1;
constexpr uint8_t response_sent = 2;

/// Those of all the publishers of a message's topic, with its own publisher's first.
std::vector<Qos> offers_for(const RosGraph& graph, const Event& message) {
  std::vector<Qos> offers{graph.endpoints()[message.source].qos};
  for (const Endpoint* other : graph.find(Role::Publisher, std::string(message.name))) {
    if (other->id != message.source) offers.push_back(other->qos);
  }
  return offers;
}

}  // namespace

const MessageType& EventWriter::wrapper(const std::string& name,
                                        const std::vector<const MessageType*>& parts) {
  const MessageType*& type = wrappers_[name];
  if (type == nullptr) type = &wrapper_type(name, parts);
  return *type;
}

void EventWriter::write(Recorder& recorder, const Event& event, Duration time) {
  const std::string name(event.name);
  const auto sequence = static_cast<uint32_t>(event.seq);
  if (event.kind == EventKind::Message) {
    const auto offers = [&] { return offers_for(graph_, event); };
    return recorder.write_offered(name, event.payload, time, event.publish_time, offers, sequence);
  }
  if (event.kind == EventKind::Lifecycle || event.kind == EventKind::Fault) {
    return recorder.write(event.kind == EventKind::Fault ? fault_topic : lifecycle_topic,
                          event.payload, time, {}, sequence);
  }

  const auto emit = [&](const std::string& suffix, const MessageType& type, const auto& fill) {
    const std::shared_ptr<void> message = type.create();
    fill(Slot(type.as_field(), message.get()));
    recorder.write(name + suffix, AnyMessage(type, message), time, {}, sequence);
  };
  // The two halves of a call have the same number. Those of an action have the goal as their
  // client.
  const auto emit_call = [&](const std::string& service, const MessageType& type, bool is_request,
                             const auto& fill) {
    emit(service + "/_service_event", type, [&](const Slot& message) {
      const Slot info = message["info"];
      info["event_type"].set(is_request ? request_received : response_sent);
      info["stamp"]["sec"].set(to_stamp(time).sec);
      info["stamp"]["nanosec"].set(to_stamp(time).nanosec);
      info["client_gid"].set(event.goal);
      const uint64_t number = event.kind == EventKind::Request ? event.seq : event.request;
      info["sequence_number"].set(static_cast<int64_t>(number));
      fill(message[is_request ? "request" : "response"]);
    });
  };
  const MessageType& payload = event.payload.type();
  const auto action_type = [&](const char* suffix) -> const MessageType& {
    return wrapper(payload.name().substr(0, payload.name().rfind('_')) + suffix, {&payload});
  };
  const auto with_goal = [&](const char* field) {
    return [&event, field](const Slot& message) {
      message["goal_id"]["uuid"].set(event.goal);
      if (field != nullptr) message[field].set(event.payload);
    };
  };

  switch (event.kind) {
    case EventKind::Goal:
      return emit_call("/_action/send_goal", action_type("_SendGoal_Event"), true,
                       with_goal("goal"));
    case EventKind::Rejected:
      return emit_call("/_action/send_goal", action_type("_SendGoal_Event"), false,
                       [](const Slot& response) { response["accepted"].set(false); });
    case EventKind::Feedback:
      return emit("/_action/feedback", action_type("_FeedbackMessage"), with_goal("feedback"));
    case EventKind::Cancel:
      return emit_call("/_action/cancel_goal",
                       wrapper("action_msgs/srv/CancelGoal_Event", {&payload}), true,
                       [&](const Slot& request) { request["goal_info"].set(event.payload); });
    case EventKind::Result:
      emit_call("/_action/get_result", action_type("_GetResult_Event"), true, with_goal(nullptr));
      return emit_call("/_action/get_result", action_type("_GetResult_Event"), false,
                       [&](const Slot& response) {
                         response["status"].set(event.status);
                         response["result"].set(event.payload);
                       });
    default: {
      const Endpoint& end = graph_.endpoints()[event.source];
      emit_call("", wrapper(end.type + "_Event", {end.message, end.response}),
                event.kind == EventKind::Request,
                [&](const Slot& half) { half.set(event.payload); });
    }
  }
}

}  // namespace rehearse
