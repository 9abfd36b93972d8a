#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/live/process.hpp"
#include "rehearse/scenario/internal/launch.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse::detail {

/// A program that a scenario has launched. It fails the scenario if it ends when or as it should
/// not. Needs the world's lock held.
class LaunchedProcess : public Launch {
 public:
  /// Starts it. Throws UsageError if that fails.
  LaunchedProcess(Run& run, const std::string& name, std::vector<std::string> command,
                  ProcessOptions options, const Location& where);

  [[nodiscard]] int pid() const { return pid_; }
  /// Of all its lives.
  [[nodiscard]] std::string output() const;
  /// Unlike `is_running`, no wedge hides the truth from it.
  [[nodiscard]] bool is_alive() const { return child_ && !child_->exit_status(); }
  [[nodiscard]] bool may_exit() const { return options_.exit_code.has_value(); }
  [[nodiscard]] bool is_stopped() const { return interrupted_at_.has_value(); }
  /// Whether `interrupt()` has ended it, with its `.exit_code` if it has one.
  [[nodiscard]] bool has_exited_on_interrupt() const { return has_exited_on_interrupt_; }
  [[nodiscard]] std::shared_ptr<void> object() const override { return nullptr; }

  /// Fails the scenario if the program has ended when or as it should not.
  void check();

  /// Sends SIGINT once it has started, and does not wait, so that several can end at the same time.
  void send_interrupt();
  /// At the scenario's end: interrupts it, waits, and fails the scenario unless it ends cleanly.
  void shut_down();

  /// Its last lines of output, for a failure report.
  [[nodiscard]] std::string report() const;

 private:
  void spawn(const std::string& name);
  void begin(Verb& /*verb*/) override { spawn(name()); }
  std::string end(Verb& verb) override;
  void crash(Verb& verb) override;
  void stall(bool is_stalled) override;
  void fail_if_killed() override;

  /// Runs the world meanwhile if it can, since the program may need the mocks.
  void wait_until(const std::function<bool()>& done, Duration deadline);
  /// Interrupts it, and kills what is left after its timeout. Returns its wait status if it ended
  /// before that. Fails the scenario if it crashed or exited with an error.
  std::optional<int> interrupt_and_wait();
  void release_child();
  void fail_as_unclean(const std::string& how);

  ProcessOptions options_;
  Location where_;
  ChildProcess::Command command_;
  std::optional<Duration> interrupted_at_;
  bool has_exited_on_interrupt_ = false;
  std::string earlier_output_;
  std::unique_ptr<ChildProcess> child_;
  int pid_ = 0;
};

}  // namespace rehearse::detail
