#pragma once

// What the fuzzers feed. Each lets out only a fault: an exception that it does not expect.

#include <sys/mman.h>
#include <unistd.h>

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <rehearse/bag/bag.hpp>
#include <rehearse/kernel/posix.hpp>
#include <rehearse/message/cdr.hpp>
#include <rehearse/message/convert.hpp>
#include <rehearse/message/print.hpp>
#include <rehearse/schema/schema.hpp>
#include <test_msgs/msg/bounded_sequences.hpp>
#include <test_msgs/msg/multi_nested.hpp>
#include <test_msgs/msg/strings.hpp>
#include <test_msgs/msg/unbounded_sequences.hpp>
#include <test_msgs/msg/w_strings.hpp>

namespace rehearse::fuzz {

using Input = std::span<const uint8_t>;

inline void require(bool condition, const char* what) {
  if (!condition) throw std::logic_error(what);
}

/// Nothing if the bytes are no such message. Otherwise the message, which must survive a round
/// trip.
inline std::string try_to_decode(const MessageType& type, Input bytes) try {
  const AnyMessage message = deserialize(type, bytes);
  const std::vector<uint8_t> again = serialize(message);
  require(serialize(deserialize(type, again)) == again, "a round trip changed a message");
  return to_text(FieldValue(message));
} catch (const MalformedPayload&) {
  return "";
}

inline const std::vector<const MessageType*>& cdr_types() {
  using namespace test_msgs::msg;
  static const std::vector types{&type_of<UnboundedSequences>(), &type_of<BoundedSequences>(),
                                 &type_of<Strings>(), &type_of<WStrings>(),
                                 &type_of<MultiNested>()};
  return types;
}

/// A byte that picks a type, and a payload. The compiled type and its schema must agree on it.
inline void cdr(Input input) {
  if (input.empty()) return;
  static const std::vector<const MessageType*> twins = [] {
    std::vector<const MessageType*> parsed;
    for (const MessageType* type : cdr_types()) {
      parsed.push_back(&parse_schema(type->name(), "ros2msg", write_schema(*type)));
    }
    return parsed;
  }();
  const size_t pick = input.front() % twins.size();
  require(try_to_decode(*cdr_types()[pick], input.subspan(1)) ==
              try_to_decode(*twins[pick], input.subspan(1)),
          "a schema and its compiled type disagree");
}

/// A schema in either encoding and, after a zero byte, a payload.
inline void schema(Input input) {
  const std::string_view whole(reinterpret_cast<const char*>(input.data()), input.size());
  const std::string_view text = whole.substr(0, whole.find('\0'));
  for (const char* encoding : {"ros2msg", "ros2idl"}) try {
      const MessageType& type = parse_schema("p/msg/A", encoding, text);
      if (text.size() < input.size()) try_to_decode(type, input.subspan(text.size() + 1));
      const MessageType& again = parse_schema(type.name(), "ros2msg", write_schema(type));
      require(!find_type_difference({type, ""}, {again, ""}), "writing a schema changed it");
    } catch (const SchemaError&) {
      continue;
    }
}

/// A whole file.
inline void mcap(Input input) try {
  const FileDescriptor file(checked(memfd_create("fuzz", 0), "memfd_create"));
  checked(static_cast<int>(write(file.get(), input.data(), input.size())), "write");
  const Bag bag("/proc/self/fd/" + std::to_string(file.get()));
  Duration last = bag.start();
  for (const BagMessage& message : bag.messages()) {
    require(message.time >= last && message.time <= bag.end(), "a message is out of order");
    last = message.time;
    to_text(FieldValue(message.decode()));
  }
} catch (const BagError&) {
  return;
}

}  // namespace rehearse::fuzz
