#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/verbs/properties.hpp"

namespace rehearse::detail {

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
  /// `miss_deadline` is called if the clock passes `time` first.
  void set_deadline(std::optional<Duration> time);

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

  void catch_up();
  [[nodiscard]] std::string title() const;

  Run& run_;
  const char* name_;
  Location where_;
  std::vector<Target> targets_;
  std::vector<size_t> cursors_;
  PropertyOptions options_;
  std::optional<Duration> deadline_;
  Job alarm_;
  bool is_exercised_ = false;
  bool is_checking_ = false;
  bool is_over_ = false;
};

}  // namespace rehearse::detail
