#include <action_msgs/msg/goal_status_array.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using Goal = Navigate::Goal;
using Handle = MockGoal<Navigate>;

Navigate::Result until_canceled(const Goal& /*goal*/, Handle& handle) {
  handle.wait_for_cancel();
  return handle.canceled();
}

enum class Server : uint8_t { Mock, Unit, Process };

/// The same action server, in each of the three places where it can be.
class AnyServer : public ScenarioWithParam<Server> {
 protected:
  void SetUp() override {
    if (GetParam() == Server::Unit) {
      launch<Navigator>();
    } else if (GetParam() == Server::Process) {
      launch_process({PEER_PROGRAM, "navigator"});
    } else {
      mock_action<Navigate>("/navigate", drive, {.reject_if = matches({{"x", lt(0)}})});
    }
  }

  static std::optional<World> world_for_server() {
    return GetParam() == Server::Process ? std::optional(World::Live) : std::nullopt;
  }

 private:
  static Navigate::Result drive(const Goal& goal, Handle& handle) {
    handle.publish_feedback(progress(50));
    if (goal.x == 1000) return until_canceled(goal, handle);
    if (goal.x == 13) return handle.abort();
    handle.publish_feedback(progress(100));
    return arrived();
  }
};

std::string name_of(const testing::TestParamInfo<Server>& server) {
  return std::array{"Mock", "Unit", "Process"}.at(server.index);
}

INSTANTIATE_TEST_SUITE_P(Actions, AnyServer,
                         testing::Values(Server::Mock, Server::Unit, Server::Process), name_of);

SCENARIO_P(AnyServer, GivesFeedbackAndAResult, .world = world_for_server()) {
  const auto handle = send_goal<Navigate>("/navigate", to(10));
  EXPECT_EQ(expect_goal<Navigate>("/navigate").x, 10);
  EXPECT_EQ(expect_feedback(handle).progress, 50);
  EXPECT_EQ(expect_feedback("/navigate").as<Navigate::Feedback>().progress, 100);
  const Event outcome = expect_result("/navigate", matches({{"success", true}}));
  EXPECT_EQ(outcome.goal, handle.uuid);
  refute_goal("/navigate", {.timeout = briefly});
  EXPECT_FALSE(cancel_goal(handle));
}

SCENARIO_P(AnyServer, Rejects, .world = world_for_server()) {
  const auto handle = send_goal<Navigate>("/navigate", to(-1));
  EXPECT_EQ(expect_rejected_goal(handle).x, -1);
  send_goal<Navigate>("/navigate", to(-2));
  expect_rejected_goal("/navigate", matches({{"x", -2}}));
}

SCENARIO_P(AnyServer, Aborts, .world = world_for_server()) {
  send_goal<Navigate>("/navigate", to(13));
  EXPECT_FALSE(expect_result<Navigate>("/navigate", {.status = GoalStatus::Aborted}).success);
}

SCENARIO_P(AnyServer, CancelsOnlyTheGoalThatIsNamed, .world = world_for_server()) {
  const auto first = send_goal<Navigate>("/navigate", to(1000));
  const auto second = send_goal<Navigate>("/navigate", to(1000));
  EXPECT_NE(first.uuid, second.uuid);
  EXPECT_TRUE(cancel_goal(second));
  EXPECT_EQ(expect_cancel("/navigate").goal, second.uuid);
  expect_result(second, {.status = GoalStatus::Canceled});
  EXPECT_TRUE(cancel_goal(first));
  expect_cancel(first);
  expect_result(first, {.status = GoalStatus::Canceled});
}

SCENARIO(Actions, EachGoalHasItsOwnCursor) {
  launch<Navigator>();
  const auto first = send_goal<Navigate>("/navigate", to(1));
  const auto second = send_goal<Navigate>("/navigate", to(2));
  EXPECT_TRUE(expect_result(second).success);
  EXPECT_TRUE(expect_result(first).success);
}

FAILING_SCENARIO(Actions, AResultIsNotTakenTwice, SAYS("expect_result", "no new result")) {
  launch<Navigator>();
  const auto handle = send_goal<Navigate>("/navigate", to(1));
  expect_result("/navigate");
  expect_result(handle);
}

FAILING_SCENARIO(Actions, ExpectResultRequiresSuccess,
                 SAYS("expect_result \"/navigate\" timed out", "is not succeeded")) {
  launch<Navigator>();
  send_goal<Navigate>("/navigate", to(13));
  expect_feedback("/navigate");
  expect_result("/navigate", {.timeout = briefly});
}

FAILING_SCENARIO(Actions, ExpectResultOfOneGoalFailsAsSoonAsItEndsOtherwise,
                 SAYS("the goal ended as aborted"), .timeout = 1h) {
  launch<Navigator>();
  expect_result(send_goal<Navigate>("/navigate", to(13)));
}

FAILING_SCENARIO(Actions, ExpectResultOfARejectedGoalSaysSo, SAYS("the goal was rejected")) {
  launch<Navigator>();
  expect_result(send_goal<Navigate>("/navigate", to(-1)));
}

FAILING_SCENARIO(Actions, ExpectResultChecksThePayload, SAYS("success  true", "is not false")) {
  launch<Navigator>();
  expect_result(send_goal<Navigate>("/navigate", to(1)), matches({{"success", false}}));
}

FAILING_SCENARIO(Actions, ExpectFeedbackNeedsAMatch, SAYS("expect_feedback", "is not 75")) {
  launch<Navigator>();
  expect_feedback(send_goal<Navigate>("/navigate", to(1)), matches({{"progress", 75}}));
}

FAILING_SCENARIO(Actions, ExpectGoalNeedsAMatch, SAYS("expect_goal", "is not 2")) {
  mock_action<Navigate>("/navigate", arrived());
  expect_result(send_goal<Navigate>("/navigate", to(1)));
  expect_goal("/navigate", matches({{"x", 2}}), {.timeout = briefly});
}

FAILING_SCENARIO(Actions, RefuteGoalFailsOnAGoal, SAYS("refute_goal", "there was a goal")) {
  mock_action<Navigate>("/navigate", arrived());
  send_goal<Navigate>("/navigate", to(1));
  refute_goal<Navigate>("/navigate");
}

FAILING_SCENARIO(Actions, RefuteGoalNeedsAServer, SAYS("The action has no server")) {
  refute_goal<Navigate>("/navigate", {.timeout = briefly});
}

FAILING_SCENARIO(Actions, ExpectRejectedGoalFailsOnAnAcceptedOne,
                 SAYS("expect_rejected_goal", "ended as succeeded")) {
  mock_action<Navigate>("/navigate", arrived());
  expect_rejected_goal(send_goal<Navigate>("/navigate"));
}

FAILING_SCENARIO(Actions, ExpectCancelNeedsOne, SAYS("expect_cancel \"/navigate\" timed out")) {
  mock_action<Navigate>("/navigate", until_canceled);
  send_goal<Navigate>("/navigate");
  expect_cancel<Navigate>("/navigate", {.timeout = briefly});
}

FAILING_SCENARIO(Actions, RefuteCancelFailsOnOne, SAYS("refute_cancel", "there was a cancel")) {
  mock_action<Navigate>("/navigate", until_canceled);
  cancel_goal(send_goal<Navigate>("/navigate"));
  refute_cancel<Navigate>("/navigate");
}

FAILING_SCENARIO(Actions, AGoalNeedsAServer, SAYS("was not sent", "Did you mean \"/navigate\"?")) {
  launch<Navigator>();
  send_goal<Navigate>("/navigat", to(1), {.timeout = briefly});
}

FAILING_SCENARIO(Actions, CancelNeedsAnAnswer, SAYS("cancel_goal", "No answer came")) {
  mock_action<Navigate>("/navigate", arrived(), {.delay = forever});
  cancel_goal(send_goal<Navigate>("/navigate"), {.timeout = briefly});
}

SCENARIO(MockAction, TakesTimeBetweenFeedbacks) {
  mock_action<Navigate>("/navigate",
                        [](const Goal& /*goal*/, Handle& handle) {
                          handle.publish_feedback(progress(1));
                          handle.sleep_for(60ms);
                          handle.publish_feedback(progress(2));
                          sleep_for(40ms);
                          return arrived();
                        },
                        {.delay = 30ms});
  send_goal<Navigate>("/navigate");
  const auto events = expect_sequence(
      {goal("/navigate"), feedback("/navigate"), feedback("/navigate"), result("/navigate")});
  EXPECT_GE(events[1].time - events[0].time, 30ms);
  EXPECT_GE(events[2].time - events[1].time, 60ms);
  EXPECT_GE(events[3].time - events[2].time, 40ms);
  if (world() == World::Sim) {
    EXPECT_EQ(events[3].time, 130ms);
  }
}

SCENARIO(MockAction, WaitsForAMessageWhileTheBodyGoesOn) {
  watch<Int32>("/go");
  mock_action<Navigate>("/navigate", [](const Goal& /*goal*/, Handle& handle) {
    handle.publish_feedback(progress(0));
    return Navigate::Result().set__success(expect<Int32>("/go").data == 1);
  });
  const auto handle = send_goal<Navigate>("/navigate");
  expect_feedback(handle);
  publish("/go", number(1));
  EXPECT_TRUE(expect_result(handle).success);
}

FAILING_SCENARIO(MockAction, AVerbThatFailsInAHandlerEndsTheScenario,
                 SAYS("expect \"/go\" timed out", "mock_action \"/navigate\"")) {
  mock_action<Navigate>("/navigate", [](const Goal& /*goal*/, Handle& /*handle*/) {
    expect<Int32>("/go", {.timeout = briefly});
    return arrived();
  });
  expect_result(send_goal<Navigate>("/navigate"));
}

SCENARIO(MockAction, CanRefuseToCancel) {
  mock_action<Navigate>("/navigate", until_canceled, {.cancelable = false});
  EXPECT_FALSE(cancel_goal(send_goal<Navigate>("/navigate")));
}

FAILING_SCENARIO(MockAction, CannotEndAsCanceledUnasked, SAYS("nobody asked")) {
  mock_action<Navigate>("/navigate",
                        [](const Goal& /*goal*/, Handle& handle) { return handle.canceled(); });
  expect_result(send_goal<Navigate>("/navigate"), {.status = GoalStatus::Canceled});
}

FAILING_SCENARIO(MockAction, AHandlerThatThrowsIsNamed,
                 SAYS("mock_action \"/navigate\", handling a goal: threw a value of type int")) {
  mock_action<Navigate>(
      "/navigate", [](const Goal& /*goal*/, Handle& /*handle*/) -> Navigate::Result { throw 1; });
  expect_result(send_goal<Navigate>("/navigate"));
}

/// Fails the test if it is ever destroyed.
struct Tripwire {
  Tripwire() = default;
  Tripwire(const Tripwire&) = delete;
  Tripwire& operator=(const Tripwire&) = delete;
  ~Tripwire() { ADD_FAILURE() << "a handler went on after the body had returned"; }
};

SCENARIO(MockAction, IsNeitherResumedNorUnwoundAfterTheBody) {
  mock_action<Navigate>("/navigate", [](const Goal& /*goal*/, Handle& handle) {
    const Tripwire tripwire;
    handle.publish_feedback(progress(0));
    handle.sleep_for(1h);
    return arrived();
  });
  expect_feedback(send_goal<Navigate>("/navigate"));
}

}  // namespace
SCENARIO(Sim, AFinishedGoalStaysInTheStatus) {
  mock_action<Navigate>("/navigate", arrived());
  for (int i = 0; i < 2; ++i) expect_result(send_goal<Navigate>("/navigate"));
  std::vector<int> statuses;
  node("late")->create_subscription<action_msgs::msg::GoalStatusArray>(
      "/navigate/_action/status",
      [&](const auto& array) {
        for (const auto& goal : array.status_list) statuses.push_back(goal.status);
      },
      Qos::latched());
  settle();
  EXPECT_THAT(statuses, ElementsAre(4, 4));
}

}  // namespace rehearse::test
