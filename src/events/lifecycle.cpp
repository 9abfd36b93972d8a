#include "rehearse/events/lifecycle.hpp"

#include <array>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/message/text_record.hpp"

namespace rehearse {

std::string_view to_text(Change change) {
  static constexpr std::array names{"started",  "ready",   "stopping", "exited",
                                    "paused",   "resumed", "stale",    "recovered",
                                    "injected", "cleared", "failed",   "gave up"};
  return names.at(static_cast<size_t>(change));
}

const MessageType& lifecycle_type() {
  // An earlier test may have made it, and the run's heap must not show that.
  const auto outside = Strand::step_outside();
  static const MessageType& type =
      text_record_type("rehearse_msgs/msg/Lifecycle", {"node", "change", "detail"});
  return type;
}

std::string describe_lifecycle(const AnyMessage& payload) {
  const std::string& detail = text_at(payload, 2);
  return text_at(payload, 1) + (detail.empty() ? "" : ": ") + detail;
}

AnyMessage LifecycleWriter::write(Change change, const std::string& detail) {
  AnyMessage payload =
      text_record(stream_.type(), {stream_.name(), std::string(to_text(change)), detail});
  log_.record(stream_, {.time = scheduler_.now(), .payload = payload});
  // A verb may be waiting for the node's state, and not for the event.
  scheduler_.stir();
  return payload;
}

}  // namespace rehearse
