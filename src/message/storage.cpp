// Types that a schema defines, and their messages in memory.

#include "rehearse/message/internal/storage.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include <fmt/format.h>
#include <rosidl_typesupport_introspection_cpp/message_introspection.hpp>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/message/internal/element.hpp"

namespace rehearse {
namespace {

/// Of the fixed part of a message, which its strings and sequences are not in.
constexpr size_t largest_struct = size_t{256} << 20;

using Bits = std::vector<bool>;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

size_t bytes_in_struct(const Field& field) {
  if (field.is_bit_vector()) return sizeof(Bits);
  if (field.arity == Arity::Sequence) return sizeof(Storage::Sequence);
  return field.stride() * std::clamp<size_t>(field.length, 1, largest_struct + 1);
}

/// The one type that `key` stands for. As compiled ones, these are never destroyed, and are not on
/// a sim run's heap.
template <class Make>
const MessageType& intern(const std::string& key, const Make& make) {
  const auto outside = Strand::step_outside();
  static auto& mutex = *new std::mutex;
  static auto& types = *new std::map<std::string, const MessageType*>;
  const std::lock_guard lock(mutex);
  const auto found = types.find(key);
  return found != types.end() ? *found->second : *types.emplace(key, make()).first->second;
}

}  // namespace

const MessageType& MessageType::define(const std::string& name, const std::vector<Field>& fields) {
  std::string key = name;
  for (const Field& field : fields) {
    key += fmt::format("\n{} {} {} {} {} {}", field.name, static_cast<int>(field.element),
                       fmt::ptr(field.message), static_cast<int>(field.arity), field.length,
                       field.string_bound);
  }
  return intern(key, [&] { return new MessageType(name, fields); });
}

const MessageType& MessageType::opaque(const std::string& name) {
  return intern(name + "\nopaque", [&] {
    auto* type = new MessageType(
        name, {{.name = "cdr", .element = Element::UInt8, .arity = Arity::Sequence}});
    type->is_opaque_ = true;
    return type;
  });
}

MessageType::MessageType(std::string name, std::vector<Field> fields)
    : self_{.name = std::move(name), .message = this} {
  for (Field& field : fields) {
    const bool is_inline_number = field.is_primitive() && field.arity != Arity::Sequence;
    field.member = nullptr;
    field.offset = round_up(size_, is_inline_number ? field.stride() : alignof(void*));
    size_ = field.offset + bytes_in_struct(field);
    if (size_ > largest_struct) {
      throw UsageError(fmt::format("field \"{}\" makes every {} larger than the limit of 256 MiB",
                                   field.name, self_.name));
    }
    add(std::move(field));
  }
  size_ = round_up(std::max<size_t>(size_, 1), alignof(void*));
}

void Storage::construct(const MessageType& type, void* message) {
  if (type.is_compiled()) {
    return type.members_->init_function(message, rosidl_runtime_cpp::MessageInitialization::ALL);
  }
  if (type.is_flat_) return (void)std::memset(message, 0, type.size());
  for (const Field& field : type.fields()) {
    void* data = advance(message, field.offset);
    if (field.is_bit_vector()) {
      new (data) Bits;
    } else if (field.arity == Arity::Sequence) {
      new (data) Sequence;
    } else {
      construct_elements(field, data, field.size(data));
    }
  }
}

void Storage::destroy(const MessageType& type, void* message) {
  if (type.is_compiled()) return type.members_->fini_function(message);
  if (type.is_flat_) return;
  for (const Field& field : type.fields()) {
    void* data = advance(message, field.offset);
    if (field.is_bit_vector()) {
      std::destroy_at(static_cast<Bits*>(data));
    } else if (field.arity == Arity::Sequence) {
      resize(field, data, 0);
    } else {
      destroy_elements(field, data, field.size(data));
    }
  }
}

void Storage::resize(const Field& field, void* sequence, size_t size) {
  if (field.is_bit_vector()) return static_cast<Bits*>(sequence)->resize(size);
  Sequence& self = *static_cast<Sequence*>(sequence);
  destroy_elements(field, self.data, self.size);
  ::operator delete(self.data);
  self = {};
  if (size == 0) return;
  self = {::operator new(size * field.stride()), size};
  if (!field.is_primitive()) construct_elements(field, self.data, size);
}

void Storage::construct_elements(const Field& field, void* elements, size_t count) {
  if (field.is_primitive()) {
    std::memset(elements, 0, count * field.stride());
  } else if (field.element == Element::String) {
    std::uninitialized_default_construct_n(static_cast<std::string*>(elements), count);
  } else if (field.element == Element::WideString) {
    std::uninitialized_default_construct_n(static_cast<std::u16string*>(elements), count);
  } else {
    for (size_t i = 0; i < count; ++i) {
      construct(*field.message, advance(elements, i * field.stride()));
    }
  }
}

void Storage::destroy_elements(const Field& field, void* elements, size_t count) {
  if (field.element == Element::String) {
    std::destroy_n(static_cast<std::string*>(elements), count);
  } else if (field.element == Element::WideString) {
    std::destroy_n(static_cast<std::u16string*>(elements), count);
  } else if (field.element == Element::Message) {
    for (size_t i = 0; i < count; ++i) {
      destroy(*field.message, advance(elements, i * field.stride()));
    }
  }
}

}  // namespace rehearse
