#include "rehearse/events/link_fault.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/message/text_record.hpp"

namespace rehearse {

const MessageType& link_fault_type() {
  // An earlier test may have made it, and the run's heap must not show that.
  const auto outside = Strand::step_outside();
  static const MessageType& type = text_record_type(
      "rehearse_msgs/msg/LinkFault", {"name", "change", "fault", "sender", "receiver"});
  return type;
}

std::string describe_link_fault(const AnyMessage& payload) {
  const auto field = [&](size_t index) { return text_at(payload, index); };
  if (field(1) != "struck") return field(1) + ": " + field(2);
  if (field(3).empty()) return fmt::format("{}, of {}", field(2), field(4));
  return fmt::format("{}, from {} to {}", field(2), field(3), field(4));
}

}  // namespace rehearse
