#include "rehearse/supervisor/fault.hpp"

#include <array>
#include <ostream>

#include <fmt/format.h>

namespace rehearse {

std::string to_text(const Fault& fault) {
  static constexpr std::array names{"stall", "wedge", "crash", "hog for "};
  return names.at(static_cast<size_t>(fault.kind)) +
         (fault.kind == Fault::Kind::Hog ? format_span(fault.span) : "");
}

std::string to_text(InjectError error) {
  return error == InjectError::NoShell
             ? "NoShell: Rehearse does not run this node's code, so it cannot do that to it"
             : "NotRunning: the node is not running";
}

std::string to_text(NodeFault::Kind kind) {
  static constexpr std::array names{"ExecutorSlotEmpty", "ResourceMissing", "ReadyDepTimeout",
                                    "ShutdownTimeout",   "StartFailed",     "Disabled"};
  return names.at(static_cast<size_t>(kind));
}

std::string to_text(const NodeFault& fault) {
  return fmt::format("{} of \"{}\": {}", to_text(fault.kind), fault.node, fault.reason);
}

std::ostream& operator<<(std::ostream& out, InjectError error) { return out << to_text(error); }
std::ostream& operator<<(std::ostream& out, NodeFault::Kind kind) { return out << to_text(kind); }
std::ostream& operator<<(std::ostream& out, const NodeFault& fault) {
  return out << to_text(fault);
}

}  // namespace rehearse
