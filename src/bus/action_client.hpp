#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rehearse/bus/action_type.hpp"
#include "rehearse/bus/service.hpp"
#include "rehearse/bus/topic.hpp"

namespace rehearse {

/// The client's side of ROS 2's action protocol. It records the events of its own goals when their
/// server is in another process.
class ActionClientCore : public Resource {
 public:
  /// Each is optional, and is called in a task.
  struct Handlers {
    std::function<void(bool accepted)> on_response = {};
    std::function<void(const AnyMessage& feedback)> on_feedback = {};
    std::function<void(GoalStatus status, const AnyMessage& result)> on_result = {};
  };

  ActionClientCore(Bus& bus, const Owner& owner, const std::string& action, const ActionType& type);

  /// The goal is held until there is a server.
  GoalId send_goal(const AnyMessage& goal, Handlers handlers);

  /// A server ignores a cancel for a goal that it has not accepted yet, so one is held until then.
  /// `on_answer` is optional, and learns whether the goal is now canceling.
  void cancel(const GoalId& id, std::function<void(bool)> on_answer);

  [[nodiscard]] bool is_ready() const;

 private:
  struct Goal {
    AnyMessage goal;
    Handlers handlers;
    bool is_answered = false;
    bool records = false;
    /// Feedback travels apart from the goal's response, and can overtake it.
    std::vector<AnyMessage> early_feedback = {};
    std::vector<std::function<void(bool)>> early_cancels = {};
  };

  void send_held();
  void handle_response(const GoalId& id, bool accepted);
  void handle_feedback(const AnyMessage& message);
  void handle_result(const GoalId& id, const AnyMessage& response);

  Bus& bus_;
  std::string name_;
  const ActionType& type_;
  std::map<GoalId, std::shared_ptr<Goal>, std::less<>> goals_;
  std::vector<GoalId> held_;
  TopicReader feedback_;
  ServiceClient cancel_client_;
  ServiceClient result_client_;
  ServiceClient goal_client_;
  GraphListener listener_;
};

}  // namespace rehearse
