#pragma once

#include <memory>
#include <string>
#include <utility>

#include "rehearse/supervisor/fault.hpp"

namespace rehearse {

namespace detail {
class Launch;
}  // namespace detail

/// What can be done with anything that has been launched. It runs until the scenario ends, whether
/// or not this is kept.
class LaunchHandle {
 public:
  explicit LaunchHandle(std::shared_ptr<detail::Launch> launch) : launch_(std::move(launch)) {}

  /// A node's full name, such as "/robot1/cleaner", or a process's file name.
  [[nodiscard]] std::string name() const;
  /// So that a verb that takes a node's name takes this too.
  operator std::string() const { return name(); }

  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool has_exited() const { return !is_running(); }

  /// Destroys a unit. Unloads an rclcpp node as a component container does: it is no longer spun
  /// and is destroyed, while `rclcpp::ok()` stays true. Interrupts a program or a process, which
  /// must then end cleanly. It fails the scenario if a wedge is in the way.
  void stop(const Location& where = Location::current()) const;

  /// The same, but a wedge gives ShutdownTimeout, after 2 s. The stop then happens when the fault
  /// is cleared. A process that had to be killed gives it too.
  ControlResult try_stop(const Location& where = Location::current()) const;

  /// Ctrl-C, which no injected fault holds up. It shuts down the context of an rclcpp node, and
  /// then destroys the node. For anything else it is `stop`.
  void interrupt(const Location& where = Location::current()) const;

  /// Interrupts it if it is running, and launches it again. It cannot do that for `adopt`, or where
  /// the constructor was given arguments.
  void restart(const Location& where = Location::current()) const;

  /// It has an executor of its own, so a hog holds up nothing else.
  InjectResult inject(const Fault& fault, const Location& where = Location::current()) const;
  void clear_fault(const Location& where = Location::current()) const;

 protected:
  [[nodiscard]] detail::Launch& launch() const { return *launch_; }
  /// The unit or the node. Throws UsageError if it has exited.
  [[nodiscard]] std::shared_ptr<void> object() const;

 private:
  std::shared_ptr<detail::Launch> launch_;
};

}  // namespace rehearse
