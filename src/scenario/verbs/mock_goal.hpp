#pragma once

#include <utility>

#include "rehearse/scenario/options.hpp"

namespace rehearse {

namespace detail {

/// A goal in the hands of a mock's handler.
class MockedGoal {
 public:
  MockedGoal() = default;
  MockedGoal(const MockedGoal&) = delete;
  MockedGoal& operator=(const MockedGoal&) = delete;
  virtual ~MockedGoal() = default;

  virtual void publish_feedback(const AnyMessage& feedback) = 0;
  [[nodiscard]] virtual bool is_canceling() const = 0;
  virtual bool sleep_for(Duration span) = 0;
  virtual void end_as(GoalStatus status) = 0;
};

}  // namespace detail

/// What the handler of `mock_action` can do with its goal. It is valid until the handler returns.
template <RosAction A>
class MockGoal {
 public:
  using Result = typename A::Result;

  explicit MockGoal(detail::MockedGoal& goal) : goal_(goal) {}

  void publish_feedback(typename A::Feedback feedback) const {
    goal_.publish_feedback(AnyMessage(std::move(feedback)));
  }

  [[nodiscard]] bool is_canceling() const { return goal_.is_canceling(); }

  /// Lets `span` of steady time pass while the world runs. Returns false, at once, if the goal is
  /// canceling or comes to be.
  bool sleep_for(Span span) const { return goal_.sleep_for(span); }

  void wait_for_cancel() const { sleep_for(forever); }

  /// A handler that returns a result has succeeded, unless it returns it through one of these.
  /// `canceled` needs the goal to be canceling.
  [[nodiscard]] Result abort(Result result = Result()) const {
    goal_.end_as(GoalStatus::Aborted);
    return result;
  }
  [[nodiscard]] Result canceled(Result result = Result()) const {
    goal_.end_as(GoalStatus::Canceled);
    return result;
  }

 private:
  detail::MockedGoal& goal_;
};

}  // namespace rehearse
