// Exploring and link faults, on rclcpp nodes.

#include <lifecycle_msgs/srv/change_state.hpp>

#include "hosting/nodes.hpp"
#include "support/installed.hpp"
#include "support/searches.hpp"

namespace rehearse::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// Naming the frames of a stack is slow, so these are reproduced fewer times than the planted bugs.
constexpr int repeats = 5;

// ros2/rclcpp#1679
TEST(Program, FindsFeedbackThatOvertakesTheGoalResponse) {
  EXPECT_THAT(expect_found(RACES_PROGRAM, "Races.FeedbackOvertakesTheGoalResponse", repeats),
              ContainsRegex("It fails when the message on /navigate/_action/feedback is delivered "
                            "before the response from /navigate/_action/send_goal"));
}

// ros2/rclcpp#1454
TEST(Program, FindsACancelBeforeSpinAndNamesTheJoin) {
  EXPECT_THAT(expect_found(RACES_PROGRAM, "Races.CancelComesBeforeSpin", repeats),
              ContainsRegex("the scenario's thread has waited since .* for the end of a thread"));
}

// ros-tooling/topic_tools#49
TEST(Program, FindsNoRaceInTheFixedRelay) {
  if (!is_installed("topic_tools")) GTEST_SKIP() << "no topic_tools";
  expect_nothing_found(RACES_PROGRAM, "Races.AMessageBeatsTheRelaysDiscovery");
}

TEST(Program, FindsTheRaceInTheUnfixedRelay) {
  const std::string prefix = UNFIXED_ROS "/topic_tools";
  SKIP_UNLESS_THERE_IS(prefix);
  const Variables overlay{{"AMENT_PREFIX_PATH", prefix + ":" + std::getenv("AMENT_PREFIX_PATH")},
                          {"LD_LIBRARY_PATH", prefix + "/lib:" + std::getenv("LD_LIBRARY_PATH")}};
  EXPECT_THAT(
      expect_found(RACES_PROGRAM, "Races.AMessageBeatsTheRelaysDiscovery", repeats, overlay),
      ContainsRegex("SIGSEGV.*In thread . of node /relay.*GenericPublisher::publish"));
}

// ros2/rclcpp#1599
TEST(Program, FindsNoRaceInTheFixedActionServer) {
  expect_nothing_found(RACES_PROGRAM, "Races.AGoalSucceedsWhileItIsCanceled");
}

TEST(Program, FindsTheRaceInTheUnfixedActionServer) {
  const std::string program = RACES_PROGRAM "_unfixed";
  SKIP_UNLESS_THERE_IS(program);
  EXPECT_THAT(expect_found(program, "Races.AGoalSucceedsWhileItIsCanceled", repeats),
              HasSubstr("invalid transition from state SUCCEEDED with event CANCEL_GOAL"));
}

// ros-navigation/navigation2#6556
SCENARIO(Sim, ABringUpLosesOnlyTheReplyOfATransition) {
  using lifecycle_msgs::srv::ChangeState;
  const auto managed = launch<robot::Managed>({.activate = false});
  inject("/managed/change_state", LinkFault::drop_response());
  const auto manager = std::make_shared<rclcpp::Node>("manager");
  const auto request = std::make_shared<ChangeState::Request>();
  request->transition.id = lifecycle_msgs::msg::Transition::TRANSITION_CONFIGURE;
  const auto client = manager->create_client<ChangeState>("/managed/change_state");
  auto reply = client->async_send_request(request);
  EXPECT_EQ(rclcpp::spin_until_future_complete(manager, reply, 2s),
            rclcpp::FutureReturnCode::TIMEOUT);
  EXPECT_EQ(get_state(managed), NodeState::Inactive);
}

SCENARIO(Sim, SlowDiscoveryShowsInRclcppsGraph) {
  inject("*", LinkFault::slow_discovery(1s));
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  node("listener")->create_subscription<Int32>("/n", [](const Int32& /*n*/) {});
  const auto asker = std::make_shared<rclcpp::Node>("asker");
  const auto out = asker->create_publisher<Int32>("/n", 1);
  EXPECT_EQ(out->get_subscription_count() + asker->count_subscribers("/n"), 0U);
  EXPECT_TRUE(asker->create_client<SafetyCheck>("/check")->wait_for_service(5s));
  EXPECT_GE(now(), 1s);
  settle();
  EXPECT_EQ(out->get_subscription_count() + asker->count_subscribers("/n"), 2U);
}

SCENARIO(Sim, APublisherWaitsForItsMessagesToArrive) {
  launch<Doubler>();
  inject("/in", LinkFault::delay(100ms));
  const auto talker = std::make_shared<rclcpp::Node>("talker");
  const auto out = talker->create_publisher<Int32>("/in", 1);
  out->publish(number(1));
  EXPECT_FALSE(out->wait_for_all_acked(50ms));
  EXPECT_TRUE(out->wait_for_all_acked(1s));
  EXPECT_EQ(now(), 100ms);
}

}  // namespace
SCENARIO(Sim, NoSeedShutsRclcppDownInTheMiddleOfACallback, .seeds = 50) {
  const auto asker = std::make_shared<rclcpp::Node>("asker");
  const auto out = asker->create_publisher<Int32>("/n", 1);
  const auto timer = asker->create_wall_timer(10ms, [node = asker.get(), out] {
    out->publish(number(1));
    std::mutex mutex;
    const std::lock_guard lock(mutex);
    EXPECT_EQ(node->count_publishers("/n"), 1U);
  });
  adopt(asker);
  expect<Int32>("/n");
}

}  // namespace rehearse::test
