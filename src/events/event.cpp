#include "rehearse/events/event.hpp"

#include <ostream>

#include <fmt/core.h>

#include "rehearse/message/print.hpp"

namespace rehearse {

std::string_view to_text(EventKind kind) {
  static constexpr std::array names{"message",  "request",  "response", "goal",
                                    "rejected", "feedback", "cancel",   "result"};
  return names.at(static_cast<size_t>(kind));
}

std::string_view to_text(GoalStatus status) {
  static constexpr std::array names{"unknown",   "accepted", "executing", "canceling",
                                    "succeeded", "canceled", "aborted"};
  const auto index = static_cast<size_t>(static_cast<uint8_t>(status));
  return names.at(index < names.size() ? index : 0);
}

std::string to_text(const Event& event, size_t seq_width, size_t name_width) {
  std::string detail;
  if (event.kind == EventKind::Result) detail = fmt::format("{} ", to_text(event.status));
  // A cancel's payload is only the goal's UUID, which tells a reader nothing.
  if (event.payload && event.kind != EventKind::Cancel)
    detail += to_text(FieldValue(event.payload));
  std::string line =
      fmt::format("[seq {:>{}}] {}  {:8} {:{}}  {}", event.seq, seq_width,
                  format_instant(event.time), to_text(event.kind), event.name, name_width, detail);
  return line.erase(line.find_last_not_of(' ') + 1);
}

std::ostream& operator<<(std::ostream& out, const Event& event) { return out << to_text(event); }

std::ostream& operator<<(std::ostream& out, GoalStatus status) { return out << to_text(status); }

}  // namespace rehearse
