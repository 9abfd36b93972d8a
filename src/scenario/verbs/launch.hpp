#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "rehearse/scenario/launch_handle.hpp"
#include "rehearse/scenario/misuse.hpp"
#include "rehearse/scenario/options.hpp"
#include "rehearse/supervisor/rclcpp_node.hpp"
#include "rehearse/unit/unit.hpp"

namespace rehearse {

/// A launched unit.
template <class T>
class Launched : public LaunchHandle {
 public:
  using LaunchHandle::LaunchHandle;

  /// The unit itself. Throws UsageError once it is stopped.
  T* operator->() const { return static_cast<T*>(static_cast<Unit*>(object().get())); }
  T& operator*() const { return *operator->(); }
};

namespace detail {

/// `make` is kept for restarts if it `is_repeatable`.
std::shared_ptr<Launch> launch(const std::type_info& type, const UnitHost::Factory& make,
                               bool is_repeatable, const LaunchOptions& options,
                               const Location& where);

}  // namespace detail

/// A launched program. Faults reach its process group as signals.
class Process : public LaunchHandle {
 public:
  using LaunchHandle::LaunchHandle;

  [[nodiscard]] int pid() const;

  /// Ctrl-C, whatever fault has been injected. It returns once the program has ended, and fails the
  /// scenario unless it has ended cleanly or was launched with `.allow_unclean_exit`.
  void interrupt(const Location& where = Location::current()) const;

  /// Its standard output and error so far, up to the last 1 MiB.
  [[nodiscard]] std::string output() const;

 private:
  friend class LaunchVerbs;
};

/// The verbs that start what is under test.
class LaunchVerbs {
 public:
  /// Runs a unit in this process. In sim, it returns once the world has settled.
  template <std::derived_from<Unit> T>
  static Launched<T> launch(const LaunchOptions& options = {},
                            const Location& where = Location::current()) {
    return Launched<T>(
        detail::launch(typeid(T), [] { return std::make_unique<T>(); }, true, options, where));
  }

  /// The same, for a unit whose constructor takes arguments: `launch<Relay>({}, "/in", "/out")`.
  template <std::derived_from<Unit> T, class... Arguments>
    requires(sizeof...(Arguments) > 0 && std::constructible_from<T, Arguments...>)
  static Launched<T> launch(const LaunchOptions& options, Arguments&&... arguments) {
    const auto make = [&] { return std::make_unique<T>(std::forward<Arguments>(arguments)...); };
    return Launched<T>(detail::launch(typeid(T), make, false, options, options.where));
  }

  template <class T, class First, class... Rest>
    requires(!std::convertible_to<First, LaunchOptions>)
  static Launched<T> launch(First&& /*first*/, Rest&&... /*rest*/) {
    static_assert(detail::is_never<T>,
                  "launch takes its options first, and then the constructor's arguments: "
                  "launch<T>({}, arguments...).");
    return Launched<T>(nullptr);
  }

  template <class T>
    requires(!std::derived_from<T, Unit> && !RclcppNode<T>)
  static LaunchHandle launch(const LaunchOptions& /*options*/ = {}) {
    static_assert(detail::is_never<T>,
                  "launch takes an rclcpp node or a class that derives from rehearse::Unit.");
    return LaunchHandle(nullptr);
  }

  /// Starts a program in the scenario's domain. It needs the live world. No shell reads `command`.
  /// If the program ends before the scenario does, the scenario fails, unless `.exit_code` allows
  /// it.
  static Process launch_process(std::vector<std::string> command,
                                const ProcessOptions& options = {},
                                const Location& where = Location::current());

  /// Waits for a program that was launched with `.exit_code` to end with it.
  static void expect_exit(const Process& process, const WaitOptions& options = {},
                          const Location& where = Location::current());
};

}  // namespace rehearse
