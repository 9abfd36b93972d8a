#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "rehearse/scenario/options.hpp"
#include "rehearse/unit/unit.hpp"

namespace rehearse {

/// A launched unit. It runs until the scenario ends, whether or not this is kept.
template <class T>
class Launched {
 public:
  explicit Launched(Lease<UnitHost> lease) : lease_(std::move(lease)) {}

  /// The unit itself. Throws UsageError once it is stopped.
  T* operator->() const {
    Unit* unit = lease_.use([](UnitHost& host) { return &host.unit(); });
    if (unit == nullptr) throw UsageError("a unit was used after it was stopped");
    return static_cast<T*>(unit);
  }
  T& operator*() const { return *operator->(); }

  /// Destroys the unit, which leaves the graph.
  void stop() const { lease_.close(); }

 private:
  Lease<UnitHost> lease_;
};

namespace detail {

class LaunchedProcess;

Lease<UnitHost> launch(const std::type_info& type, const UnitHost::Factory& make,
                       const LaunchOptions& options, const Location& where);

}  // namespace detail

/// A launched program. It runs until the scenario ends, whether or not this is kept.
class Process {
 public:
  explicit Process(std::shared_ptr<detail::LaunchedProcess> process)
      : process_(std::move(process)) {}

  [[nodiscard]] int pid() const;

  /// Its standard output and error so far, up to the last 1 MiB.
  [[nodiscard]] std::string output() const;

  /// Interrupts it, gives it 2 s to end, and then kills it and its descendants.
  void stop(const Location& where = Location::current()) const;

 private:
  friend class LaunchVerbs;

  std::shared_ptr<detail::LaunchedProcess> process_;
};

/// The verbs that start what is under test.
class LaunchVerbs {
 public:
  /// Runs a unit in this process. In sim, it returns once the world has settled.
  template <std::derived_from<Unit> T>
  static Launched<T> launch(const LaunchOptions& options = {},
                            const Location& where = Location::current()) {
    return Launched<T>(
        detail::launch(typeid(T), [] { return std::make_unique<T>(); }, options, where));
  }

  /// The same, for a unit whose constructor takes arguments: `launch<Relay>({}, "/in", "/out")`.
  template <std::derived_from<Unit> T, class... Arguments>
    requires(sizeof...(Arguments) > 0 && std::constructible_from<T, Arguments...>)
  static Launched<T> launch(const LaunchOptions& options, Arguments&&... arguments) {
    const auto make = [&] { return std::make_unique<T>(std::forward<Arguments>(arguments)...); };
    return Launched<T>(detail::launch(typeid(T), make, options, options.where));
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
