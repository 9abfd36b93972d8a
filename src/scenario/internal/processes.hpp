#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/kernel/scheduler.hpp"
#include "rehearse/live/process.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse::detail {

/// A program that a scenario has launched. It fails the scenario if it ends when it should not.
/// Needs the world's lock held.
class LaunchedProcess {
 public:
  LaunchedProcess(Scheduler& scheduler, std::string name, std::vector<std::string> command,
                  ProcessOptions options);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] std::string output() const;
  [[nodiscard]] bool is_running() const { return child_ && !child_->exit_status(); }
  [[nodiscard]] bool may_exit() const { return exit_code_.has_value(); }
  [[nodiscard]] bool is_stopped() const { return is_interrupted_; }

  /// Fails the scenario if the program has ended when or as it should not.
  void check() const;

  /// Asks it to end, so that several can be stopped in the time of one.
  void interrupt();
  void stop();

  /// Its last lines of output, for a failure report.
  [[nodiscard]] std::string report() const;

 private:
  Scheduler& scheduler_;
  std::string name_;
  std::optional<int> exit_code_;
  bool is_interrupted_ = false;
  std::string final_output_;
  std::unique_ptr<ChildProcess> child_;
  int pid_;
};

}  // namespace rehearse::detail
