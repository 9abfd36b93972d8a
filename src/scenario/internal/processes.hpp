#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/live/process.hpp"
#include "rehearse/scenario/internal/launch.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse::detail {

/// A program that a scenario has launched. It fails the scenario if it ends when it should not.
/// Needs the world's lock held.
class LaunchedProcess : public Launch {
 public:
  /// Starts it. Throws UsageError if that fails.
  LaunchedProcess(Run& run, const std::string& name, std::vector<std::string> command,
                  ProcessOptions options);

  [[nodiscard]] int pid() const { return pid_; }
  /// Of all its lives.
  [[nodiscard]] std::string output() const;
  /// Unlike `is_running`, no wedge hides the truth from it.
  [[nodiscard]] bool is_alive() const { return child_ && !child_->exit_status(); }
  [[nodiscard]] bool may_exit() const { return exit_code_.has_value(); }
  [[nodiscard]] bool is_stopped() const { return is_interrupted_; }
  [[nodiscard]] std::shared_ptr<void> object() const override { return nullptr; }

  /// Fails the scenario if the program has ended when or as it should not.
  void check();

  /// Asks it to end, so that several can be stopped in the time of one.
  void interrupt();
  /// Interrupts it, and gives it a moment first. Returns its wait status if it ended in that time.
  std::optional<int> kill();

  /// Its last lines of output, for a failure report.
  [[nodiscard]] std::string report() const;

 private:
  void spawn(const std::string& name);
  void begin(Verb& /*verb*/) override { spawn(name()); }
  std::string end(Verb& verb) override;
  void crash(Verb& verb) override;
  void stall(bool is_stalled) override;

  std::optional<int> exit_code_;
  ChildProcess::Command command_;
  bool is_interrupted_ = false;
  std::string earlier_output_;
  std::unique_ptr<ChildProcess> child_;
  int pid_ = 0;
};

}  // namespace rehearse::detail
