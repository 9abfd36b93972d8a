#pragma once

#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

#include "rehearse/scenario/hosted.hpp"

namespace rehearse {

namespace detail {

/// `make` is kept for restarts if it `is_repeatable`.
std::shared_ptr<Launch> host(const char* verb, const std::type_info& type, const NodeFactory& make,
                             bool is_repeatable, const LaunchOptions& options,
                             const Location& where);
std::shared_ptr<Launch> host_executable(const std::string& package, const std::string& program,
                                        const LaunchOptions& options, const Location& where);
Attempt try_host(const std::type_info& type, const NodeFactory& make, const LaunchOptions& options,
                 const Location& where);

}  // namespace detail

/// The verbs that run rclcpp nodes in the scenario's process. Each node is made and spun on a
/// thread of its own. In sim they return once the world has settled. They need ROS 2.
class HostingVerbs {
 public:
  template <RclcppNode T>
  static Hosted<T> launch(const LaunchOptions& options = {},
                          const Location& where = Location::current()) {
    return Hosted<T>(
        detail::host("launch", typeid(T), detail::factory_of<T>(), true, options, where));
  }

  /// The same, for a constructor that takes arguments besides any NodeOptions.
  template <RclcppNode T, class... Arguments>
    requires(sizeof...(Arguments) > 0)
  static Hosted<T> launch(const LaunchOptions& options, Arguments&&... arguments) {
    return Hosted<T>(detail::host("launch", typeid(T),
                                  detail::factory_of<T>(std::forward<Arguments>(arguments)...),
                                  false, options, options.where));
  }

  /// For a launch that should be refused, by the constructor or by a lifecycle transition.
  template <RclcppNode T, class... Arguments>
  static Attempt try_launch(const LaunchOptions& options = {}, Arguments&&... arguments) {
    return detail::try_host(typeid(T), detail::factory_of<T>(std::forward<Arguments>(arguments)...),
                            options, options.where);
  }

  /// Loads an installed component, as a component container does.
  static Hosted<> launch_component(const std::string& package, const std::string& class_name,
                                   const LaunchOptions& options = {},
                                   const Location& where = Location::current());
  static Attempt try_launch_component(const std::string& package, const std::string& class_name,
                                      const LaunchOptions& options = {},
                                      const Location& where = Location::current());

  /// Loads a program, and runs its `main`. It returns once that has made a node. The program
  /// chooses its own executor, and a lifecycle node in it is not activated.
  template <std::convertible_to<std::string> Name>
  static Hosted<> launch_executable(const std::string& package, const Name& program,
                                    const LaunchOptions& options = {},
                                    const Location& where = Location::current()) {
    return Hosted<>{detail::host_executable(package, program, options, where)};
  }
  static Hosted<> launch_executable(const std::string& path, const LaunchOptions& options = {},
                                    const Location& where = Location::current()) {
    return Hosted<>{detail::host_executable("", path, options, where)};
  }

  /// Spins a node that the scenario has made itself. Its name and parameters are already fixed.
  template <RclcppNode T>
  static Hosted<T> adopt(std::shared_ptr<T> node, const LaunchOptions& options = {},
                         const Location& where = Location::current()) {
    if (!node) throw UsageError("adopt was given a null pointer");
    const auto hand_over = [&](const rclcpp::NodeOptions& /*options*/) {
      return detail::made_of(std::exchange(node, {}));
    };
    return Hosted<T>(detail::host("adopt", typeid(T), hand_over, false, options, where));
  }
};

}  // namespace rehearse
