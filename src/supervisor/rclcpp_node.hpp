#pragma once

// Making rclcpp nodes. Nothing here includes rclcpp: a node's own header has done that by the time
// that a template needs it.

#include <concepts>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace rclcpp {
class NodeOptions;
namespace node_interfaces {
class NodeBaseInterface;
}  // namespace node_interfaces
}  // namespace rclcpp

namespace rehearse {

/// An `rclcpp::Node`, a lifecycle node, or anything else that an executor can spin.
template <class T>
concept RclcppNode = requires(T& node) { node.get_node_base_interface(); };

namespace detail {

struct MadeNode {
  std::shared_ptr<void> object;
  std::shared_ptr<rclcpp::node_interfaces::NodeBaseInterface> base;
  /// Empty if the object cannot be asked.
  std::function<bool(const std::string&)> has_parameter = {};
};

template <RclcppNode T>
MadeNode made_of(const std::shared_ptr<T>& node) {
  MadeNode made{node, node->get_node_base_interface()};
  if constexpr (requires { node->has_parameter(std::string()); }) {
    made.has_parameter = [&self = *node](const std::string& name) {
      return self.has_parameter(name);
    };
  }
  return made;
}

template <class T, class... Arguments>
concept TakesNodeOptions = std::constructible_from<T, Arguments..., const rclcpp::NodeOptions&> ||
                           std::constructible_from<T, const rclcpp::NodeOptions&, Arguments...>;

/// Passes the options too, if the constructor takes them last or first.
template <RclcppNode T, class... Arguments>
std::shared_ptr<T> make_node([[maybe_unused]] const rclcpp::NodeOptions& options,
                             Arguments&&... arguments) {
  if constexpr (std::constructible_from<T, Arguments..., const rclcpp::NodeOptions&>) {
    return std::make_shared<T>(std::forward<Arguments>(arguments)..., options);
  } else if constexpr (TakesNodeOptions<T, Arguments...>) {
    return std::make_shared<T>(options, std::forward<Arguments>(arguments)...);
  } else {
    return std::make_shared<T>(std::forward<Arguments>(arguments)...);
  }
}

/// Configures and activates a lifecycle node. Throws if it refuses.
template <class T>
void activate_if_managed(T& node) {
  if constexpr (requires { node.get_current_state().label(), node.configure(), node.activate(); }) {
    if (node.get_current_state().label() == "unconfigured") node.configure();
    if (node.get_current_state().label() == "inactive") node.activate();
    if (const std::string state = node.get_current_state().label(); state != "active")
      throw std::runtime_error("the lifecycle node refused a transition, and is " + state);
  }
}

}  // namespace detail
}  // namespace rehearse
