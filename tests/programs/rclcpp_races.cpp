// Races that users of ROS 2 have reported. Each scenario passes in the orderly schedule.

#include <atomic>
#include <thread>

#include <rclcpp/rclcpp.hpp>
#include <rclcpp_action/rclcpp_action.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using ServerHandle = std::shared_ptr<rclcpp_action::ServerGoalHandle<Navigate>>;

/// Accepts every goal and every cancel, and hands each goal to `on_goal`.
class GoalServer : public rclcpp::Node {
 public:
  GoalServer(const std::function<void(ServerHandle)>& on_goal, const rclcpp::NodeOptions& options)
      : Node("server", options),
        server_(rclcpp_action::create_server<Navigate>(
            this, "navigate",
            [](const auto&...) { return rclcpp_action::GoalResponse::ACCEPT_AND_EXECUTE; },
            [](const auto& /*goal*/) { return rclcpp_action::CancelResponse::ACCEPT; }, on_goal)) {}

 private:
  rclcpp_action::Server<Navigate>::SharedPtr server_;
};

/// Sends a goal when it is told to, and repeats the feedback on "progress".
class GoalClient : public rclcpp::Node {
 public:
  explicit GoalClient(const rclcpp::NodeOptions& options) : Node("client", options) {}

 private:
  void send() {
    rclcpp_action::Client<Navigate>::SendGoalOptions options;
    options.feedback_callback = [this](const auto& /*goal*/, const auto& feedback) {
      progress_->publish(number(feedback->progress));
    };
    // Without this, nothing keeps the goal's handle.
    options.result_callback = [](const auto& /*result*/) {};
    client_->async_send_goal(to(1), options);
  }

  rclcpp_action::Client<Navigate>::SharedPtr client_ =
      rclcpp_action::create_client<Navigate>(this, "navigate");
  rclcpp::Publisher<Int32>::SharedPtr progress_ = create_publisher<Int32>("progress", 10);
  rclcpp::SubscriptionBase::SharedPtr go_ =
      create_subscription<Int32>("go", 10, [this](const Int32& /*go*/) { send(); });
};

// ros2/rclcpp#1679
SCENARIO(Races, FeedbackOvertakesTheGoalResponse) {
  launch<GoalServer>({}, [](const ServerHandle& goal) {
    goal->publish_feedback(std::make_shared<Navigate::Feedback>(progress(50)));
    goal->succeed(std::make_shared<Navigate::Result>());
  });
  watch<Int32>("/progress");
  launch<GoalClient>();
  publish("/go", number(1));
  expect("/progress", data(50));
}

// ros2/rclcpp#1454
SCENARIO(Races, CancelComesBeforeSpin) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  rclcpp::executors::SingleThreadedExecutor executor;
  const auto helper = std::make_shared<rclcpp::Node>("helper");
  executor.add_node(helper);
  std::thread spinner([&] { executor.spin(); });
  call_service<SafetyCheck>("/check", SafetyCheck::Request(), {.settle = false});
  executor.cancel();
  spinner.join();
}

/// A sensor whose cable is loose: every 200 ms it goes or comes back.
class LooseDriver : public rclcpp::Node {
 public:
  explicit LooseDriver(const rclcpp::NodeOptions& options) : Node("driver", options) { toggle(); }

 private:
  void toggle() {
    out_ = out_ ? nullptr : create_publisher<Int32>("source", 10);
    reading_ = out_ ? create_wall_timer(60ms, [this] { out_->publish(number(1)); }) : nullptr;
  }

  rclcpp::Publisher<Int32>::SharedPtr out_;
  rclcpp::TimerBase::SharedPtr reading_;
  rclcpp::TimerBase::SharedPtr cable_ = create_wall_timer(200ms, [this] { toggle(); });
};

// ros-tooling/topic_tools#49
SCENARIO(Races, AMessageBeatsTheRelaysDiscovery) {
  watch<Int32>("/copy");
  launch<LooseDriver>();
  sleep_for(200us);
  launch_component("topic_tools", "topic_tools::RelayNode",
                   {.parameters = {{"input_topic", "/source"}, {"output_topic", "/copy"}}});
  sleep_for(350ms);
  expect("/copy", {}, {.since = mark()});
}

// ros2/rclcpp#1599
SCENARIO(Races, AGoalSucceedsWhileItIsCanceled) {
  std::atomic<bool> is_over = false;
  std::jthread worker;
  const auto server = launch<GoalServer>({}, [&](const ServerHandle& goal) {
    worker = std::jthread([&, goal] {
      std::this_thread::sleep_for(100ms);
      const auto result = std::make_shared<Navigate::Result>();
      goal->is_canceling() ? goal->canceled(result) : goal->succeed(result);
      is_over = true;
    });
  });
  const auto goal = send_goal<Navigate>("/navigate");
  sleep_for(99'900us);
  cancel_goal(goal);
  eventually([&] { return is_over.load(); });
}

}  // namespace
}  // namespace rehearse::test
