// An ordinary rclcpp program, with none of Rehearse. It multiplies what it hears, on best effort.

#include <thread>

#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/int32.hpp>

int main(int argc, char** argv) {
  using std_msgs::msg::Int32;
  rclcpp::InitOptions options;
  if (const char* domain = std::getenv("PEER_DOMAIN")) options.set_domain_id(std::stoul(domain));
  rclcpp::init(argc, argv, options);
  const auto node = std::make_shared<rclcpp::Node>("peer");
  const int64_t factor = node->declare_parameter("factor", 2);
  if (factor == 0) return 3;
  if (factor < 0) return 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(node->declare_parameter("startup_ms", 0)));
  const int64_t exit_code = node->declare_parameter("exit_code", 0);
  const auto out = node->create_publisher<Int32>("out", rclcpp::SensorDataQoS());
  const auto in =
      node->create_subscription<Int32>("in", rclcpp::SensorDataQoS(), [&](const Int32& heard) {
        out->publish(Int32().set__data(static_cast<int>(factor * heard.data)));
      });
  rclcpp::spin(node);
  rclcpp::shutdown();
  return static_cast<int>(exit_code);
}
