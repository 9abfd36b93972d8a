// The events executors have no wait set, so all that Rehearse does to an executor is tried on them.
// These run in both worlds.

#include <rclcpp_action/rclcpp_action.hpp>
#include <rehearse/distribution/internal/executors.hpp>

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

#if !REHEARSE_SINCE_JAZZY

SIM_FAILURE(AnExecutorThatRclcppLacksIsRefused, "does not have that executor") {
  launch<Scaler>({.executor = ExecutorKind::Events});
}

#else

/// Makes a scenario for each events executor from the body that follows, which has `options`.
#define WITH_EVENTS_EXECUTORS(name)                                                 \
  struct name : Scenario {                                                          \
    static void run(const LaunchOptions& options);                                  \
  };                                                                                \
  SCENARIO(EventsExecutor, name) { name::run({.executor = ExecutorKind::Events}); } \
  SCENARIO(EventsCbgExecutor, name) {                                               \
    if (!distribution::has_events_cbg_executor) GTEST_SKIP();                       \
    name::run({.executor = ExecutorKind::EventsCbg});                               \
  }                                                                                 \
  void name::run(const LaunchOptions& options)

WITH_EVENTS_EXECUTORS(ServesTopicsAndParametersAcrossARestart) {
  watch<Int32>("/out");
  const auto scaler = launch<Scaler>(options);
  set_parameter(scaler, "factor", 5);
  publish("/in", number(2));
  expect_next("/out", data(10));
  scaler.restart();
  publish("/in", number(2));
  expect_next("/out", data(4));
  scaler.stop();
}

WITH_EVENTS_EXECUTORS(RunsTimersAndGetsResponses) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response().set__allowed(true));
  watch<Int32>("/out");
  bare(
      "asker",
      [](Bare& node) {
        node.every(100ms, [client = node.create_client<SafetyCheck>("check"),
                           out = node.advertise("out")] {
          client->async_send_request(std::make_shared<SafetyCheck::Request>(),
                                     [out](rclcpp::Client<SafetyCheck>::SharedFuture response) {
                                       out->publish(number(response.get()->allowed ? 1 : 0));
                                     });
        });
      },
      options);
  expect_sequence("/out", {data(1), data(1), data(1)});
  if (world() == World::Sim) {
    EXPECT_NEAR(now().count(), Duration(300ms).count(), Duration(1ms).count());
  }
}

WITH_EVENTS_EXECUTORS(ServesAnAction) {
  using Handle = std::shared_ptr<rclcpp_action::ServerGoalHandle<Navigate> >;
  bare(
      "server",
      [](Bare& node) {
        node.keep(rclcpp_action::create_server<Navigate>(
            &node, "go",
            [](auto& /*id*/, auto /*goal*/) {
              return rclcpp_action::GoalResponse::ACCEPT_AND_EXECUTE;
            },
            [](const Handle& /*goal*/) { return rclcpp_action::CancelResponse::REJECT; },
            [](const Handle& goal) {
              goal->succeed(std::make_shared<Navigate::Result>(arrived()));
            }));
      },
      options);
  EXPECT_EQ(expect_result(send_goal<Navigate>("/go", to(3))), arrived());
}

WITH_EVENTS_EXECUTORS(AHogDelaysMessagesRequestsAndTimers) {
  watch<Int32>("/out");
  const auto scaler = launch<Scaler>(options);
  Duration before = now();
  scaler.inject(Fault::hog(300ms));
  publish("/in", number(1));
  EXPECT_GE(expect_event(message("/out")).time - before, 300ms);

  before = now();
  scaler.inject(Fault::hog(300ms));
  EXPECT_EQ(get_parameter(scaler, "factor"), 2);
  EXPECT_GE(now() - before, 300ms);

  watch<Int32>("/tick");
  const auto ticker = bare(
      "ticker",
      [](Bare& node) {
        node.every(10ms, [out = node.advertise("tick")] { out->publish(number(1)); });
      },
      options);
  ticker.inject(Fault::hog(1h));
  settle();
  refute_message("/tick", {}, {.since = mark()});
}

WITH_EVENTS_EXECUTORS(AStallKeepsCallbacksFromRunning) {
  watch<Int32>("/out");
  const auto scaler = launch<Scaler>(options);
  scaler.inject(Fault::stall());
  publish("/in", number(1));
  refute_message("/out");
  EXPECT_EQ(scaler->heard(), 0);
  scaler.clear_fault();
  expect("/out", data(2));
  scaler.inject(Fault::crash());
}

WITH_EVENTS_EXECUTORS(IsToldOnlyOfRealQosMismatches) {
  if (is_on_zenoh()) GTEST_SKIP() << "Zenoh has no mismatches.";
  const auto complaints = std::make_shared<std::atomic<int> >(0);
  watch<Int32>("/out");
  bare(
      "best_effort",
      [&](Bare& node) {
        rclcpp::PublisherOptions told;
        told.event_callbacks.incompatible_qos_callback = [complaints](const auto& status) {
          *complaints = status.total_count;
        };
        node.subscribe("in", [out = node.advertise("out", rclcpp::SensorDataQoS(), told)](
                                 const Int32& in) { out->publish(in); });
      },
      options);
  publish("/in", number(1));
  expect("/out");
  settle();
  EXPECT_EQ(*complaints, 0);
  bare("strict", [](Bare& node) { node.subscribe("out", [](const Int32& /*in*/) {}); });
  eventually([&] { return *complaints > 0; });
  EXPECT_EQ(*complaints, 1);
}

WITH_EVENTS_EXECUTORS(IsToldOfMatches) {
  const auto matched = std::make_shared<std::atomic<size_t> >(0);
  bare(
      "source",
      [&](Bare& node) {
        rclcpp::PublisherOptions told;
        told.event_callbacks.matched_callback = [matched](const auto& status) {
          *matched = status.current_count;
        };
        node.advertise("n", 10, told);
      },
      options);
  const auto sink =
      bare("sink", [](Bare& node) { node.subscribe("n", [](const Int32& /*in*/) {}); });
  eventually([&] { return *matched == 1; });
  sink.stop();
  eventually([&] { return *matched == 0; });
}

SIM_FAILURE(AnEventsExecutorThatIsStuckProvesNoRefutation, "/in", "node /stuck") {
  watch<Int32>("/out");
  bare("stuck",
       [](Bare& node) {
         node.relay("in", "out");
         node.every(1ms, [] { std::this_thread::sleep_for(10s); });
       },
       {.executor = ExecutorKind::Events});
  sleep_for(2ms);
  publish("/in", number(1));
  refute_message("/out");
}

SIM_FAILURE(ALoopOnAnEventsExecutorIsReported, "a zero-time loop") {
  bare("echo", [](Bare& node) { node.relay("n", "n"); }, {.executor = ExecutorKind::Events});
  publish("/n", number(1));
}

#endif

}  // namespace
}  // namespace rehearse::test
