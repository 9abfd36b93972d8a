// What only the sim world does for rclcpp nodes: exact time, QoS events, and reports of stuck
// nodes.

#include <thread>

#include <rclcpp/version.h>
#include <rclcpp_action/rclcpp_action.hpp>
#include <rosgraph_msgs/msg/clock.hpp>

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

// ros-navigation/navigation2#4390
SIM(ATenSecondRuleOnAWallTimerIsExact) {
  watch<Int32>("/alarm");
  bare("guard", [](Bare& node) {
    node.keep(node.create_wall_timer(
        10s, [out = node.create_publisher<Int32>("alarm", 1)] { out->publish(number(1)); }));
  });
  refute_message("/alarm", {.timeout = 9.999s});
  EXPECT_EQ(expect("/alarm", {.timeout = 1ms}).time, 10s);
}

// ros2/rclcpp#773
SIM_FAILURE(WaitingForAReplyInsideATimerNamesTheCallbackAndTheReply,
            "the response of \"/check\" that reached node /asker at 1.000 s",
            "of node /asker has waited since 1.000 s for a future", "robot::Asker::ask()") {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  launch<Asker>({}, false);
  expect<Int32>("/out");
}

SIM_FAILURE(ItFailsEvenIfNothingWasExpected, "deadlock", "the response of \"/check\"",
            "robot::Asker::ask()") {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  launch<Asker>({.executor = ExecutorKind::MultiThreaded}, false);
  sleep_for(2s);
}

SIM(TwoGroupsAndAMultiThreadedExecutorFixIt) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response().set__allowed(true));
  launch<Asker>({.executor = ExecutorKind::MultiThreaded}, true);
  expect_sequence<Int32>("/out", {data(1), data(1)});
  EXPECT_EQ(now(), 2s);
}

// intrinsic-dev/aic#195
SCENARIO(Sim, ANodeSeesZeroUntilALateFirstClock, .world = World::Sim,
         .use_sim_time = SimTime::External) {
  const auto node = bare("late", [](Bare& /*node*/) {});
  sleep_for(3s);
  EXPECT_EQ(node->now().seconds(), 0);
  rosgraph_msgs::msg::Clock clock;
  clock.clock.sec = 5000;
  publish("/clock", clock);
  EXPECT_EQ(node->now().seconds(), 5000);
}

SCENARIO(Sim, ANodeStartsAtTheStartTime, .world = World::Sim, .use_sim_time = SimTime::Manual,
         .start_time = 100s) {
  const auto node = bare("punctual", [](Bare& /*node*/) {});
  EXPECT_EQ(node->now().seconds(), 100);
  advance_time(250ms);
  EXPECT_EQ(node->now().seconds(), 100.25);
}

SIM(ABusyLoopOfSpinSomeMakesProgress) {
  const auto node = std::make_shared<rclcpp::Node>("busy");
  int ticks = 0;
  const auto timer = node->create_wall_timer(100ms, [&] { ++ticks; });
  rclcpp::executors::SingleThreadedExecutor executor;
  executor.add_node(node);
  for (const rclcpp::Time end = node->now() + 1550ms; node->now() < end;) executor.spin_some();
  EXPECT_EQ(ticks, 15);
}

SIM(ABurstIsHandledInNoTime) {
  int heard = 0;
  bare("sink", [&](Bare& node) {
    node.keep(node.create_wall_timer(1s, [] {}));
    node.keep(node.create_subscription<Int32>("in", rclcpp::QoS(rclcpp::KeepAll()),
                                              [&](const Int32& /*in*/) { ++heard; }));
  });
  for (int i = 0; i < 5000; ++i) publish("/in", number(i), {.settle = false});
  settle();
  EXPECT_EQ(heard, 5000);
  EXPECT_EQ(now(), 0s);
}

SIM(AQueueOverflowsAtItsDepthAndMessagesExpire) {
  std::vector<int> heard;
  bare("slow", [&](Bare& node) {
    node.keep(node.create_subscription<Int32>("in", rclcpp::QoS(3).lifespan(2500ms),
                                              [&](const Int32& in) {
                                                heard.push_back(in.data);
                                                std::this_thread::sleep_for(1s);
                                              }));
  });
  for (int i = 1; i <= 6; ++i) publish("/in", number(i), {.qos = Qos{.lifespan = 2500ms}});
  sleep_for(10s);
  EXPECT_THAT(heard, ElementsAre(1, 4, 5));
}

SIM(DeadlinesAndLivelinessRaiseEvents) {
  std::vector<std::string> events;
  const auto note = [&](const std::string& what) {
    events.push_back(what + " at " + std::to_string(now() / 1ms));
  };
  const rclcpp::QoS qos = rclcpp::QoS(1)
                              .deadline(2s)
                              .liveliness(rclcpp::LivelinessPolicy::ManualByTopic)
                              .liveliness_lease_duration(3s);
  rclcpp::Publisher<Int32>::SharedPtr out;
  bare("strict", [&](Bare& node) {
    rclcpp::PublisherOptions offered;
    offered.event_callbacks.deadline_callback = [&](auto& /*info*/) { note("offered deadline"); };
    offered.event_callbacks.liveliness_callback = [&](auto& /*info*/) { note("liveliness lost"); };
    out = node.keep(node.create_publisher<Int32>("n", qos, offered));
    rclcpp::SubscriptionOptions requested;
    requested.event_callbacks.deadline_callback = [&](auto& info) {
      note("deadline " + std::to_string(info.total_count));
    };
    requested.event_callbacks.liveliness_callback = [&](auto& info) {
      note("alive " + std::to_string(info.alive_count));
    };
    node.keep(node.create_subscription<Int32>("n", qos, [](const Int32& /*in*/) {}, requested));
  });
  out->publish(number(1));
  sleep_for(2s);
  out->publish(number(2));
  sleep_for(3.5s);
  EXPECT_THAT(events, testing::UnorderedElementsAre("alive 1 at 0", "offered deadline at 4000",
                                                    "deadline 1 at 4000", "liveliness lost at 5000",
                                                    "alive 0 at 5000"));
}

SIM(IncompatibleQosRaisesAnEvent) {
  bare("picky", [](Bare& node) {
    node.keep(node.create_subscription<Int32>("n", 1, [](const Int32& /*in*/) {}));
  });
  publish("/n", number(1), {.qos = Qos::sensor_data(), .subscribers = 0});
  expect_log(all_of(contains("incompatible QoS"), contains("RELIABILITY")), {.logger = "picky"});
}

SIM(NewDataCallbacksAreCalled) {
  const auto node = std::make_shared<rclcpp::Node>("eventful");
  const auto in = node->create_subscription<Int32>("n", 10, [](const Int32& /*in*/) {});
  publish("/n", number(1));
  size_t count = 0;
  in->set_on_new_message_callback([&](size_t more) { count += more; });
  EXPECT_EQ(count, 1U);
  publish("/n", number(2));
  EXPECT_EQ(count, 2U);
}

SIM(TheGraphHasUnitsAndWhatIsUnsupportedSaysSo) {
  launch<Doubler>();
  const auto node = std::make_shared<rclcpp::Node>("curious");
  EXPECT_THAT(node->get_node_names(), testing::IsSupersetOf({"/curious", "/doubler"}));
  EXPECT_EQ(node->get_publishers_info_by_topic("/out").at(0).node_name(), "doubler");
#if REHEARSE_SINCE_JAZZY
  const auto* support = rosidl_typesupport_cpp::get_message_type_support_handle<Int32>();
  EXPECT_THAT(node->get_publishers_info_by_topic("/out").at(0).topic_type_hash().value,
              testing::ElementsAreArray(support->get_type_hash_func(support)->value));
#endif
  EXPECT_THAT(node->get_topic_names_and_types().at("/in"), ElementsAre("std_msgs/msg/Int32"));
  EXPECT_THROW((void)node->create_publisher<Int32>("n", 1)->get_network_flow_endpoints(),
               rclcpp::exceptions::RCLError);
}

#if REHEARSE_SINCE_LYRICAL
SIM(TheGraphDescribesTheEndsOfAService) {
  launch<Asker>({}, false);
  const auto node = launch<Scaler>();
  const auto clients = node->get_clients_info_by_service("/check");
  ASSERT_EQ(clients.size(), 1U);
  EXPECT_EQ(clients[0].node_name(), "asker");
  EXPECT_EQ(clients[0].service_type(), "cleaner_msgs/srv/SafetyCheck");
  EXPECT_TRUE(node->get_servers_info_by_service("/check").empty());
  EXPECT_EQ(node->get_servers_info_by_service("/scaler/get_parameters").size(), 1U);
}
#endif

SIM(AnActionBetweenTwoRclcppNodesIsSeen) {
  using Handle = std::shared_ptr<rclcpp_action::ServerGoalHandle<Navigate>>;
  bare("server", [](Bare& node) {
    node.keep(rclcpp_action::create_server<Navigate>(
        &node, "go",
        [](auto& /*id*/, auto /*goal*/) { return rclcpp_action::GoalResponse::ACCEPT_AND_EXECUTE; },
        [](const Handle& /*goal*/) { return rclcpp_action::CancelResponse::REJECT; },
        [](const Handle& goal) {
          goal->publish_feedback(std::make_shared<Navigate::Feedback>(progress(50)));
          goal->succeed(std::make_shared<Navigate::Result>(arrived()));
        }));
  });
  bare("client", [](Bare& node) {
    rclcpp_action::Client<Navigate>::SendGoalOptions options;
    options.result_callback = [](const auto& /*outcome*/) {};
    node.keep(rclcpp_action::create_client<Navigate>(&node, "go"))->async_send_goal(to(3), options);
  });
  expect_sequence({goal<Navigate>("/go", matches({{"x", 3}})), feedback("/go", progress(50)),
                   result("/go", arrived())});
  refute_goal("/go", matches({{"x", 4}}));
}

SIM_FAILURE(ALoopBetweenNodesNamesItsTopics, "a zero-time loop", "/ping, in node /a",
            "/pong, in node /b") {
  for (const auto& [name, in, out] : {std::tuple("a", "ping", "pong"), {"b", "pong", "ping"}}) {
    launch<Scaler>(
        {.name = name, .remap = {{"in", in}, {"out", out}}, .parameters = {{"factor", 1}}});
  }
  publish("/ping", number(1));
}

}  // namespace
}  // namespace rehearse::test
