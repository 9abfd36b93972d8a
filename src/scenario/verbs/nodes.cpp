#include "rehearse/scenario/verbs/nodes.hpp"

#include <array>
#include <ostream>

#include <fmt/format.h>
#include <lifecycle_msgs/srv/change_state.hpp>
#include <lifecycle_msgs/srv/get_state.hpp>
#include <rcl_interfaces/srv/get_parameters.hpp>
#include <rcl_interfaces/srv/set_parameters.hpp>

#include "rehearse/message/print.hpp"
#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/verbs/services.hpp"

namespace rehearse {
namespace {

using lifecycle_msgs::srv::ChangeState;
using lifecycle_msgs::srv::GetState;
using rcl_interfaces::srv::GetParameters;
using rcl_interfaces::srv::SetParameters;
using ValueMessage = rcl_interfaces::msg::ParameterValue;

/// The fields that hold a value, in the order of its types after "not set".
constexpr std::tuple value_fields{
    &ValueMessage::bool_value,          &ValueMessage::integer_value,
    &ValueMessage::double_value,        &ValueMessage::string_value,
    &ValueMessage::byte_array_value,    &ValueMessage::bool_array_value,
    &ValueMessage::integer_array_value, &ValueMessage::double_array_value,
    &ValueMessage::string_array_value};

template <class Visit>
void visit_field(size_t type, const Visit& visit) {
  size_t index = 0;
  std::apply([&](auto... field) { ((++index == type ? visit(field) : void()), ...); },
             value_fields);
}

ValueMessage to_message(const ParameterValue& value) {
  ValueMessage message;
  message.type = value.variant().index();
  visit_field(message.type,
              [&]<class T>(T ValueMessage::* field) { message.*field = value.as<T>(); });
  return message;
}

ParameterValue from_message(const ValueMessage& message) {
  ParameterValue value;
  visit_field(message.type, [&](auto field) { value = message.*field; });
  return value;
}

const char* label_of(NodeState state) {
  static constexpr std::array labels{"in a transition", "unconfigured", "inactive", "active",
                                     "finalized"};
  return labels.at(static_cast<size_t>(state));
}

const char* label_of(NodeTransition transition) {
  static constexpr std::array labels{"configure", "activate", "deactivate", "cleanup", "shutdown"};
  return labels.at(static_cast<size_t>(transition));
}

void require(const char* name, const std::string& node, const Attempt& attempt,
             const Location& where) {
  if (attempt) return;
  perform(name, node, where, [&](Verb& verb) { verb.fail(": " + attempt.reason); });
}

}  // namespace

std::ostream& operator<<(std::ostream& out, NodeState state) { return out << label_of(state); }

ParameterValue NodeVerbs::get_parameter(const std::string& node, const std::string& name,
                                        const CallOptions& options, const Location& where) {
  const auto values =
      ServiceVerbs::call_service<GetParameters>(
          node + "/get_parameters", GetParameters::Request().set__names({name}), options, where)
          .values;
  ParameterValue value = values.empty() ? ParameterValue() : from_message(values.front());
  require("get_parameter", node,
          {value != ParameterValue(), quote(name) + " is not declared, or has no value"}, where);
  return value;
}

Attempt NodeVerbs::try_set_parameter(const std::string& node, const std::string& name,
                                     const ParameterValue& value, const CallOptions& options,
                                     const Location& where) {
  SetParameters::Request request;
  request.parameters.emplace_back().set__name(name).set__value(to_message(value));
  const auto results =
      ServiceVerbs::call_service<SetParameters>(node + "/set_parameters", request, options, where)
          .results;
  if (!results.empty() && results.front().successful) return {};
  return {false,
          fmt::format("the node refused {} = {}: {}", name, value.text(),
                      results.empty() || results.front().reason.empty() ? "it gave no reason"
                                                                        : results.front().reason)};
}

void NodeVerbs::set_parameter(const std::string& node, const std::string& name,
                              const ParameterValue& value, const CallOptions& options,
                              const Location& where) {
  require("set_parameter", node, try_set_parameter(node, name, value, options, where), where);
}

Attempt NodeVerbs::try_transition(const std::string& node, NodeTransition transition,
                                  const CallOptions& options, const Location& where) {
  ChangeState::Request request;
  request.transition.label = label_of(transition);
  if (ServiceVerbs::call_service<ChangeState>(node + "/change_state", request, options, where)
          .success)
    return {};
  return {false, fmt::format("the node refused to {}, and is {}", label_of(transition),
                             label_of(get_state(node, options, where)))};
}

void NodeVerbs::transition(const std::string& node, NodeTransition transition,
                           const CallOptions& options, const Location& where) {
  require("transition", node, try_transition(node, transition, options, where), where);
}

NodeState NodeVerbs::get_state(const std::string& node, const CallOptions& options,
                               const Location& where) {
  const auto state = static_cast<NodeState>(
      ServiceVerbs::call_service<GetState>(node + "/get_state", GetState::Request(), options, where)
          .current_state.id);
  return state <= NodeState::Finalized ? state : NodeState::Unknown;
}

void NodeVerbs::expect_state(const std::string& node, NodeState state, const CallOptions& options,
                             const Location& where) {
  perform("expect_state", node, where, [&](Verb& verb) {
    constexpr auto interval = std::chrono::milliseconds(50);
    Scheduler& scheduler = verb.scheduler();
    const Duration deadline = scheduler.now() + verb.start_timeout(options.timeout);
    for (NodeState now = get_state(node, options, where); now != state;
         now = get_state(node, options, where)) {
      if (scheduler.now() >= deadline) {
        verb.fail_on_timeout(
            fmt::format("Expected: {}\nThe node is {}.", label_of(state), label_of(now)));
      }
      verb.check(scheduler.sleep_until(std::min(scheduler.now() + interval, deadline)));
    }
  });
}

}  // namespace rehearse
