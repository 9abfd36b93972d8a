// rclcpp nodes in sim, beside the same work in plain rclcpp on the faster DDS vendor.

#include <filesystem>

#include <rehearse/live/network.hpp>
#include <rehearse/live/process.hpp>

#include "exploring.hpp"
#include "nodes.hpp"
#include "support/demo_types.hpp"

namespace rehearse::bench {
namespace {

using namespace std::chrono_literals;

/// Runs a task of plain_rclcpp on each vendor, beside `server` if there is one. Returns the best.
double best_vendor(const std::string& task, const std::string& server) {
  double best = INFINITY;
  for (const std::string rmw : {"rmw_fastrtps_cpp", "rmw_cyclonedds_cpp"}) {
    if (!std::filesystem::exists(ROS_LIBRARIES "/lib" + rmw + ".so")) continue;
    const PrivateDomain domain;
    // Fast DDS keeps its own settings, which are faster than those of a live scenario.
    const Loopback::Variables environment =
        Loopback::variables_for_program({{"RMW_IMPLEMENTATION", rmw},
                                         {"FASTRTPS_DEFAULT_PROFILES_FILE", ""},
                                         {"FASTDDS_DEFAULT_PROFILES_FILE", ""}});
    std::optional<ChildProcess> beside;
    if (!server.empty())
      beside.emplace(
          ChildProcess::Command{{server, "--ros-args", "--disable-external-lib-logs"}, environment},
          [] {});
    const ChildProcess plain({{PLAIN_PROGRAM, task}, environment}, [] {});
    if (plain.exit_status(2min) != 0) throw std::runtime_error(plain.output());
    best = std::min(best, std::stod(plain.output().substr(plain.output().rfind("time ") + 5)));
  }
  return best;
}

/// In a process of its own, so that this one, which every sim run is forked from, loads no DDS.
double on_dds(const std::string& task, const std::string& server = "") {
  return measure({.world = World::Live, .hang_limit = 5min},
                 [&]() -> Figures { return {{"ns", best_vendor(task, server)}}; })
      .at("ns");
}

void race(const std::string& what, const std::string& task, const std::function<double()>& in_sim,
          double target) {
  const std::string dds = what + ", on DDS";
  const std::string sim = what + ", in sim";
  const Figures figures = side_by_side({[&]() -> Figures { return {{dds, on_dds(task)}}; },
                                        [&]() -> Figures { return {{sim, in_sim()}}; }});
  compare(figures, dds, sim, Target{target, true});
}

double in_scenario(const std::function<double()>& body) {
  return measure({.world = World::Sim, .zero_time_limit = UINT32_MAX},
                 [&]() -> Figures { return {{"ns", body()}}; })
      .at("ns");
}

/// The time of a whole test, with its process.
double per_test(const std::function<double()>& body) {
  constexpr int tests = 100;
  return time_each(tests, [&] {
    for (int i = 0; i < tests; ++i) in_scenario(body);
  });
}

double play_in_sim(int64_t trips) {
  bool is_over = false;
  const auto ping = Scenario::launch<Player>({}, "ping", "pong", [] {});
  Scenario::launch<Player>({}, "pong", "ping", [&] { is_over = true; });
  const double time = time_each(std::max<int64_t>(trips, 1), [&] {
    ping->serve(2 * trips);
    Scenario::settle();
  });
  EXPECT_TRUE(is_over);
  return time;
}

TEST(Bench, RclcppSetUp) {
  race(
      "a test with two nodes and one message", "set_up",
      [] { return per_test([] { return play_in_sim(0); }); }, 4);
}

TEST(Bench, RclcppRoundTrip) {
  race(
      "round trip between two rclcpp nodes", "round_trip",
      [] { return in_scenario([] { return play_in_sim(100'000); }); }, 2);
}

double tick_in_sim() {
  static constexpr int ticks = 100'000;
  int count = 0;
  Scenario::launch<Player>({}, "pong", "ping", [&] { ++count; });
  Scenario::launch<Clockwork>();
  const double time = time_each(ticks, [] { Scenario::sleep_for(ticks * 10ms); });
  EXPECT_EQ(count, ticks);
  return time;
}

TEST(Bench, RclcppTimer) {
  race(
      "one tick of a 100 Hz timer with a subscriber", "tick",
      [] { return in_scenario(tick_in_sim); }, 1000);
}

TEST(Bench, SeedsOfRclcppNodes) {
  measure_search("two rclcpp nodes", 250, [] {
    bool is_heard = false;
    Scenario::launch<Player>({}, "pong", "ping", [&] { is_heard = true; });
    Scenario::launch<Clockwork>();
    Scenario::eventually([&] { return is_heard; });
  });
}

double fibonacci_in_sim() {
  Scenario::launch_component("action_tutorials_cpp", "action_tutorials_cpp::FibonacciActionServer");
  // Its lines would bury the figures. They are still formatted and written.
  EXPECT_NE(std::freopen("/dev/null", "w", stderr), nullptr);
  return time_each(1, [] {
    Scenario::expect_result(
        Scenario::send_goal<Fibonacci>("/fibonacci", Fibonacci::Goal().set__order(10)),
        {.timeout = 10s});
  });
}

TEST(Bench, RclcppFibonacci) {
  const std::string dds = "the 9 s Fibonacci goal, on DDS";
  const std::string sim = "the 9 s Fibonacci goal, in sim";
  const std::string whole = "the same in sim, with its process and loading the server";
  Figures figures = side_by_side({[&]() -> Figures {
    return {{sim, in_scenario(fibonacci_in_sim)}, {whole, per_test(fibonacci_in_sim)}};
  }});
  figures[dds] = on_dds("fibonacci", ROS_LIBRARIES "/action_tutorials_cpp/fibonacci_action_server");
  compare(figures, dds, sim, Target{1000, true});
  compare(figures, dds, whole, {});
}

}  // namespace
}  // namespace rehearse::bench
