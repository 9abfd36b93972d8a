#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <gmock/gmock.h>

#include "rehearse/bus/action_type.hpp"
#include "rehearse/events/lifecycle.hpp"
#include "rehearse/scenario/misuse.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse {

/// A test of a payload whose type is known: a matcher, a whole `T` to be equal to, any predicate on
/// `T`, or a gMock matcher. By default, anything.
template <TopicType T>
class Where : public Condition {
 public:
  Where() = default;
  Where(Condition condition) : Condition(std::move(condition)) {}
  Where(const T& value) : Condition(value) {}

  template <class Test>
    requires(!std::derived_from<Test, Condition> && !std::same_as<Test, T>)
  Where(Test test) : Condition(rule_for(std::move(test))) {}

 private:
  template <class Test>
  static detail::RulePtr rule_for(Test test) {
    if constexpr (std::is_invocable_v<Test&, const T&>) {
      return detail::predicate_on<T>(std::move(test));
    } else if constexpr (!std::is_convertible_v<Test, testing::Matcher<const T&>>) {
      static_assert(detail::is_never<Test>,
                    "A condition must be a matcher, a message of the stream's type, or a predicate "
                    "that takes that type.");
      return nullptr;
    } else {
      const testing::Matcher<const T&> matcher = test;
      return detail::predicate(
          detail::parameter_for<T>(),
          [matcher](const FieldValue& value) { return matcher.Matches(detail::read_as<T>(value)); },
          "a message that " + testing::DescribeMatcher<const T&>(matcher),
          [matcher](const FieldValue& value) {
            testing::StringMatchResultListener why;
            matcher.MatchAndExplain(detail::read_as<T>(value), &why);
            return why.str().empty() ? "does not match" : "does not match, " + why.str();
          });
    }
  }
};

/// Describes events: their stream, and what they must be like. Make one with the functions below.
struct [[nodiscard]] Descriptor {
  EventKind kind;
  std::string name;
  Condition condition = {};
  /// If the stream's type was given, that of a topic, a service or an action, as `kind` needs.
  const MessageType* message = nullptr;
  std::optional<ServiceType> service = {};
  const ActionType* action = nullptr;
  /// For a result, how the goal must have ended.
  GoalStatus status = GoalStatus::Succeeded;
  /// Only the events of this goal.
  std::optional<GoalId> goal = {};
  /// For a node's lifecycle, what `condition` asks for.
  std::optional<Change> change = {};
};

/// A goal that `send_goal` sent.
template <RosAction A>
struct GoalHandle {
  /// The action's full name.
  std::string action;
  GoalId uuid{};
};

namespace detail {

template <RosAction A>
Descriptor describe(EventKind kind, std::string action, Condition condition) {
  return {.kind = kind,
          .name = std::move(action),
          .condition = std::move(condition),
          .action = &action_type_of<A>()};
}

template <RosAction A>
Descriptor describe(EventKind kind, const GoalHandle<A>& handle, Condition condition) {
  Descriptor descriptor = describe<A>(kind, handle.action, std::move(condition));
  descriptor.goal = handle.uuid;
  return descriptor;
}

inline Descriptor ending_as(GoalStatus status, Descriptor descriptor) {
  descriptor.status = status;
  return descriptor;
}

template <class A>
using WhereGoal = Where<typename A::Goal>;
template <class A>
using WhereFeedback = Where<typename A::Feedback>;
template <class A>
using WhereResult = Where<typename A::Result>;

}  // namespace detail

inline Descriptor message(std::string topic, Condition condition = {}) {
  return {EventKind::Message, std::move(topic), std::move(condition)};
}

template <TopicType T>
Descriptor message(std::string topic, Where<T> condition = {}) {
  Descriptor descriptor{EventKind::Message, std::move(topic), std::move(condition)};
  if constexpr (RosMessage<T>) descriptor.message = &type_of<T>();
  return descriptor;
}

/// A request to a service.
inline Descriptor service_call(std::string service, Condition condition = {}) {
  return {EventKind::Request, std::move(service), std::move(condition)};
}

template <RosService S>
Descriptor service_call(std::string service, Where<typename S::Request> condition = {}) {
  return {.kind = EventKind::Request,
          .name = std::move(service),
          .condition = std::move(condition),
          .service = service_type_of<S>()};
}

inline Descriptor goal(std::string action, Condition condition = {}) {
  return {EventKind::Goal, std::move(action), std::move(condition)};
}

template <RosAction A>
Descriptor goal(std::string action, detail::WhereGoal<A> condition = {}) {
  return detail::describe<A>(EventKind::Goal, std::move(action), std::move(condition));
}

inline Descriptor feedback(std::string action, Condition condition = {}) {
  return {EventKind::Feedback, std::move(action), std::move(condition)};
}

template <RosAction A>
Descriptor feedback(std::string action, detail::WhereFeedback<A> condition = {}) {
  return detail::describe<A>(EventKind::Feedback, std::move(action), std::move(condition));
}

template <RosAction A>
Descriptor feedback(const GoalHandle<A>& handle, detail::WhereFeedback<A> condition = {}) {
  return detail::describe(EventKind::Feedback, handle, std::move(condition));
}

/// The result of a goal that ended as `status`.
inline Descriptor result(std::string action, Condition condition = {},
                         GoalStatus status = GoalStatus::Succeeded) {
  return detail::ending_as(status, {EventKind::Result, std::move(action), std::move(condition)});
}

template <RosAction A>
Descriptor result(std::string action, detail::WhereResult<A> condition = {},
                  GoalStatus status = GoalStatus::Succeeded) {
  return detail::ending_as(
      status, detail::describe<A>(EventKind::Result, std::move(action), std::move(condition)));
}

template <RosAction A>
Descriptor result(const GoalHandle<A>& handle, detail::WhereResult<A> condition = {},
                  GoalStatus status = GoalStatus::Succeeded) {
  return detail::ending_as(status,
                           detail::describe(EventKind::Result, handle, std::move(condition)));
}

/// An event in the lifecycle of a node that is launched or supervised. `detail` is a condition on a
/// string: see Change.
Descriptor node_event(std::string node, Change change, const Condition& detail = {});

inline Descriptor started(std::string node) { return node_event(std::move(node), Change::Started); }
inline Descriptor exited(std::string node) { return node_event(std::move(node), Change::Exited); }
inline Descriptor crashed(std::string node) {
  return node_event(std::move(node), Change::Exited, "crashed");
}
inline Descriptor stale(std::string node) { return node_event(std::move(node), Change::Stale); }
inline Descriptor recovered(std::string node) {
  return node_event(std::move(node), Change::Recovered);
}

/// A step of `expect_workflow`. Its word appears in the failure report.
struct Step {
  const char* word;
  Descriptor descriptor;
};

inline Step given(Descriptor descriptor) { return {"given", std::move(descriptor)}; }
inline Step then(Descriptor descriptor) { return {"then", std::move(descriptor)}; }

}  // namespace rehearse
