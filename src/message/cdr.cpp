#include "rehearse/message/cdr.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fastcdr/Cdr.h>
#include <fastcdr/config.h>
#include <fastcdr/exceptions/BadParamException.h>
#include <fastcdr/exceptions/NotEnoughMemoryException.h>
#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/internal/element.hpp"
#include "rehearse/message/internal/storage.hpp"

namespace rehearse {
namespace {

using eprosima::fastcdr::FastBuffer;

/// Plain CDR, under the names of Fast CDR 2. Humble and Debian 12 have version 1.
struct Cdr : eprosima::fastcdr::Cdr {
#if FASTCDR_VERSION_MAJOR >= 2
  explicit Cdr(FastBuffer& buffer)
      : eprosima::fastcdr::Cdr(buffer, DEFAULT_ENDIAN, eprosima::fastcdr::XCDRv1) {
    set_encoding_flag(eprosima::fastcdr::PLAIN_CDR);
  }
#else
  explicit Cdr(FastBuffer& buffer) : eprosima::fastcdr::Cdr(buffer, DEFAULT_ENDIAN, DDS_CDR) {}
  [[nodiscard]] size_t get_serialized_data_length() const { return getSerializedDataLength(); }
  const char* get_buffer_pointer() { return getBufferPointer(); }
  void serialize_array(const auto* values, size_t count) { serializeArray(values, count); }
  void deserialize_array(auto* values, size_t count) { deserializeArray(values, count); }
#endif
};

constexpr size_t header_size = 4;
/// ROS 2 widens each UTF-16 unit to this on the wire.
using WideUnit = uint32_t;

/// What is wrong, and where. The path grows as it passes up through nested messages.
struct Fault {
  std::string problem;
  std::string path = {};
};

/// Calls `visit(field)` for each field, and adds the field's name to a fault that comes out.
template <class Visit>
void for_each_field(const MessageType& type, const Visit& visit) {
  for (const Field& field : type.fields()) {
    try {
      visit(field);
    } catch (Fault& fault) {
      fault.path = fault.path.empty() ? field.name : field.name + "." + fault.path;
      throw;
    } catch (const eprosima::fastcdr::exception::NotEnoughMemoryException&) {
      throw Fault{"runs past the end of the payload", field.name};
    }
  }
}

void check_bound(size_t size, size_t bound) {
  if (bound != 0 && size > bound) {
    throw Fault{fmt::format("has length {}, over its bound of {}", size, bound)};
  }
}

class Encoder {
 public:
  std::vector<uint8_t> encode(const AnyMessage& message) {
    cdr_.serialize_encapsulation();
    write_message(message.type(), message.data());
    const char* start = cdr_.get_buffer_pointer();
    return {start, start + cdr_.get_serialized_data_length()};
  }

 private:
  /// Fast CDR skips padding without writing it. Heap bytes must not reach a wire or a recording.
  template <class T>
  void write(const T* values, size_t count) {
    while ((cdr_.get_serialized_data_length() - header_size) % sizeof(T) != 0) cdr_ << uint8_t{0};
    cdr_.serialize_array(values, count);
  }

  void write_length(size_t length) {
    if (!std::in_range<uint32_t>(length)) throw Fault{"is too long for CDR"};
    const auto narrow = static_cast<uint32_t>(length);
    write(&narrow, 1);
  }

  void write_message(const MessageType& type, const void* message) {
    if (type.fields().empty()) cdr_ << uint8_t{0};
    for_each_field(type,
                   [&](const Field& field) { write_field(field, advance(message, field.offset)); });
  }

  void write_field(const Field& field, const void* data) {
    const size_t count = field.size(data);
    if (field.arity == Arity::Sequence) {
      check_bound(count, field.length);
      write_length(count);
    }
    if (count == 0) return;
    if (field.is_bit_vector()) {
      for (const bool bit : *static_cast<const std::vector<bool>*>(data)) cdr_ << bit;
    } else if (field.is_primitive()) {
      visit_primitive(field.element, [&]<class T>(T /*sample*/) {
        write(static_cast<const T*>(field.elements(data)), count);
      });
    } else {
      for (size_t i = 0; i < count; ++i) {
        write_element(field, advance(field.elements(data), i * field.stride()));
      }
    }
  }

  void write_element(const Field& field, const void* element) {
    if (field.element == Element::Message) {
      write_message(*field.message, element);
    } else if (field.element == Element::String) {
      const auto& text = *static_cast<const std::string*>(element);
      check_bound(text.size(), field.string_bound);
      write_length(text.size() + 1);
      write(text.c_str(), text.size() + 1);
    } else {
      const auto& text = *static_cast<const std::u16string*>(element);
      check_bound(text.size(), field.string_bound);
      write_length(text.size());
      for (const char16_t unit : text) cdr_ << WideUnit{unit};
    }
  }

  FastBuffer buffer_;
  Cdr cdr_{buffer_};
};

class Decoder {
 public:
  // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): FastBuffer has no read-only form.
  explicit Decoder(std::span<const uint8_t> bytes)
      : buffer_(const_cast<char*>(reinterpret_cast<const char*>(bytes.data())), bytes.size()) {}
  // NOLINTEND(cppcoreguidelines-pro-type-const-cast)

  void decode(const MessageType& type, void* message) {
    cdr_.read_encapsulation();
    read_message(type, message);
    // Senders pad to four bytes. More than that means that their definition has other fields.
    if (remaining() >= 4) {
      throw Fault{fmt::format(
          "{} bytes are left over, so the sender may define the type differently", remaining())};
    }
  }

 private:
  [[nodiscard]] size_t remaining() const {
    return buffer_.getBufferSize() - cdr_.get_serialized_data_length();
  }

  size_t read_length(size_t element_size) {
    uint32_t length = 0;
    cdr_ >> length;
    if (length > remaining() / element_size) {
      throw Fault{fmt::format("claims length {}, but only {} bytes remain", length, remaining())};
    }
    return length;
  }

  bool read_bool() {
    uint8_t byte = 0;
    cdr_ >> byte;
    if (byte > 1) throw Fault{fmt::format("holds {}, which is not a bool", byte)};
    return byte == 1;
  }

  void read_message(const MessageType& type, void* message) {
    if (type.fields().empty()) {
      if (remaining() == 0) throw Fault{"runs past the end of the payload"};
      uint8_t placeholder = 0;
      cdr_ >> placeholder;
    }
    for_each_field(type,
                   [&](const Field& field) { read_field(field, advance(message, field.offset)); });
  }

  void read_field(const Field& field, void* data) {
    if (field.arity == Arity::Sequence) {
      const size_t length = read_length(field.least_wire_size());
      check_bound(length, field.length);
      field.resize(data, length);
    }
    const size_t count = field.size(data);
    if (count == 0) return;
    if (field.is_bit_vector()) {
      for (auto bit : *static_cast<std::vector<bool>*>(data)) bit = read_bool();
      return;
    }
    void* elements = field.elements(data);
    if (field.is_primitive() && field.element != Element::Bool) {
      visit_primitive(field.element, [&]<class T>(T /*sample*/) {
        cdr_.deserialize_array(static_cast<T*>(elements), count);
      });
      return;
    }
    for (size_t i = 0; i < count; ++i) read_element(field, advance(elements, i * field.stride()));
  }

  void read_element(const Field& field, void* element) {
    if (field.element == Element::Message) {
      read_message(*field.message, element);
    } else if (field.element == Element::Bool) {
      *static_cast<bool*>(element) = read_bool();
    } else if (field.element == Element::String) {
      auto& text = *static_cast<std::string*>(element);
      text.resize(read_length(1));
      cdr_.deserialize_array(text.data(), text.size());
      if (!text.empty() && text.back() != '\0') throw Fault{"does not end in a zero byte"};
      if (!text.empty()) text.pop_back();
      check_bound(text.size(), field.string_bound);
    } else {
      auto& text = *static_cast<std::u16string*>(element);
      text.resize(read_length(sizeof(WideUnit)));
      check_bound(text.size(), field.string_bound);
      for (char16_t& unit : text) {
        WideUnit wide = 0;
        cdr_ >> wide;
        unit = static_cast<char16_t>(wide);
      }
    }
  }

  FastBuffer buffer_;
  Cdr cdr_{buffer_};
};

AnyMessage keep_as_bytes(const MessageType& opaque, std::span<const uint8_t> bytes) {
  std::shared_ptr<void> message = opaque.create();
  const Field& field = opaque.fields().front();
  field.resize(message.get(), bytes.size());
  std::ranges::copy(bytes, static_cast<uint8_t*>(field.elements(message.get())));
  return {opaque, std::move(message)};
}

std::string describe(const MessageType& type, const Fault& fault) {
  if (fault.path.empty()) return fmt::format("not a valid {}: {}", type.name(), fault.problem);
  return fmt::format("not a valid {}: field \"{}\" {}", type.name(), fault.path, fault.problem);
}

}  // namespace

std::vector<uint8_t> serialize(const AnyMessage& message) {
  if (message.type().is_opaque()) {
    const auto& cdr = *static_cast<const Storage::Sequence*>(message.data());
    const auto* start = static_cast<const uint8_t*>(cdr.data);
    return {start, start + cdr.size};
  }
  try {
    return Encoder().encode(message);
  } catch (const Fault& fault) {
    throw UsageError(describe(message.type(), fault));
  }
}

AnyMessage deserialize(const MessageType& type, std::span<const uint8_t> bytes) {
  try {
    if (bytes.size() < header_size) throw Fault{"it is shorter than a CDR header"};
    if (type.is_opaque()) return keep_as_bytes(type, bytes);
    if (bytes[0] != 0 || bytes[1] > 1) {
      throw Fault{fmt::format("its encoding is 0x{:02x}{:02x}, and ROS 2 uses plain CDR", bytes[0],
                              bytes[1])};
    }
    std::shared_ptr<void> message = type.create();
    Decoder(bytes).decode(type, message.get());
    return {type, std::move(message)};
  } catch (const Fault& fault) {
    throw MalformedPayload(describe(type, fault));
  }
}

}  // namespace rehearse
