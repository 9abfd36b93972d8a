#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/verbs/properties.hpp"

namespace rehearse::detail {

/// A point in a run, on both of the clocks that a property may have to measure with.
struct Moment {
  Duration steady;
  SimClockReading sim_clock;
};

inline Moment moment_of(const Event& event) { return {event.time, event.sim_clock}; }

/// The time between two moments, as the nodes live it. With sim time that is the sim time between
/// them. A wall timer runs while sim time stands still, so the steady time since its last step
/// counts too, if that is more.
inline Duration time_between(const Moment& from, const Moment& to) {
  return std::max(to.sim_clock.elapsed - from.sim_clock.elapsed,
                  to.steady - std::max(from.steady, to.sim_clock.stepped_at));
}

/// Checks one property against the events of its streams, in their order, as they are logged.
class Monitor {
 public:
  /// `name` is the verb's.
  Monitor(Verb& verb, const char* name, std::vector<Target> targets, PropertyOptions options);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  /// Checks the events so far. The run keeps the monitor from then on.
  static Property start(Verb& verb, const std::shared_ptr<Monitor>& monitor);

  /// The last checks. Throws RunEnded if they fail.
  void finish();

 protected:
  [[nodiscard]] const Target& target(size_t index) const { return targets_[index]; }
  [[nodiscard]] Run& run() const { return run_; }

  void note_exercised() { is_exercised_ = true; }
  /// `text` follows the verb's name and subject.
  void violate(const std::string& text);
  [[nodiscard]] Moment now() const;
  /// `miss_deadline` is called if more than `limit` of ROS time passes after `from`.
  void set_deadline(const Moment& from, Duration limit);
  void clear_deadline();

 private:
  /// `index` is that of the target whose stream has the event. For an event that is on the streams
  /// of several, the last comes first.
  virtual void check(size_t index, const Event& event) = 0;
  virtual void miss_deadline() {}
  /// "There was no message on ...".
  [[nodiscard]] virtual std::string why_not_exercised() const;
  /// Whether it is enough that the first stream could have been heard, as for a refutation.
  [[nodiscard]] virtual bool holds_in_silence() const { return false; }
  /// What was still to be seen when it ended, if anything was.
  [[nodiscard]] virtual std::optional<std::string> unfinished() const { return std::nullopt; }

  void check_backlog();
  /// Checks `event` against each target whose stream has it.
  void receive(const Stream& stream, const Event& event);
  [[nodiscard]] bool is_past_deadline(const Moment& moment) const;
  [[nodiscard]] std::string title() const;

  Run& run_;
  const char* name_;
  Location where_;
  std::vector<Target> targets_;
  PropertyOptions options_;
  bool uses_sim_time_;
  Moment start_;
  struct Deadline {
    Moment from;
    Duration limit;
  };
  std::optional<Deadline> deadline_;
  /// Events that a predicate has logged while another was being checked.
  std::deque<std::pair<const Stream*, Event>> pending_;
  Job alarm_;
  bool is_exercised_ = false;
  bool is_over_ = false;
};

}  // namespace rehearse::detail
