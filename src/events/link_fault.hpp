#pragma once

// The events of link faults.

#include <string>

#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// That of their payloads, with the strings `name`, `change` ("injected", "struck" or "healed"),
/// `fault`, and for a strike `sender` and `receiver`.
const MessageType& link_fault_type();

/// "injected: drop", or for a strike "drop, from node /a to node /b".
std::string describe_link_fault(const AnyMessage& payload);

}  // namespace rehearse
