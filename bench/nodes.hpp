#pragma once

// The rclcpp nodes that run both in sim and on DDS.

#include <atomic>
#include <functional>

#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/int64.hpp>

namespace rehearse::bench {

using std_msgs::msg::Int64;

/// Passes on each number that it hears, less one. At zero it calls `on_zero` instead.
class Player : public rclcpp::Node {
 public:
  Player(const std::string& in, const std::string& out, const std::function<void()>& on_zero)
      : Node(in + "_player"),
        out_(create_publisher<Int64>(out, 10)),
        in_(create_subscription<Int64>(in, 10, [this, on_zero](const Int64& heard) {
          heard.data == 0 ? on_zero() : serve(heard.data - 1);
        })) {}

  void serve(int64_t number) const { out_->publish(Int64().set__data(number)); }
  [[nodiscard]] bool is_heard() const { return out_->get_subscription_count() > 0; }

 private:
  rclcpp::Publisher<Int64>::SharedPtr out_;
  rclcpp::SubscriptionBase::SharedPtr in_;
};

/// Publishes a zero on "pong" at 100 Hz.
class Clockwork : public rclcpp::Node {
 public:
  Clockwork() : Node("clockwork") {}

 private:
  rclcpp::Publisher<Int64>::SharedPtr out_ = create_publisher<Int64>("pong", 10);
  rclcpp::TimerBase::SharedPtr timer_ =
      create_wall_timer(std::chrono::milliseconds(10), [this] { out_->publish(Int64()); });
};

}  // namespace rehearse::bench
