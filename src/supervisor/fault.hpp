#pragma once

// Faults that a test injects, and those that a supervisor reports.

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <source_location>
#include <string>
#include <utility>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// Where a verb was called. A helper can take one and pass it on, to be reported at its own caller.
using Location = std::source_location;

/// Something that goes wrong with a node, with no change to its code.
struct Fault {
  enum class Kind : uint8_t { Stall, Wedge, Crash, Hog };

  /// It is not run, until the fault is cleared or it is asked to stop.
  static Fault stall() { return {Kind::Stall}; }
  /// It runs on, but until the fault is cleared it is not told to stop, and its exit is not seen.
  static Fault wedge() { return {Kind::Wedge}; }
  /// It ends where it is, and nothing more is heard from it.
  static Fault crash() { return {Kind::Crash}; }
  /// Its executor is blocked for that long. Throws UsageError unless `span` is positive.
  static Fault hog(Span span) { return {Kind::Hog, require_positive(span, "the length of a hog")}; }

  Kind kind;
  Duration span = {};
};

enum class InjectError : uint8_t {
  NoShell,  ///< Rehearse does not run this node's code, so it takes only a wedge.
  NotRunning,
};

/// Why a node did not start or stop.
struct NodeFault {
  enum class Kind : uint8_t {
    ExecutorSlotEmpty,
    ResourceMissing,
    ReadyDepTimeout,
    ShutdownTimeout,
    StartFailed,  ///< Its constructor threw, or did not return in time.
    Disabled,     ///< It was to be restarted, but it or a dependency has been deactivated.
  };

  std::string node;
  Kind kind;
  /// The executor, the resource or the dependency that it waited for.
  std::string gate = {};
  /// The cause, in words.
  std::string reason = {};
};

/// "stall", "hog for 400 ms".
std::string to_text(const Fault& fault);
std::string to_text(InjectError error);
std::string to_text(NodeFault::Kind kind);
/// `ReadyDepTimeout of "http": after 100 ms, "net" is not ready`.
std::string to_text(const NodeFault& fault);

std::ostream& operator<<(std::ostream& out, InjectError error);
std::ostream& operator<<(std::ostream& out, NodeFault::Kind kind);
std::ostream& operator<<(std::ostream& out, const NodeFault& fault);

/// Success, or an `Error`. An error that nobody looks at fails the scenario.
template <class Error>
class Checked {
 public:
  Checked() = default;
  Checked(Error error, std::function<void()> on_ignored)
      : error_(std::move(error)), on_ignored_(std::move(on_ignored)) {}
  Checked(Checked&& other) noexcept
      : error_(std::move(other.error_)), on_ignored_(std::exchange(other.on_ignored_, {})) {}
  Checked& operator=(Checked other) noexcept {
    std::swap(error_, other.error_);
    std::swap(on_ignored_, other.on_ignored_);
    return *this;
  }
  ~Checked() {
    if (on_ignored_) on_ignored_();
  }

  explicit operator bool() const {
    on_ignored_ = {};
    return !error_;
  }

  /// Throws UsageError if there is none.
  [[nodiscard]] Error error() const {
    if (*this) throw UsageError("error() was asked of something that succeeded");
    return *error_;
  }

 private:
  std::optional<Error> error_;
  mutable std::function<void()> on_ignored_;
};

using InjectResult = Checked<InjectError>;
using ControlResult = Checked<NodeFault>;

}  // namespace rehearse
