#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rehearse/events/lifecycle.hpp"
#include "rehearse/supervisor/internal/beat_monitor.hpp"
#include "rehearse/supervisor/internal/instance.hpp"
#include "rehearse/supervisor/internal/plan.hpp"

namespace rehearse::detail {

/// One node under supervision, from life to life, whatever its kind. Needs the world's lock held.
class Ward {
 public:
  Ward(Core& core, NodeRecord& node);
  Ward(const Ward&) = delete;
  Ward& operator=(const Ward&) = delete;

  [[nodiscard]] Core& core() const { return core_; }
  [[nodiscard]] NodeRecord& node() const { return node_; }

  // For waves and operations.

  /// Spawns or resumes it, unless it is up. Returns the gate that is shut, if one is. A dependency
  /// that was ready only after `deadline` is not.
  std::optional<NodeFault> try_start(Duration deadline);
  /// Nothing if it has not been up since it was last spawned or resumed.
  [[nodiscard]] std::optional<Duration> came_up_at() const { return came_up_at_; }
  [[nodiscard]] Duration came_to_rest_at() const { return came_to_rest_at_; }
  void ask_to_stop();
  /// Even in Mode::Pause.
  void end_at_next_stop() { ends_at_stop_ = !is_at_rest(); }
  /// Whether it is down or paused.
  [[nodiscard]] bool is_at_rest() const {
    return phase() == Phase::Down || phase() == Phase::Paused;
  }
  /// Whether it is running, or would be but for a crash.
  [[nodiscard]] bool is_wanted() const {
    return (!is_at_rest() && !is_asked_to_stop_) || is_recovering_;
  }
  [[nodiscard]] bool has_crashed() const { return last_ending_ == Ending::Crashed; }
  void report(const NodeFault& fault);

  /// It is down only for another node's sake, and comes back with that.
  bool is_owed_a_start = false;

  // Its restart policy.

  /// Sets the time for a restart, if the policy has one left.
  void recover();
  /// Whether that restart has not been called off. It is then no longer due.
  bool claim_recovery() { return std::exchange(is_recovering_, false); }
  void count_recovery() { recoveries_.push_back(now()); }
  [[nodiscard]] bool is_healthy() const {
    return is_wanted() && !(monitor_ && monitor_->is_stale());
  }
  void cancel_recovery();

  // For users.

  std::optional<InjectError> inject(const Fault& fault);
  void clear_fault();
  /// For a failure report. Empty if it is running and well.
  [[nodiscard]] std::string describe() const;

  // For its instance.

  [[nodiscard]] const std::shared_ptr<Belongings>& belongings() const { return belongings_; }
  /// `change` is Started or Resumed.
  void note_running(Change change);
  /// Its dependents may start.
  void note_up();
  void note_paused();
  void note_end(Ending ending, const std::string& cause);
  void beat();
  void set_ready(bool is_ready);

  // The two steps of the supervisor's end.

  void abandon();
  void destroy();

 private:
  [[nodiscard]] Duration now() const;
  [[nodiscard]] Phase phase() const { return node_.status.phase.load(std::memory_order_relaxed); }
  [[nodiscard]] std::optional<NodeFault> find_shut_gate(Duration deadline) const;
  [[nodiscard]] std::string explain_absence() const;
  void deliver_stop();
  /// Does it now, or once the wedge is cleared.
  void acknowledge(std::function<void()> acknowledgement);
  void come_to_rest(Phase phase);
  void note_staleness(bool is_stale);
  void announce(Change change, const std::string& detail = "", LogLevel level = LogLevel::Info);

  Core& core_;
  NodeRecord& node_;
  LifecycleWriter events_;
  std::optional<BeatMonitor> monitor_;
  std::shared_ptr<Belongings> belongings_;
  std::unique_ptr<Instance> instance_;
  std::optional<Ending> last_ending_;
  std::function<void()> withheld_;
  std::optional<Duration> came_up_at_;
  Duration came_to_rest_at_{};
  Duration ready_at_{};
  bool is_asked_to_stop_ = false;
  bool is_told_to_stop_ = false;
  bool ends_at_stop_ = false;
  bool is_stalled_ = false;
  bool is_wedged_ = false;
  bool is_doomed_ = false;

  Job recovery_;
  std::deque<Duration> recoveries_;
  bool is_recovering_ = false;
  bool has_given_up_ = false;
};

}  // namespace rehearse::detail
