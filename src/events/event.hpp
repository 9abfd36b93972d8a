#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "rehearse/kernel/time.hpp"
#include "rehearse/message/any_message.hpp"

namespace rehearse {

enum class EventKind : uint8_t {
  Message,   ///< Published on a topic.
  Request,   ///< Sent to a service.
  Response,  ///< A service's answer.
  Goal,      ///< Sent to an action server, whether or not it is then accepted.
  Rejected,  ///< A goal that the server refused. The payload is the goal.
  Feedback,
  Cancel,  ///< A request to cancel. The payload is an `action_msgs/msg/GoalInfo`.
  Result,
  Lifecycle,  ///< A node has started, gone stale, and so on. The name is the node's.
  Fault,      ///< A link fault has begun, struck or ended.
};

/// The values are those of `action_msgs/msg/GoalStatus`.
enum class GoalStatus : int8_t {
  Unknown,
  Accepted,
  Executing,
  Canceling,
  Succeeded,
  Canceled,
  Aborted,
};

/// The values are those of `rcl_interfaces/msg/Log`.
enum class LogLevel : uint8_t { Debug = 10, Info = 20, Warn = 30, Error = 40, Fatal = 50 };

using GoalId = std::array<uint8_t, 16>;

/// How far manual or external sim time has run. Without sim time it stays at zero.
struct SimClockReading {
  /// The sum of its steps forward.
  Duration elapsed{};
  /// The steady time of the latest.
  Duration stepped_at{};
};

/// Something that happened in a scenario.
struct Event {
  /// Its place in the order of all events, from 1.
  uint64_t seq = 0;
  /// On the scenario's steady clock, which `now()` reads.
  Duration time{};
  /// For a message from another process, when it was sent: since 1970, on the sender's clock. Zero
  /// for any other event, whose `time` says that.
  Duration publish_time{};
  /// The full name of the topic, service or action. It is valid until the scenario is over.
  std::string_view name = {};
  AnyMessage payload = {};
  /// The goal that an action's event belongs to.
  GoalId goal = {};
  /// For a response, the seq of its request.
  uint64_t request = 0;
  /// An index in the graph: the publisher of a message, or the end of a call that saw it.
  uint32_t source = 0;
  EventKind kind = EventKind::Message;
  /// How a result's goal ended.
  GoalStatus status = GoalStatus::Unknown;
  SimClockReading sim_clock = {};

  /// A copy of the payload. Throws UsageError if that is not a `T`.
  template <RosMessage T>
  [[nodiscard]] T as() const {
    return payload.copy_as<T>();
  }

  /// So that `RobotState state = expect("/robot/state");` works.
  template <RosMessage T>
  operator T() const {
    return as<T>();
  }
};

/// A point in the order of events. Passed as `.since`, it hides all that came before it.
struct Mark {
  /// The last event that it hides.
  uint64_t seq = 0;
};

/// "INFO".
std::string_view to_text(LogLevel level);

/// "message", "request".
std::string_view to_text(EventKind kind);

/// "succeeded", "aborted".
std::string_view to_text(GoalStatus status);

/// `[seq 9] 0.300 s  message  /robot/state  {mode: 2}`, with the columns padded to these widths.
std::string to_text(const Event& event, size_t seq_width = 0, size_t name_width = 0);

std::ostream& operator<<(std::ostream& out, const Event& event);
std::ostream& operator<<(std::ostream& out, GoalStatus status);

}  // namespace rehearse
