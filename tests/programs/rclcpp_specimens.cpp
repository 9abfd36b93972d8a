// Tests with rclcpp nodes that hosting/program_test.cpp runs as a user would. Some are meant to
// fail.

#include <filesystem>
#include <thread>

#include <rehearse/live/network.hpp>

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

SCENARIO(Specimen, HasNoSocket, .world = World::Sim) {
  launch<Scaler>();
  publish("/in", number(1));
  EXPECT_STREQ(rmw_get_implementation_identifier(), "rmw_rehearse");
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    EXPECT_FALSE(std::stoi(entry.path().filename()) > 2 && entry.is_socket(gone)) << entry;
  }
}

/// Many callbacks are due at once, on many groups and threads, and the trace has their order.
/// `EXECUTOR` is the number of an ExecutorKind.
SCENARIO(Specimen, PrintsItsCallbackOrder, .world = World::Sim) {
  const auto executor = static_cast<ExecutorKind>(environment_number("EXECUTOR", 0, 3).value_or(1));
  std::string trace;
  for (const char* name : {"a", "b"}) {
    bare(name,
         [&](Bare& node) {
           const auto out = node.create_publisher<Int32>("n", 10);
           for (int i = 0; i < 6; ++i) {
             const std::string label = name + std::to_string(i);
             rclcpp::SubscriptionOptions options;
             options.callback_group = node.keep(
                 node.create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive));
             node.keep(node.create_wall_timer(
                 10ms,
                 [&trace, label, out, i] {
                   trace += "T" + label;
                   out->publish(number(i));
                   std::this_thread::sleep_for(1ms);
                 },
                 options.callback_group));
             node.keep(node.create_subscription<Int32>(
                 "n", 2,
                 [&trace, label](const Int32& in) { trace += label + std::to_string(in.data); },
                 options));
           }
         },
         {.executor = executor});
  }
  sleep_for(35ms);
  std::printf("trace=%zx/%zu;\n", std::hash<std::string>()(trace), trace.size());
}

SCENARIO(Specimen, RunsACommand) {
  bare("shell", [](Bare& /*node*/) {
    const std::optional<std::string> command = environment("COMMAND");
    if (command && std::system(command->c_str()) != 0) throw std::runtime_error("it failed");
  });
}

SCENARIO(Mess, LeavesNodesAndThreadsBehind, .world = World::Sim) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  launch<Asker>({}, false);
  expect<Int32>("/out");
}

TEST(Plain, UsesTheRealRmwInAPlainTest) {
  const PrivateDomain domain;
  const std::array argv{"test", "--ros-args", "--disable-external-lib-logs"};
  rclcpp::init(argv.size(), argv.data());
  EXPECT_STRNE(rmw_get_implementation_identifier(), "rmw_rehearse");
  EXPECT_EQ(rclcpp::Node("plain").get_name(), std::string("plain"));
  rclcpp::shutdown();
}

void use_a_scaler() {
  Scenario::watch<Int32>("/out");
  Scenario::launch<Scaler>();
  Scenario::publish("/in", number(1));
  Scenario::expect("/out", data(2));
}

SCENARIO(Last, InSim, .world = World::Sim) { use_a_scaler(); }
LIVE(Last, Live) { use_a_scaler(); }

}  // namespace
}  // namespace rehearse::test
