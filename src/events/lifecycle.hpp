#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "rehearse/events/log.hpp"

namespace rehearse {

/// What a lifecycle event says of its node.
enum class Change : uint8_t {
  Started,
  Ready,
  Stopping,  ///< It has been asked to stop.
  Exited,    ///< The detail is "stopped", "returned", "crashed", or for a process "killed".
  Paused,
  Resumed,
  Stale,
  Recovered,
  Injected,  ///< The detail is the fault: "stall", "wedge", "crash", "hog for 400 ms".
  Cleared,
  Failed,  ///< It did not start or stop as it was asked to. The detail says why.
  GaveUp,  ///< Its restart policy has used up its budget.
};

/// "started", "gave up".
std::string_view to_text(Change change);

/// That of a lifecycle event's payload, with the strings `node`, `change` and `detail`.
const MessageType& lifecycle_type();

/// "exited: crashed".
std::string describe_lifecycle(const AnyMessage& payload);

/// Puts one node's lifecycle in the event log. Needs the world's lock held.
class LifecycleWriter {
 public:
  LifecycleWriter(Scheduler& scheduler, EventLog& log, const std::string& node)
      : scheduler_(scheduler),
        log_(log),
        stream_(log.stream(EventKind::Lifecycle, node, lifecycle_type())) {}

  /// Returns the payload.
  AnyMessage write(Change change, const std::string& detail = "");

 private:
  Scheduler& scheduler_;
  EventLog& log_;
  Stream& stream_;
};

}  // namespace rehearse
