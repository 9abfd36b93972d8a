#include "rehearse/bus/action_witness.hpp"

#include "rehearse/bus/internal/action_protocol.hpp"

namespace rehearse {

using namespace action_protocol;

ActionWitness::ActionWitness(Bus& bus, const std::string& name) : bus_(bus) {
  if (!is_part_of_action(name)) return;
  action_ = public_name(name);
  part_ = name.substr(name.rfind('/') + 1);
}

void ActionWitness::note_message(const AnyMessage& message) {
  if (part_ != "feedback") return;
  action_protocol::record(bus_, EventKind::Feedback, action_, goal_id_of(message),
                          message.nested("feedback"));
}

void ActionWitness::note_request(const AnyMessage& request) {
  if (part_ == "send_goal") {
    action_protocol::record(bus_, EventKind::Goal, action_, goal_id_of(request),
                            request.nested("goal"));
  } else if (part_ == "cancel_goal") {
    const AnyMessage info = request.nested("goal_info");
    action_protocol::record(bus_, EventKind::Cancel, action_, goal_id_of(info), info);
  }
}

void ActionWitness::note_response(const AnyMessage& request, const AnyMessage& response) {
  if (part_ == "send_goal" && !is_accepted(response)) {
    action_protocol::record(bus_, EventKind::Rejected, action_, goal_id_of(request),
                            request.nested("goal"));
  } else if (part_ == "get_result" && finished_.insert(goal_id_of(request)).second) {
    action_protocol::record(bus_, EventKind::Result, action_, goal_id_of(request),
                            response.nested("result"), status_of(response));
  }
}

}  // namespace rehearse
