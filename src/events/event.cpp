#include "rehearse/events/event.hpp"

#include <algorithm>
#include <ostream>

#include <fmt/format.h>

#include "rehearse/events/lifecycle.hpp"
#include "rehearse/events/link_fault.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

/// A log line's stamp and source location would push its text off the screen.
std::string summarize(const AnyMessage& payload) {
  if (&payload.type() == &lifecycle_type()) return describe_lifecycle(payload);
  if (&payload.type() == &link_fault_type()) return describe_link_fault(payload);
  const FieldValue message(payload);
  if (payload.type().name() != "rcl_interfaces/msg/Log") return to_text(message);
  const auto field = [&](const char* name) { return message.get(*payload.type().find(name)); };
  return fmt::format("[{}] [{}] {}", to_text(static_cast<LogLevel>(field("level").number())),
                     field("name").text(), to_text(field("msg")));
}

}  // namespace

std::string_view to_text(LogLevel level) {
  static constexpr std::array names{"UNSET", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"};
  return names.at(std::min<size_t>(static_cast<size_t>(level) / 10, names.size() - 1));
}

std::string_view to_text(EventKind kind) {
  static constexpr std::array names{"message",  "request", "response", "goal", "rejected",
                                    "feedback", "cancel",  "result",   "node", "fault"};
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
  if (event.payload && event.kind != EventKind::Cancel) detail += summarize(event.payload);
  std::string line =
      fmt::format("[seq {:>{}}] {}  {:8} {:{}}  {}", event.seq, seq_width,
                  format_instant(event.time), to_text(event.kind), event.name, name_width, detail);
  return line.erase(line.find_last_not_of(' ') + 1);
}

std::ostream& operator<<(std::ostream& out, const Event& event) { return out << to_text(event); }

std::ostream& operator<<(std::ostream& out, GoalStatus status) { return out << to_text(status); }

}  // namespace rehearse
