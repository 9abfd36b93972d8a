#pragma once

#include <atomic>

#include "rehearse/scenario/internal/performance.hpp"

namespace rehearse {

/// Runs one scenario as often as it is asked to, each time in a child process.
class TestStand {
 public:
  /// Both must outlive it.
  TestStand(const detail::Definition& definition, const Settings& settings);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const detail::Definition& definition() const { return definition_; }

  /// The run that writes the recordings and references that were asked for.
  Outcome run_first();
  /// Another, with its output and its whole report.
  Outcome run_aloud(uint64_t seed);
  /// Another, of which only the result matters.
  TrialResult run_silently(const Trial& trial, std::optional<Settings::Evidence> evidence = {});

  /// The hang limit of silent runs once one has hung, and 0 before.
  [[nodiscard]] Duration patience() const { return Duration(*patience_); }
  void set_patience(Duration patience) { *patience_ = patience.count(); }

  [[nodiscard]] Runner runner() {
    return [this](const Trial& trial) { return run_silently(trial); };
  }

 private:
  Outcome run(const Settings& settings);
  /// If `last_free` is not 0, the run ends at that call of `free`.
  Outcome run_child(const Settings& settings, uint64_t last_free);
  /// Taking the stack of every `free` would be too slow, so this repeats the run to take one.
  std::string find_where_freed(Settings settings, const Outcome::MemoryError& error);

  const detail::Definition& definition_;
  const Settings& settings_;
  bool has_threads_;
  /// Set once a run has hung. The scenario has then failed, and the search must not wait as long
  /// for each of its other seeds.
  SharedMemory<std::atomic<int64_t>> patience_;
};

/// Ends the cause of a run that reached its time limit, which is too long to run again.
inline constexpr std::string_view out_of_time = " out of time";

TrialResult result_of(const Outcome& outcome);

}  // namespace rehearse
