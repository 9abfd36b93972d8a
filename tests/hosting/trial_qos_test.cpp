// The scenario's own endpoints make no node warn about QoS, and hide no real mismatch.

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

/// Relays "in" to "out". Each incompatible peer of its publisher is counted in `complaints`.
void relay_with(const std::string& name, const rclcpp::QoS& in_qos, const rclcpp::QoS& out_qos,
                const std::shared_ptr<std::atomic<int>>& complaints = nullptr) {
  robot::bare(name, [&](robot::Bare& node) {
    rclcpp::PublisherOptions options;
    if (complaints) {
      options.event_callbacks.incompatible_qos_callback = [complaints](const auto& status) {
        *complaints = status.total_count;
      };
    }
    const auto out = node.create_publisher<Int32>("out", out_qos, options);
    node.keep(node.create_subscription<Int32>("in", in_qos,
                                              [out](const Int32& in) { out->publish(in); }));
  });
}

void subscribe_reliably_to_out() {
  robot::bare("strict", [](robot::Bare& node) {
    node.keep(node.create_subscription<Int32>("out", 10, [](const Int32& /*in*/) {}));
  });
}

SCENARIO(TrialQos, AWatchCausesNoWarningFromAnyKindOfPublisher) {
  watch<Int32>("/out");
  relay_with("best_effort", 10, rclcpp::SensorDataQoS());
  relay_with("reliable", 10, 10);
  relay_with("latched", 10, rclcpp::QoS(1).transient_local());
  publish("/in", number(1), {.subscribers = 3});
  expect_count("/out", 3, {.exactly = true});
  refute_log({.level = LogLevel::Warn});
}

SCENARIO(TrialQos, AnEarlyMockCausesNoWarningFromASubscription) {
  watch<Int32>("/out");
  mock_publisher("/in", 10ms, number(1));
  relay_with("latched", rclcpp::QoS(1).transient_local(), 10);
  expect("/out");
  refute_log({.level = LogLevel::Warn});
}

SCENARIO(TrialQos, ANodesCallbackCountsOnlyRealMismatches) {
  if (is_on_zenoh()) GTEST_SKIP() << "Zenoh has no mismatches.";
  const auto complaints = std::make_shared<std::atomic<int>>(0);
  watch<Int32>("/out");
  relay_with("best_effort", 10, rclcpp::SensorDataQoS(), complaints);
  publish("/in", number(1));
  expect("/out");
  settle();
  EXPECT_EQ(*complaints, 0);
  subscribe_reliably_to_out();
  eventually([&] { return *complaints > 0; });
  settle();
  EXPECT_EQ(*complaints, 1);
}

SCENARIO(TrialQos, ARealMismatchIsStillLogged) {
  if (is_on_zenoh()) GTEST_SKIP() << "Zenoh has no mismatches.";
  watch<Int32>("/out");
  subscribe_reliably_to_out();
  relay_with("best_effort", 10, rclcpp::SensorDataQoS());
  expect_log("incompatible QoS", {.logger = "best_effort"});
}

LIVE(TrialQos, AWatchPutsNoWarningOfAProcessInTheLog) {
  watch<Int32>("/out");
  launch_process({RCLCPP_PROGRAM, "--ros-args", "--disable-external-lib-logs"});
  publish("/in", number(1), {.timeout = 30s});
  expect("/out");
  refute_log({.level = LogLevel::Warn});
}

}  // namespace
}  // namespace rehearse::test
