#pragma once

// rclcpp nodes in a scenario.

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "rehearse/scenario/launch_handle.hpp"
#include "rehearse/scenario/options.hpp"
#include "rehearse/supervisor/rclcpp_node.hpp"

namespace rehearse {

/// How something that may be refused went.
struct [[nodiscard]] Attempt {
  bool succeeded = true;
  /// Why it was refused.
  std::string reason = {};

  explicit operator bool() const { return succeeded; }
};

namespace detail {

using NodeFactory = std::function<MadeNode(const rclcpp::NodeOptions&)>;

template <RclcppNode T, class... Arguments>
NodeFactory factory_of(Arguments&&... arguments) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): an argument may be a string literal.
  return [&](const rclcpp::NodeOptions& options) {
    return made_of(make_node<T>(options, std::forward<Arguments>(arguments)...));
  };
  // NOLINTEND(modernize-avoid-c-arrays)
}

}  // namespace detail

/// A hosted rclcpp node.
template <class T = void>
class Hosted : public LaunchHandle {
 public:
  using LaunchHandle::LaunchHandle;

  /// The node itself. Throws UsageError once it is stopped.
  [[nodiscard]] std::shared_ptr<T> node() const { return std::static_pointer_cast<T>(object()); }
  std::shared_ptr<T> operator->() const { return node(); }
};

}  // namespace rehearse
