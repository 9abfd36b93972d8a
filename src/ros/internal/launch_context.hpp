#pragma once

#include <functional>
#include <vector>

#include <rclcpp/contexts/default_context.hpp>

namespace rehearse::ros {

/// The default context of the scenario's process, whichever thread asks.
rclcpp::contexts::DefaultContext::SharedPtr scenario_context();

/// What a launch's threads get as rclcpp's default context. As in a process of its own, it has its
/// own global arguments, intra-process communication and shutdown.
///
/// Its nodes are still made on the middleware of the scenario's context. In the live world they
/// then share a DDS participant, and need no time to discover one another.
class LaunchContext {
 public:
  /// `arguments` must outlive it. `on_shutdown` is called on the thread that shuts it down.
  LaunchContext(const rcl_arguments_t& arguments, std::function<void()> on_shutdown);
  LaunchContext(const LaunchContext&) = delete;
  LaunchContext& operator=(const LaunchContext&) = delete;

  [[nodiscard]] const rclcpp::contexts::DefaultContext::SharedPtr& get() const { return context_; }

  /// Whether `arguments` are the global ones of this context, or of the scenario's.
  [[nodiscard]] bool are_global(const rcl_arguments_t* arguments) const;

  /// The context to give rcl for a node that asks for `wanted`.
  rcl_context_t* for_node(rcl_context_t* wanted);

  /// For a program that chooses its DDS domain in `rclcpp::init`, before it has made a node.
  void move_to_domain(size_t domain);

 private:
  void init(size_t domain);

  std::function<void()> on_shutdown_;
  rclcpp::contexts::DefaultContext::SharedPtr context_;
  /// Destroying a context shuts it down, which would end the launch.
  std::vector<rclcpp::Context::SharedPtr> replaced_;
  rcl_context_t node_context_;
};

}  // namespace rehearse::ros
