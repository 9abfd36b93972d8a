#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// Bytes that are not a message of the type that they claim. It names the field at fault.
class MalformedPayload : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The message as ROS 2 puts it on the wire: plain CDR, after a four-byte header. Throws UsageError
/// if a string or sequence exceeds its bound.
std::vector<uint8_t> serialize(const AnyMessage& message);

/// Reads either byte order. Memory stays proportional to `bytes` and to the type's own size,
/// whatever lengths they claim. Throws MalformedPayload.
AnyMessage deserialize(const MessageType& type, std::span<const uint8_t> bytes);

}  // namespace rehearse
