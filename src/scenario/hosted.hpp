#pragma once

// rclcpp nodes in a scenario. Nothing here includes rclcpp: a node's own header has done that by
// the time that a template needs it.

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "rehearse/scenario/options.hpp"

namespace rclcpp {
class NodeOptions;
namespace node_interfaces {
class NodeBaseInterface;
}  // namespace node_interfaces
}  // namespace rclcpp

namespace rehearse {

class Verb;

/// An `rclcpp::Node`, a lifecycle node, or anything else that an executor can spin.
template <class T>
concept RclcppNode = requires(T& node) { node.get_node_base_interface(); };

/// How something that may be refused went.
struct [[nodiscard]] Attempt {
  bool succeeded = true;
  /// Why it was refused.
  std::string reason = {};

  explicit operator bool() const { return succeeded; }
};

namespace detail {

struct MadeNode {
  std::shared_ptr<void> object;
  std::shared_ptr<rclcpp::node_interfaces::NodeBaseInterface> base;
  /// Empty if the object cannot be asked.
  std::function<bool(const std::string&)> has_parameter = {};
};

using NodeFactory = std::function<MadeNode(const rclcpp::NodeOptions&)>;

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

/// Passes the options too, if the constructor takes them first or last.
template <RclcppNode T, class... Arguments>
NodeFactory factory_of(Arguments&&... arguments) {
  using Options = const rclcpp::NodeOptions&;
  // NOLINTBEGIN(modernize-avoid-c-arrays): an argument may be a string literal.
  return [&]([[maybe_unused]] Options options) {
    if constexpr (std::constructible_from<T, Arguments..., Options>) {
      return made_of(std::make_shared<T>(std::forward<Arguments>(arguments)..., options));
    } else if constexpr (std::constructible_from<T, Options, Arguments...>) {
      return made_of(std::make_shared<T>(options, std::forward<Arguments>(arguments)...));
    } else {
      return made_of(std::make_shared<T>(std::forward<Arguments>(arguments)...));
    }
  };
  // NOLINTEND(modernize-avoid-c-arrays)
}

/// One launch: a node, with the thread that spins it. It is never destroyed.
class Hosting {
 public:
  Hosting() = default;
  Hosting(const Hosting&) = delete;
  Hosting& operator=(const Hosting&) = delete;
  virtual ~Hosting() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Throws UsageError once it is stopped.
  [[nodiscard]] virtual std::shared_ptr<void> object() const = 0;
  virtual void stop(const Location& where) = 0;
  /// Stops a node that has refused to start, and so owes no declarations.
  virtual void discard(Verb& verb) = 0;
};

}  // namespace detail

/// A hosted rclcpp node. It runs until the scenario ends, whether or not this is kept.
template <class T = void>
class Hosted {
 public:
  explicit Hosted(detail::Hosting& hosting) : hosting_(&hosting) {}

  /// "/robot1/cleaner".
  [[nodiscard]] std::string name() const { return hosting_->name(); }
  /// So that a verb that takes a node's name takes this too.
  operator std::string() const { return name(); }

  /// The node itself. Throws UsageError once it is stopped.
  [[nodiscard]] std::shared_ptr<T> node() const {
    return std::static_pointer_cast<T>(hosting_->object());
  }
  std::shared_ptr<T> operator->() const { return node(); }

  /// Stops spinning it, and lets go of it, which destroys it unless something else holds it. From
  /// then on `rclcpp::ok()` is false on its threads.
  void stop(const Location& where = Location::current()) const { hosting_->stop(where); }

 private:
  detail::Hosting* hosting_;
};

}  // namespace rehearse
