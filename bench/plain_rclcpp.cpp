// The work of hosting.cpp in plain rclcpp, with none of Rehearse, on the rmw that the environment
// names. Prints the nanoseconds that the task in its argument took.

#include <future>
#include <iostream>
#include <thread>

#include <rclcpp_action/rclcpp_action.hpp>

#include "nodes.hpp"
#include "real_time.hpp"
#include "support/demo_types.hpp"

namespace rehearse::bench {
namespace {

/// ROS 2, with a thread that spins each node, from start to end.
class Ros {
 public:
  Ros() {
    const std::array argv{"plain", "--ros-args", "--disable-external-lib-logs"};
    rclcpp::init(argv.size(), argv.data());
  }
  Ros(const Ros&) = delete;
  Ros& operator=(const Ros&) = delete;
  ~Ros() {
    rclcpp::shutdown();
    for (std::thread& thread : threads_) thread.join();
  }

  template <class T, class... Arguments>
  std::shared_ptr<T> spin(Arguments... arguments) {
    auto node = std::make_shared<T>(arguments...);
    auto executor = std::make_shared<rclcpp::executors::SingleThreadedExecutor>();
    executor->add_node(node);
    threads_.emplace_back([node, executor] { executor->spin(); });
    return node;
  }

 private:
  std::vector<std::thread> threads_;
};

/// Returns the time for each round trip.
double play(int64_t trips) {
  std::promise<void> over;
  Ros ros;
  const auto ping = ros.spin<Player>("ping", "pong", [] {});
  const auto pong = ros.spin<Player>("pong", "ping", [&] { over.set_value(); });
  while (!ping->is_heard() || !pong->is_heard()) std::this_thread::yield();
  return time_each(std::max<int64_t>(trips, 1), [&] {
    ping->serve(2 * trips);
    over.get_future().wait();
  });
}

double set_up() {
  constexpr int tests = 20;
  play(0);
  return time_each(tests, [] {
    for (int i = 0; i < tests; ++i) play(0);
  });
}

double tick() {
  constexpr int ticks = 100;
  std::promise<void> over;
  int count = 0;
  Ros ros;
  ros.spin<Player>("pong", "ping", [&] {
    if (++count == ticks) over.set_value();
  });
  ros.spin<Clockwork>();
  return time_each(ticks, [&] { over.get_future().wait(); });
}

/// The server is another process.
double fibonacci() {
  Ros ros;
  const auto client =
      rclcpp_action::create_client<Fibonacci>(ros.spin<rclcpp::Node>("client"), "fibonacci");
  client->wait_for_action_server();
  return time_each(1, [&] {
    client->async_get_result(client->async_send_goal(Fibonacci::Goal().set__order(10)).get()).get();
  });
}

}  // namespace
}  // namespace rehearse::bench

int main(int argc, char** argv) {
  using namespace rehearse::bench;
  const std::map<std::string, double (*)()> tasks{{"set_up", set_up},
                                                  {"round_trip", [] { return play(20'000); }},
                                                  {"tick", tick},
                                                  {"fibonacci", fibonacci}};
  const double time = tasks.at(argc > 1 ? argv[1] : "")();
  std::cout << "time " << std::fixed << time << '\n';
}
