#pragma once

#include <set>
#include <string>

#include "rehearse/bus/bus.hpp"

namespace rehearse {

/// Records the events of an action whose server is not Rehearse's own, such as rclcpp's, from the
/// traffic of one of that server's topics or services. For any other name it does nothing.
class ActionWitness {
 public:
  ActionWitness(Bus& bus, const std::string& name);

  void note_message(const AnyMessage& message);
  void note_request(const AnyMessage& request);
  void note_response(const AnyMessage& request, const AnyMessage& response);

 private:
  Bus& bus_;
  std::string action_;
  /// "feedback", "send_goal".
  std::string part_;
  /// A result may be asked for more than once.
  std::set<GoalId, std::less<>> finished_;
};

}  // namespace rehearse
