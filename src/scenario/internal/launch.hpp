#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rehearse/events/lifecycle.hpp"
#include "rehearse/scenario/launch_handle.hpp"

namespace rehearse {
class Run;
class Verb;
}  // namespace rehearse

namespace rehearse::detail {

/// How a launch is asked to end. Only an rclcpp node tells the two apart.
enum class Ending : uint8_t { Unload, Interrupt };

/// The inside of a LaunchHandle, from life to life. Needs the world's lock held.
class Launch {
 public:
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  virtual ~Launch() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_running() const { return is_running_; }
  /// Throws UsageError if there is none.
  [[nodiscard]] virtual std::shared_ptr<void> object() const = 0;

  /// After a fault it is still running, unless it has been killed.
  std::optional<NodeFault> stop(Verb& verb, Ending ending);
  /// The same, but a fault fails the scenario.
  void require_stop(Verb& verb, Ending ending);
  /// Throws UsageError if it cannot be launched again.
  void restart(Verb& verb);
  std::optional<InjectError> inject(Verb& verb, const Fault& fault);
  void clear_fault(Verb& verb);
  /// For a failure report. Empty if it has none.
  [[nodiscard]] std::string describe_faults() const;

 protected:
  /// `is_repeatable` says that `begin` may be called more than once.
  Launch(Run& run, bool is_repeatable) : run_(run), is_repeatable_(is_repeatable) {}

  [[nodiscard]] Run& run() const { return run_; }
  /// What `end` is asked to do.
  [[nodiscard]] Ending ending() const { return ending_; }
  void note_start(const std::string& name);
  void note_exit(const std::string& how);

 private:
  /// Starts a life, and calls `note_start`.
  virtual void begin(Verb& verb) = 0;
  /// Returns how it went: "stopped", or for a process also "killed" or "crashed".
  virtual std::string end(Verb& verb) = 0;
  /// Called after `end` has returned "killed", unless the user is handed that as a result.
  virtual void fail_if_killed() {}
  [[nodiscard]] virtual bool can_crash() const { return true; }
  virtual void crash(Verb& verb) = 0;
  /// It is told only of a change.
  virtual void stall(bool is_stalled) = 0;
  /// By default, a stall that ends by itself.
  virtual void hog(Duration span);

  void follow_stall();
  void lift_faults();

  Run& run_;
  bool is_repeatable_;
  std::string name_;
  std::optional<LifecycleWriter> events_;
  uint64_t lives_ = 0;
  bool is_running_ = false;
  bool is_stalled_ = false;
  int hogs_ = 0;
  Duration hogged_until_{};
  bool is_held_ = false;
  bool is_wedged_ = false;
  bool is_asked_to_stop_ = false;
  Ending ending_ = Ending::Unload;
  std::string withheld_exit_;
};

}  // namespace rehearse::detail
