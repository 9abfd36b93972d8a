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
  /// For a lifecycle node of a graph, takes it from active to finalized.
  std::function<void()> wind_down = {};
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

/// `made_of`, after a lifecycle node has been configured and activated. Throws if that refuses.
template <RclcppNode T>
MadeNode managed(const std::shared_ptr<T>& node) {
  MadeNode made = made_of(node);
  if constexpr (requires {
                  node->get_current_state().label(), node->configure(), node->activate();
                }) {
    const auto state = [&self = *node] { return self.get_current_state().label(); };
    if (state() == "unconfigured") node->configure();
    if (state() == "inactive") node->activate();
    if (state() != "active")
      throw std::runtime_error("the lifecycle node refused a transition, and is " + state());
    made.wind_down = [state, &self = *node] {
      if (state() == "active") self.deactivate();
      if (state() == "inactive") self.cleanup();
      if (state() != "finalized") self.shutdown();
    };
  }
  return made;
}

}  // namespace detail
}  // namespace rehearse
