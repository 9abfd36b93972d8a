#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "rehearse/scenario/internal/run.hpp"
#include "rehearse/scenario/internal/target.hpp"

namespace rehearse {

/// One call of a verb, from start to end. It holds the world's lock.
class Verb {
 public:
  /// Throws UsageError outside a scenario.
  Verb(const char* name, const Location& where);
  Verb(const Verb&) = delete;
  Verb& operator=(const Verb&) = delete;
  ~Verb();

  Run& run() { return run_; }
  Scheduler& scheduler() { return run_.scheduler(); }
  RosGraph& graph() { return run_.bus().graph(); }
  [[nodiscard]] const Location& where() const { return where_; }

  /// Whether the scenario's own thread called it, and not from a callback.
  [[nodiscard]] bool is_in_body() const { return outer_place_.has_value(); }

  /// What the verb acts on, to be quoted after its name when it fails.
  void set_subject(std::string subject) { subject_ = std::move(subject); }

  /// The full name of a descriptor's stream, which also becomes known.
  KnownStream& know(const Descriptor& descriptor, const std::optional<std::string>& ns);

  /// `know`, and then watches the stream and checks the descriptor's condition against its type.
  Target bind(const Descriptor& descriptor, const std::optional<std::string>& ns,
              const std::optional<Qos>& qos = {}, Retention retention = Retention::All);

  /// `qos`, or else the scenario's.
  [[nodiscard]] std::optional<Qos> qos_or_default(const std::optional<Qos>& qos) const;

  /// Starts the clock for `wait`, with `timeout` or else the scenario's.
  Duration start_timeout(const std::optional<Span>& timeout);

  /// Runs the world until `done` holds, or the timeout passes and it returns false.
  bool wait(const Scheduler::Until& done);

  /// In sim, runs all that can happen now, if the body called the verb.
  void settle_sim();
  /// After a stimulus: the same, or else lets it race with what follows.
  void settle_or_race(bool settles) { settles ? settle_sim() : scheduler().let_race(); }

  /// Throws RunEnded if the run has failed. Returns whether the wait's condition came true.
  bool check(Stop stop);

  /// Fails unless the stream still has all of its events after `seq`.
  void require_history(const Target& target, uint64_t seq);

  /// Records the failure, and throws RunEnded. `text` follows the verb's name and subject.
  [[noreturn]] void fail(const std::string& text);
  [[noreturn]] void fail_on_timeout(const std::string& details);

 private:
  Run& run_;
  std::lock_guard<Scheduler> lock_;
  const char* name_;
  Location where_;
  std::string subject_;
  std::optional<Place> outer_place_;
  Duration timeout_{};
  Duration deadline_{};
};

/// For an error that is returned, and must fail the scenario if nobody looks at it.
std::function<void()> fail_if_called(const std::string& error, const Location& where);

/// Calls `body` with a Verb. An exception that leaves it fails the scenario, and becomes RunEnded.
template <class Body>
auto perform(const char* name, std::string_view subject, const Location& where, const Body& body) {
  Verb verb(name, where);
  verb.set_subject(std::string(subject));
  try {
    return body(verb);
  } catch (const RunEnded&) {
    throw;
  } catch (...) {
    verb.fail(": " + describe_current_exception());
  }
}

}  // namespace rehearse
