#pragma once

#include <functional>
#include <string>
#include <utility>

#include "rehearse/scenario/verbs/common.hpp"
#include "rehearse/scenario/verbs/mock_goal.hpp"

namespace rehearse {

namespace detail {

template <class A>
using ActionHandler = std::function<typename A::Result(const typename A::Goal&, MockGoal<A>&)>;

Mock mock_action(const Descriptor& action,
                 std::function<AnyMessage(const AnyMessage&, MockedGoal&)> handler,
                 const MockActionOptions& options, const Location& where);

/// Returns the action's full name, and the goal's id.
std::pair<std::string, GoalId> send_goal(const Descriptor& action, const AnyMessage& goal,
                                         const CallOptions& options, const Location& where);
bool cancel_goal(const Descriptor& goal, const CallOptions& options, const Location& where);

}  // namespace detail

/// The verbs on actions. A scenario sees the goals that it sends, and those that its mocks and
/// launched units send or receive. Each kind of event has a cursor of its own, and so has each
/// goal.
class ActionVerbs {
 public:
  /// Serves `action`, in place of any earlier mock of it. `handler` runs for each accepted goal and
  /// returns its result. It may wait, with its MockGoal or with any verb, while the world runs on.
  template <RosAction A>
  static Mock mock_action(const std::string& action, detail::ActionHandler<A> handler,
                          const MockActionOptions& options = {},
                          const Location& where = Location::current()) {
    auto erased = [handler = std::move(handler)](const AnyMessage& payload,
                                                 detail::MockedGoal& mocked) {
      MockGoal<A> typed(mocked);
      return AnyMessage(handler(payload.as<typename A::Goal>(), typed));
    };
    return detail::mock_action(goal<A>(action), std::move(erased), options, where);
  }
  /// Succeeds at once with `outcome`.
  template <RosAction A>
  static Mock mock_action(const std::string& action, typename A::Result outcome,
                          const MockActionOptions& options = {},
                          const Location& where = Location::current()) {
    return mock_action<A>(
        action, [outcome](const auto& /*goal*/, auto& /*handle*/) { return outcome; }, options,
        where);
  }

  template <RosAction A, class Other>
    requires(!std::convertible_to<Other, detail::ActionHandler<A>> &&
             !std::convertible_to<Other, typename A::Result>)
  static Mock mock_action(const std::string& /*action*/, Other /*handler*/,
                          const MockActionOptions& /*options*/ = {}) {
    static_assert(detail::is_never<Other>,
                  "mock_action takes a Result, or a handler that takes (const Goal&, auto& handle) "
                  "and returns a Result.");
    return Mock({});
  }

  /// Waits for a server and sends the goal. It does not wait for the goal to be accepted.
  template <RosAction A>
  static GoalHandle<A> send_goal(const std::string& action,
                                 typename A::Goal payload = typename A::Goal(),
                                 const CallOptions& options = {},
                                 const Location& where = Location::current()) {
    auto [name, uuid] =
        detail::send_goal(goal<A>(action), AnyMessage(std::move(payload)), options, where);
    return {std::move(name), uuid};
  }

  /// Asks the server to cancel the goal, once it has accepted it. Returns whether the server
  /// agreed.
  template <RosAction A>
  static bool cancel_goal(const GoalHandle<A>& handle, const CallOptions& options = {},
                          const Location& where = Location::current()) {
    return detail::cancel_goal(detail::describe(EventKind::Cancel, handle, {}), options, where);
  }

  /// Waits for a matching goal, whether or not it is then accepted.
  template <RosAction A>
  static typename A::Goal expect_goal(const std::string& action,
                                      detail::WhereGoal<A> condition = {},
                                      const WaitOptions& options = {},
                                      const Location& where = Location::current()) {
    return detail::expect("expect_goal", goal<A>(action, std::move(condition)),
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static typename A::Goal expect_goal(const std::string& action, const WaitOptions& options,
                                      const Location& where = Location::current()) {
    return expect_goal<A>(action, Condition(), options, where);
  }
  static Event expect_goal(const std::string& action, Condition condition = {},
                           const WaitOptions& options = {},
                           const Location& where = Location::current()) {
    return detail::expect("expect_goal", goal(action, std::move(condition)),
                          detail::without_qos(options), where);
  }
  static Event expect_goal(const std::string& action, const WaitOptions& options,
                           const Location& where = Location::current()) {
    return expect_goal(action, Condition(), options, where);
  }

  /// As `refute_message`. The action needs a mock or a launched unit to serve it.
  template <RosAction A>
  static void refute_goal(const std::string& action, detail::WhereGoal<A> condition = {},
                          const RefuteOptions& options = {},
                          const Location& where = Location::current()) {
    detail::refute("refute_goal", goal<A>(action, std::move(condition)), options, where);
  }
  template <RosAction A>
  static void refute_goal(const std::string& action, const RefuteOptions& options,
                          const Location& where = Location::current()) {
    refute_goal<A>(action, Condition(), options, where);
  }
  static void refute_goal(const std::string& action, Condition condition = {},
                          const RefuteOptions& options = {},
                          const Location& where = Location::current()) {
    detail::refute("refute_goal", goal(action, std::move(condition)), options, where);
  }
  static void refute_goal(const std::string& action, const RefuteOptions& options,
                          const Location& where = Location::current()) {
    refute_goal(action, Condition(), options, where);
  }

  /// Waits for matching feedback, on any goal of an action or on one goal.
  template <RosAction A>
  static typename A::Feedback expect_feedback(const std::string& action,
                                              detail::WhereFeedback<A> condition = {},
                                              const WaitOptions& options = {},
                                              const Location& where = Location::current()) {
    return detail::expect("expect_feedback", feedback<A>(action, std::move(condition)),
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static typename A::Feedback expect_feedback(const std::string& action, const WaitOptions& options,
                                              const Location& where = Location::current()) {
    return expect_feedback<A>(action, Condition(), options, where);
  }
  static Event expect_feedback(const std::string& action, Condition condition = {},
                               const WaitOptions& options = {},
                               const Location& where = Location::current()) {
    return detail::expect("expect_feedback", feedback(action, std::move(condition)),
                          detail::without_qos(options), where);
  }
  static Event expect_feedback(const std::string& action, const WaitOptions& options,
                               const Location& where = Location::current()) {
    return expect_feedback(action, Condition(), options, where);
  }
  template <RosAction A>
  static typename A::Feedback expect_feedback(const GoalHandle<A>& handle,
                                              detail::WhereFeedback<A> condition = {},
                                              const WaitOptions& options = {},
                                              const Location& where = Location::current()) {
    return detail::expect("expect_feedback", feedback(handle, std::move(condition)),
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static typename A::Feedback expect_feedback(const GoalHandle<A>& handle,
                                              const WaitOptions& options,
                                              const Location& where = Location::current()) {
    return expect_feedback(handle, Condition(), options, where);
  }

  /// Waits for a matching result of a goal that succeeded, or that ended as `.status`.
  template <RosAction A>
  static typename A::Result expect_result(const std::string& action,
                                          detail::WhereResult<A> condition = {},
                                          const ResultOptions& options = {},
                                          const Location& where = Location::current()) {
    return detail::expect("expect_result", result<A>(action, std::move(condition), options.status),
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static typename A::Result expect_result(const std::string& action, const ResultOptions& options,
                                          const Location& where = Location::current()) {
    return expect_result<A>(action, Condition(), options, where);
  }
  static Event expect_result(const std::string& action, Condition condition = {},
                             const ResultOptions& options = {},
                             const Location& where = Location::current()) {
    return detail::expect("expect_result", result(action, std::move(condition), options.status),
                          detail::without_qos(options), where);
  }
  static Event expect_result(const std::string& action, const ResultOptions& options,
                             const Location& where = Location::current()) {
    return expect_result(action, Condition(), options, where);
  }
  template <RosAction A>
  static typename A::Result expect_result(const GoalHandle<A>& handle,
                                          detail::WhereResult<A> condition = {},
                                          const ResultOptions& options = {},
                                          const Location& where = Location::current()) {
    return detail::expect("expect_result", result(handle, std::move(condition), options.status),
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static typename A::Result expect_result(const GoalHandle<A>& handle, const ResultOptions& options,
                                          const Location& where = Location::current()) {
    return expect_result(handle, Condition(), options, where);
  }

  /// Waits for the server to reject a matching goal.
  template <RosAction A>
  static typename A::Goal expect_rejected_goal(const std::string& action,
                                               detail::WhereGoal<A> condition = {},
                                               const WaitOptions& options = {},
                                               const Location& where = Location::current()) {
    return detail::expect("expect_rejected_goal",
                          detail::describe<A>(EventKind::Rejected, action, std::move(condition)),
                          detail::without_qos(options), where);
  }
  static Event expect_rejected_goal(const std::string& action, Condition condition = {},
                                    const WaitOptions& options = {},
                                    const Location& where = Location::current()) {
    return detail::expect("expect_rejected_goal",
                          {EventKind::Rejected, action, std::move(condition)},
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static typename A::Goal expect_rejected_goal(const GoalHandle<A>& handle,
                                               const WaitOptions& options = {},
                                               const Location& where = Location::current()) {
    return detail::expect("expect_rejected_goal", detail::describe(EventKind::Rejected, handle, {}),
                          detail::without_qos(options), where);
  }

  /// Waits for a request to cancel, whatever the server makes of it. The event's `goal` says which.
  template <RosAction A>
  static Event expect_cancel(const std::string& action, const WaitOptions& options = {},
                             const Location& where = Location::current()) {
    return detail::expect("expect_cancel", detail::describe<A>(EventKind::Cancel, action, {}),
                          detail::without_qos(options), where);
  }
  static Event expect_cancel(const std::string& action, const WaitOptions& options = {},
                             const Location& where = Location::current()) {
    return detail::expect("expect_cancel", {EventKind::Cancel, action},
                          detail::without_qos(options), where);
  }
  template <RosAction A>
  static Event expect_cancel(const GoalHandle<A>& handle, const WaitOptions& options = {},
                             const Location& where = Location::current()) {
    return detail::expect("expect_cancel", detail::describe(EventKind::Cancel, handle, {}),
                          detail::without_qos(options), where);
  }

  /// As `refute_goal`, for requests to cancel.
  template <RosAction A>
  static void refute_cancel(const std::string& action, const RefuteOptions& options = {},
                            const Location& where = Location::current()) {
    detail::refute("refute_cancel", detail::describe<A>(EventKind::Cancel, action, {}), options,
                   where);
  }
  static void refute_cancel(const std::string& action, const RefuteOptions& options = {},
                            const Location& where = Location::current()) {
    detail::refute("refute_cancel", {EventKind::Cancel, action}, options, where);
  }
};

}  // namespace rehearse
