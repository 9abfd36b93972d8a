// Nodes that always have work, since they make it for themselves.

#include "hosting/nodes.hpp"

#define FEEDS_ITSELF(name, cause)                                                                  \
  FAILING_SCENARIO(Sim, name, SAYS("a zero-time loop", cause ", in node /a"), .world = World::Sim, \
                   .zero_time_limit = 1000)

namespace rehearse::test {
namespace {

using robot::Bare;
using robot::bare;

/// Launches a node that answers each message on its topic with another, and has a timer too.
void launch_echo(ExecutorKind executor, rclcpp::IntraProcessSetting intra_process) {
  bare("a",
       [=](Bare& node) {
         rclcpp::PublisherOptions offered;
         rclcpp::SubscriptionOptions requested;
         offered.use_intra_process_comm = requested.use_intra_process_comm = intra_process;
         const auto out = node.create_publisher<Int32>("n", 10, offered);
         node.keep(node.create_subscription<Int32>(
             "n", 10, [out](const Int32& in) { out->publish(in); }, requested));
         node.keep(node.create_wall_timer(1s, [out] { out->publish(number(1)); }));
       },
       {.executor = executor});
  Scenario::sleep_for(2s);
}

FEEDS_ITSELF(ANodeThatFeedsItselfIsALoop, "/n") {
  launch_echo(ExecutorKind::SingleThreaded, rclcpp::IntraProcessSetting::Disable);
}

FEEDS_ITSELF(SoItIsWithAMultiThreadedExecutor, "/n") {
  launch_echo(ExecutorKind::MultiThreaded, rclcpp::IntraProcessSetting::Disable);
}

FEEDS_ITSELF(SoItIsWithIntraProcessComms, "an intra-process subscription") {
  launch_echo(ExecutorKind::SingleThreaded, rclcpp::IntraProcessSetting::Enable);
}

SCENARIO(Sim, ABurstLongerThanTheLimitIsNoLoop, .world = World::Sim, .zero_time_limit = 100) {
  int heard = 0;
  bare("sink", [&](Bare& node) {
    node.keep(node.create_subscription<Int32>("in", rclcpp::QoS(rclcpp::KeepAll()),
                                              [&](const Int32& /*in*/) { ++heard; }));
  });
  for (int i = 0; i < 5000; ++i) publish("/in", number(i), {.settle = false});
  settle();
  EXPECT_EQ(heard, 5000);
}

/// A message arrives for a callback group whose other callback is asleep.
void expect_a_busy_group_to_be_waited_for(rclcpp::IntraProcessSetting intra_process) {
  Scenario::watch<Int32>("/out");
  bare("a",
       [=](Bare& node) {
         rclcpp::PublisherOptions offered;
         rclcpp::SubscriptionOptions requested;
         offered.use_intra_process_comm = requested.use_intra_process_comm = intra_process;
         node.relay("n", "out", 10, requested);
         node.every(10s, [out = node.advertise("n", 10, offered)] {
           std::this_thread::sleep_for(1s);
           out->publish(number(1));
           std::this_thread::sleep_for(1s);
         });
       },
       {.executor = ExecutorKind::MultiThreaded});
  const Duration time = Scenario::expect_event(message("/out"), {.timeout = 15s}).time;
  EXPECT_GE(time, 12s);
  EXPECT_LE(time, 12s + 2ms);
}

SIM(AMultiThreadedExecutorThatWaitsForABusyGroupIsNoLoop) {
  expect_a_busy_group_to_be_waited_for(rclcpp::IntraProcessSetting::Disable);
}

SIM(NorIsItWithIntraProcessComms) {
  expect_a_busy_group_to_be_waited_for(rclcpp::IntraProcessSetting::Enable);
}

SCENARIO(Sim, ALoopThatPublishesAndSpinsUntilADeadlineEnds, .world = World::Sim,
         .zero_time_limit = 1000) {
  const auto node = std::make_shared<rclcpp::Node>("busy");
  const auto out = node->create_publisher<Int32>("n", 10);
  const auto in = node->create_subscription<Int32>("n", 10, [](const Int32& /*in*/) {});
  rclcpp::executors::SingleThreadedExecutor executor;
  executor.add_node(node);
  for (const rclcpp::Time end = node->now() + 100ms; node->now() < end; executor.spin_once(10ms))
    out->publish(number(1));
  EXPECT_LT(now(), 102ms);
}

}  // namespace
}  // namespace rehearse::test
