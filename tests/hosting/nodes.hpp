#pragma once

// rclcpp nodes, written as their users would write them, with no thought of Rehearse.

#include <sys/mman.h>

#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <rclcpp/rclcpp.hpp>
#include <rclcpp_lifecycle/lifecycle_node.hpp>
#include <rehearse/distribution/distribution.hpp>

#include "support/common.hpp"

namespace robot {

using namespace std::chrono_literals;
using rehearse::test::number;
using std_msgs::msg::Int32;

/// A file in memory, so that a failing scenario leaves nothing behind.
inline std::string file_with(const std::string& text) {
  const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("yaml", 0));
  std::ofstream(path) << text;
  return path;
}

class Scaler : public rclcpp::Node {
 public:
  explicit Scaler(const rclcpp::NodeOptions& options) : Node("scaler", options) {
    if (declare_parameter("factor", 2) < 0) throw std::invalid_argument("a negative factor");
    declare_parameter("label", "none");
    declare_parameter("gains", std::vector<double>{1});
    guard_ = add_on_set_parameters_callback([](const std::vector<rclcpp::Parameter>& changes) {
      const bool is_zero = changes[0].get_name() == "factor" && changes[0].as_int() == 0;
      return rcl_interfaces::msg::SetParametersResult().set__successful(!is_zero).set__reason(
          "zero loses it all");
    });
  }

  [[nodiscard]] int heard() const { return heard_; }

 private:
  std::atomic<int> heard_ = 0;
  OnSetParametersCallbackHandle::SharedPtr guard_;
  rclcpp::Publisher<Int32>::SharedPtr out_ = create_publisher<Int32>("out", 10);
  rclcpp::SubscriptionBase::SharedPtr in_ =
      create_subscription<Int32>("in", 10, [this](const Int32& in) {
        ++heard_;
        out_->publish(number(static_cast<int>(get_parameter("factor").as_int()) * in.data));
      });
};

/// Takes no options, and makes a hidden node only later.
class Plain : public rclcpp::Node {
 public:
  Plain() : Node("plain") {}

 private:
  rclcpp::Node::SharedPtr hidden_;
  rclcpp::Publisher<Int32>::SharedPtr out_;
  rclcpp::TimerBase::SharedPtr timer_ = create_wall_timer(10ms, [this] {
    if (!hidden_) {
      hidden_ = std::make_shared<Node>("hidden");
      hidden_->declare_parameter("value", 0);
      out_ = hidden_->create_publisher<Int32>("out", 10);
    }
    const bool is_simulated = hidden_->get_parameter("use_sim_time").as_bool();
    out_->publish(number(static_cast<int>(hidden_->get_parameter("value").as_int()) +
                         (is_simulated ? 100 : 0)));
  });
};

class Managed : public rclcpp_lifecycle::LifecycleNode {
 public:
  explicit Managed(const rclcpp::NodeOptions& options) : LifecycleNode("managed", options) {}

  CallbackReturn on_configure(const rclcpp_lifecycle::State& /*from*/) override {
    if (!has_parameter("map")) declare_parameter("map", "home");
    return get_parameter("map").as_string().empty() ? CallbackReturn::FAILURE
                                                    : CallbackReturn::SUCCESS;
  }
};

/// Asks a service from inside a timer, and waits there for the answer.
class Asker : public rclcpp::Node {
 public:
  Asker(bool has_two_groups, const rclcpp::NodeOptions& options) : Node("asker", options) {
    if (has_two_groups)
      group_ = create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive);
    timer_ = create_wall_timer(1s, [this] { ask(); }, group_);
  }

  void ask() {
    const auto request = std::make_shared<cleaner::SafetyCheck::Request>();
    out_->publish(number(client_->async_send_request(request).get()->allowed ? 1 : 0));
  }

 private:
  rclcpp::CallbackGroup::SharedPtr group_;
  rclcpp::TimerBase::SharedPtr timer_;
  rclcpp::Client<cleaner::SafetyCheck>::SharedPtr client_ =
      create_client<cleaner::SafetyCheck>("check");
  rclcpp::Publisher<Int32>::SharedPtr out_ = create_publisher<Int32>("out", 1);
};

/// A node that a scenario fits out from outside.
class Bare : public rclcpp::Node {
 public:
  Bare(const std::string& name, const std::function<void(Bare&)>& fit_out,
       const rclcpp::NodeOptions& options)
      : Node(name, options) {
    fit_out(*this);
  }

  template <class T>
  std::shared_ptr<T> keep(std::shared_ptr<T> part) {
    parts_.push_back(part);
    return part;
  }

  rclcpp::Publisher<Int32>::SharedPtr advertise(const std::string& topic,
                                                const rclcpp::QoS& qos = 10,
                                                const rclcpp::PublisherOptions& options = {}) {
    return keep(create_publisher<Int32>(topic, qos, options));
  }

  rclcpp::Subscription<Int32>::SharedPtr subscribe(
      const std::string& topic, std::function<void(const Int32&)> callback,
      const rclcpp::QoS& qos = 10, const rclcpp::SubscriptionOptions& options = {}) {
    return keep(create_subscription<Int32>(topic, qos, std::move(callback), options));
  }

  rclcpp::Subscription<Int32>::SharedPtr relay(const std::string& from, const std::string& to,
                                               const rclcpp::QoS& qos = 10,
                                               const rclcpp::SubscriptionOptions& options = {}) {
    return subscribe(
        from, [out = advertise(to)](const Int32& in) { out->publish(in); }, qos, options);
  }

  void every(std::chrono::nanoseconds period, std::function<void()> callback) {
    keep(create_wall_timer(period, std::move(callback)));
  }

  /// The node joins it when it is destroyed.
  void start_thread(std::function<void()> work) { threads_.emplace_back(std::move(work)); }

 private:
  std::vector<std::shared_ptr<void>> parts_;
  std::vector<std::jthread> threads_;
};

inline rehearse::Hosted<Bare> bare(const std::string& name,
                                   const std::function<void(Bare&)>& fit_out,
                                   const rehearse::LaunchOptions& options = {}) {
  return rehearse::Scenario::launch<Bare>(options, name, fit_out);
}

}  // namespace robot

#define SIM(name) SCENARIO(Sim, name, .world = World::Sim)
#define SIM_FAILURE(name, ...) FAILING_SCENARIO(Sim, name, SAYS(__VA_ARGS__), .world = World::Sim)
