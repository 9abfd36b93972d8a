#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "rehearse/bus/bus.hpp"

namespace rehearse {

/// The live world of a program, as against a scenario: it joins the graph that the environment
/// names, keeps no history, and holds its lock for as long as it exists.
class Standalone {
 public:
  using Report = std::function<void(const std::string&)>;

  /// `on_problem` is told of traffic that was dropped, and the world goes on. After `on_failure` it
  /// has halted.
  Standalone(const Report& on_problem, const Report& on_failure);

  Scheduler& scheduler() { return scheduler_; }
  Bus& bus() { return bus_; }

  /// Whether SIGINT or SIGTERM has come.
  static bool is_interrupted();

 private:
  Scheduler scheduler_;
  std::lock_guard<Scheduler> lock_;
  Bus bus_;
};

}  // namespace rehearse
