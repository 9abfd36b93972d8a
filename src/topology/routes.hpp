#pragma once

// Who sent each event of a recording, and to whom.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "rehearse/bus/graph.hpp"
#include "rehearse/events/event.hpp"

namespace rehearse {

/// A record there has the strings `name`, `kind`, `sender` and `receivers`, with one on each
/// line. It holds for the events of that name and kind that follow it, until the next.
inline constexpr const char* route_topic = "/rehearse/route";
const MessageType& route_type();

/// A record there says that one delivery has come only now, or is lost. It has the strings `name`,
/// `kind`, `sender`, `receiver` and `outcome` ("late" or "lost"). `age` is the nanoseconds since it
/// was sent, and `after` is the seq of the last event before that.
inline constexpr const char* detour_topic = "/rehearse/detour";
const MessageType& detour_type();

class Routes {
 public:
  explicit Routes(const RosGraph& graph) : graph_(graph) {}

  /// Give it every event, as it is logged. Returns a record if the route differs from the last.
  std::optional<AnyMessage> follow(const Event& event);

 private:
  /// The sender and the receivers.
  using Route = std::pair<std::string, std::string>;

  [[nodiscard]] Route of_message(const Event& event) const;
  Route of_call(const Event& event);
  Route of_action(const Event& event);

  const RosGraph& graph_;
  std::map<std::pair<EventKind, std::string_view>, Route> last_;
  /// The client and the server of each call and goal that is under way.
  std::map<uint64_t, Route> calls_;
  std::map<GoalId, Route> goals_;
};

}  // namespace rehearse
