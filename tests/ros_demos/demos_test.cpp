// Unmodified programs of ros2/demos, as processes. They run for each ROS 2 install under /opt/ros
// or in AMENT_PREFIX_PATH that has them, and are skipped if there is none.

#include <filesystem>
#include <set>
#include <sstream>

#include <action_tutorials_interfaces/action/fibonacci.hpp>
#include <example_interfaces/action/fibonacci.hpp>
#include <example_interfaces/msg/string.hpp>
#include <example_interfaces/srv/add_two_ints.hpp>
#include <rehearse/kernel/posix.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

namespace fs = std::filesystem;
using example_interfaces::srv::AddTwoInts;

constexpr const char* fast_dds = "rmw_fastrtps_cpp";
constexpr const char* cyclone = "rmw_cyclonedds_cpp";

std::vector<std::string> find_installs() {
  std::set<std::string> prefixes;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator("/opt/ros", absent))
    prefixes.insert(entry.path());
  std::istringstream sourced(environment("AMENT_PREFIX_PATH").value_or(""));
  for (std::string prefix; std::getline(sourced, prefix, ':');) prefixes.insert(prefix);
  std::erase_if(prefixes, [](const std::string& prefix) {
    return !fs::exists(prefix + "/lib/demo_nodes_cpp");
  });
  if (prefixes.empty()) return {"none"};
  return {prefixes.begin(), prefixes.end()};
}

std::string name_of(const testing::TestParamInfo<std::string>& install) {
  std::string name = fs::path(install.param).filename();
  std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return name + std::to_string(install.index);
}

template <class Fibonacci>
typename Fibonacci::Feedback feedback(const std::vector<int32_t>& numbers) {
  typename Fibonacci::Feedback message;
  auto& [only_field] = message;
  only_field = numbers;
  return message;
}

class Demos : public ScenarioWithParam<std::string> {
 protected:
  /// Skips the scenario unless the install has these files under lib/.
  static bool has(const std::vector<std::string>& files) {
    const auto missing = std::ranges::find_if_not(
        files, [](const std::string& file) { return fs::exists(GetParam() + "/lib/" + file); });
    if (missing == files.end()) return true;
    [&] { GTEST_SKIP() << "No ROS 2 install with lib/" << *missing << " was found."; }();
    return false;
  }

  static std::optional<Process> start(const std::string& program, const std::string& rmw,
                                      std::optional<int> exit_code = {}) {
    if (!has({program, "lib" + rmw + ".so"})) return std::nullopt;
    return launch_process(
        {"bash", "-c",
         R"(source "$0/setup.bash" && exec "$0/lib/$1" --ros-args --disable-external-lib-logs)",
         GetParam(), program},
        {.env = {{"RMW_IMPLEMENTATION", rmw}}, .exit_code = exit_code});
  }

  /// Calls `work` with the types of the install's text and action, which Lyrical has moved.
  static void with_its_types(const auto& work) {
    const bool is_before_lyrical = !fs::exists(GetParam() + "/share/rosidl_buffer");
    if (is_before_lyrical) {
      work.template operator()<String, action_tutorials_interfaces::action::Fibonacci>();
    } else {
      work.template
      operator()<example_interfaces::msg::String, example_interfaces::action::Fibonacci>();
    }
  }

  static void hear_the_talker(const char* rmw) {
    with_its_types([&]<class Text, class Fibonacci> {
      watch<Text>("/chatter");
      if (!start("demo_nodes_cpp/talker", rmw)) return;
      const std::string first = expect<Text>("/chatter", data(contains("Hello World: "))).data;
      const std::string second = "Hello World: " + std::to_string(std::stoi(first.substr(13)) + 1);
      expect_next("/chatter", data(second));
      expect_log("Publishing: '" + second + "'", {.logger = "talker"});
      refute_log({.level = LogLevel::Warn, .logger = "talker"});
    });
  }

  static void talk_to_the_listener(const char* rmw) {
    if (!start("demo_nodes_cpp/listener", rmw)) return;
    with_its_types(
        []<class Text, class Fibonacci> { publish("/chatter", Text().set__data("grüß dich")); });
    expect_log("I heard: [grüß dich]", {.logger = "listener"});
  }
};

INSTANTIATE_TEST_SUITE_P(Ros2, Demos, testing::ValuesIn(find_installs()), name_of);

#define DEMO(name) SCENARIO_P(Demos, name, .world = World::Live, .timeout = 20s)

DEMO(TalkerOnFastDds) { hear_the_talker(fast_dds); }
DEMO(TalkerOnCyclone) { hear_the_talker(cyclone); }
DEMO(ListenerOnFastDds) { talk_to_the_listener(fast_dds); }
DEMO(ListenerOnCyclone) { talk_to_the_listener(cyclone); }

DEMO(AddTwoIntsServer) {
  if (!start("demo_nodes_cpp/add_two_ints_server", fast_dds)) return;
  for (const int64_t a : {2L, -7L, 1L << 40}) {
    EXPECT_EQ(
        call_service<AddTwoInts>("/add_two_ints", AddTwoInts::Request().set__a(a).set__b(3)).sum,
        a + 3);
  }
}

DEMO(AddTwoIntsClient) {
  mock_service<AddTwoInts>("/add_two_ints", AddTwoInts::Response().set__sum(99));
  const auto client = start("demo_nodes_cpp/add_two_ints_client", fast_dds, 0);
  if (!client) return;
  expect_service_call("/add_two_ints", matches({{"a", 2}, {"b", 3}}));
  expect_exit(*client);
  EXPECT_THAT(client->output(), testing::HasSubstr("Result of add_two_ints: 99"));
}

DEMO(FibonacciServer) {
  with_its_types([]<class Text, class Fibonacci> {
    if (!start("action_tutorials_cpp/fibonacci_action_server", fast_dds)) return;
    const auto small = send_goal<Fibonacci>("/fibonacci", typename Fibonacci::Goal().set__order(3));
    const auto large =
        send_goal<Fibonacci>("/fibonacci", typename Fibonacci::Goal().set__order(40));
    expect_feedback(small, feedback<Fibonacci>({0, 1, 1}));
    EXPECT_THAT(expect_result(small).sequence, ElementsAre(0, 1, 1, 2));
    EXPECT_TRUE(cancel_goal(large));
    expect_result(large, {.status = GoalStatus::Canceled});
    expect_rejected_goal(
        send_goal<Fibonacci>("/fibonacci", typename Fibonacci::Goal().set__order(9001)));
  });
}

DEMO(FibonacciClient) {
  with_its_types([]<class Text, class Fibonacci> {
    mock_action<Fibonacci>("/fibonacci",
                           [](const typename Fibonacci::Goal& /*goal*/, auto& handle) {
                             // rclcpp drops feedback that overtakes the goal's response.
                             expect_log("Goal accepted by server");
                             handle.publish_feedback(feedback<Fibonacci>({4, 5}));
                             expect_log("Next number in sequence received: 4 5");
                             return typename Fibonacci::Result().set__sequence({6, 7, 8});
                           });
    const auto client = start("action_tutorials_cpp/fibonacci_action_client", fast_dds, 0);
    if (!client) return;
    expect_goal("/fibonacci", matches({{"order", 10}}));
    expect_exit(*client);
    EXPECT_THAT(client->output(), testing::HasSubstr("Result received: 6 7 8"));
  });
}

}  // namespace
}  // namespace rehearse::test
