#include "rehearse/ros/rmw/internal/codec.hpp"

#include <cstring>
#include <map>
#include <new>

#include <rmw/error_handling.h>
#include <rosidl_runtime_c/string_functions.h>
#include <rosidl_runtime_c/u16string_functions.h>
#include <rosidl_typesupport_introspection_c/identifier.h>
#include <rosidl_typesupport_introspection_c/service_introspection.h>
#include <rosidl_typesupport_introspection_cpp/identifier.hpp>
#include <rosidl_typesupport_introspection_cpp/service_introspection.hpp>

#include "rehearse/live/rcl/type_support.hpp"
#include "rehearse/message/cdr.hpp"
#include "rehearse/message/internal/element.hpp"
#include "rehearse/ros/rmw/internal/entry.hpp"

namespace rehearse::rmw {
namespace {

using CMember = rosidl_typesupport_introspection_c__MessageMember;

/// The layout of every C sequence.
struct CSequence {
  void* data;
  size_t size;
  size_t capacity;
};

const Codec::CMembers& nested_members(const CMember& member) {
  return *static_cast<const Codec::CMembers*>(member.members_->data);
}

size_t c_stride(const Field& field, const CMember& member) {
  if (field.message != nullptr) return nested_members(member).size_of_;
  return field.is_primitive() ? field.stride() : sizeof(CSequence);
}

void read_c(const MessageType& type, const Codec::CMembers& members, const void* from, void* to);
void write_c(const MessageType& type, const Codec::CMembers& members, const void* from, void* to);

void read_c_element(const Field& field, const CMember& member, const void* from, void* to) {
  if (field.message != nullptr) return read_c(*field.message, nested_members(member), from, to);
  const auto& text = *static_cast<const CSequence*>(from);
  require(field.string_bound == 0 || text.size <= field.string_bound, "a string is over its bound");
  if (field.element == Element::String) {
    static_cast<std::string*>(to)->assign(static_cast<const char*>(text.data), text.size);
  } else {
    static_cast<std::u16string*>(to)->assign(static_cast<const char16_t*>(text.data), text.size);
  }
}

void write_c_element(const Field& field, const CMember& member, const void* from, void* to) {
  bool has_memory = true;
  if (field.message != nullptr) {
    write_c(*field.message, nested_members(member), from, to);
  } else if (field.element == Element::String) {
    const auto& text = *static_cast<const std::string*>(from);
    has_memory = rosidl_runtime_c__String__assignn(static_cast<rosidl_runtime_c__String*>(to),
                                                   text.data(), text.size());
  } else {
    const auto& text = *static_cast<const std::u16string*>(from);
    has_memory = rosidl_runtime_c__U16String__assignn(
        static_cast<rosidl_runtime_c__U16String*>(to),
        reinterpret_cast<const uint16_t*>(text.data()), text.size());
  }
  if (!has_memory) throw std::bad_alloc();
}

void read_c(const MessageType& type, const Codec::CMembers& members, const void* from, void* to) {
  const CMember* member = members.members_;
  for (const Field& field : type.fields()) {
    const void* source = advance(from, member->offset_);
    void* target = advance(to, field.offset);
    if (field.arity == Arity::Sequence) {
      require(field.element != Element::UInt8 || !distribution::holds_buffer(source),
              "the sim world has no buffer backends");
      const auto& sequence = *static_cast<const CSequence*>(source);
      field.resize(target, sequence.size);
      source = sequence.data;
    }
    const size_t count = field.size(target);
    if (field.is_bit_vector()) {
      std::copy_n(static_cast<const bool*>(source), count,
                  static_cast<std::vector<bool>*>(target)->begin());
    } else if (field.is_primitive() && count > 0) {
      std::memcpy(field.elements(target), source, count * field.stride());
    } else {
      for (size_t i = 0; i < count; ++i) {
        read_c_element(field, *member, advance(source, i * c_stride(field, *member)),
                       advance(field.elements(target), i * field.stride()));
      }
    }
    ++member;
  }
}

void write_c(const MessageType& type, const Codec::CMembers& members, const void* from, void* to) {
  const CMember* member = members.members_;
  for (const Field& field : type.fields()) {
    const void* source = advance(from, field.offset);
    void* target = advance(to, member->offset_);
    const size_t count = field.size(source);
    if (field.arity == Arity::Sequence) {
      if (!member->resize_function(target, count)) throw std::bad_alloc();
      target = static_cast<CSequence*>(target)->data;
    }
    if (field.is_bit_vector()) {
      std::copy_n(static_cast<const std::vector<bool>*>(source)->begin(), count,
                  static_cast<bool*>(target));
    } else if (field.is_primitive() && count > 0) {
      std::memcpy(target, field.elements(source), count * field.stride());
    } else {
      for (size_t i = 0; i < count; ++i) {
        write_c_element(field, *member, advance(field.elements(source), i * field.stride()),
                        advance(target, i * c_stride(field, *member)));
      }
    }
    ++member;
  }
}

/// The members that introspection gives for a message or a service, and whether they are for C.
template <class Support>
std::pair<const void*, bool> introspect(const Support* support) {
  const bool is_c =
      !std::string_view(given(support, "the type support").typesupport_identifier).ends_with("cpp");
  const Support* found =
      support->func(support, is_c ? rosidl_typesupport_introspection_c__identifier
                                  : rosidl_typesupport_introspection_cpp::typesupport_identifier);
  if (found == nullptr)
    throw Refusal{RMW_RET_ERROR, rmw_error_is_set() ? "" : "the type has no introspection"};
  return {found->data, is_c};
}

const MessageType& type_for_c(const Codec::CMembers& members) {
  static auto& known = *new std::map<const void*, const MessageType*>;
  const MessageType*& type = known[&members];
  if (type == nullptr) {
    std::string name = members.message_namespace_ + std::string("/") + members.message_name_;
    name.replace(name.rfind("__", name.find('/')), 2, "/");
    type = &MessageType::from(load_type_support("rosidl_typesupport_introspection_cpp", name));
  }
  return *type;
}

void serialize(const void* message, const rosidl_message_type_support_t* type,
               rmw_serialized_message_t* bytes) {
  require(message != nullptr, "the message is null");
  write_serialized(Codec::of(type).read(message), bytes);
}

void deserialize(const rmw_serialized_message_t* bytes, const rosidl_message_type_support_t* type,
                 void* message) {
  require(bytes != nullptr && message != nullptr, "a message is null");
  const Codec codec = Codec::of(type);
  codec.write(rehearse::deserialize(codec.type(), {bytes->buffer, bytes->buffer_length}), message);
}

}  // namespace

Codec::Codec(const void* members, bool is_c) {
  if (is_c) {
    c_members_ = static_cast<const CMembers*>(members);
    type_ = &type_for_c(*c_members_);
  } else {
    rosidl_message_type_support_t support{};
    support.data = members;
    type_ = &MessageType::from(&support);
  }
}

Codec Codec::of(const rosidl_message_type_support_t* support) {
  const auto [members, is_c] = introspect(support);
  return {members, is_c};
}

std::pair<Codec, Codec> Codec::of(const rosidl_service_type_support_t* support) {
  const auto [members, is_c] = introspect(support);
  if (is_c) {
    const auto& service =
        *static_cast<const rosidl_typesupport_introspection_c__ServiceMembers*>(members);
    return {{service.request_members_, true}, {service.response_members_, true}};
  }
  const auto& service =
      *static_cast<const rosidl_typesupport_introspection_cpp::ServiceMembers*>(members);
  return {{service.request_members_, false}, {service.response_members_, false}};
}

AnyMessage Codec::read(const void* message) const {
  std::shared_ptr<void> copy = type_->create();
  if (c_members_ != nullptr) {
    read_c(*type_, *c_members_, message, copy.get());
  } else {
    type_->copy(message, copy.get());
  }
  return {*type_, std::move(copy)};
}

void Codec::write(const AnyMessage& from, void* to) const {
  if (c_members_ != nullptr) return write_c(*type_, *c_members_, from.data(), to);
  type_->copy(from.data(), to);
}

void write_serialized(const AnyMessage& message, rmw_serialized_message_t* to) {
  const std::vector<uint8_t> bytes = rehearse::serialize(message);
  if (given(to, "the serialized message").buffer_capacity < bytes.size()) {
    pass_on(rmw_serialized_message_resize(to, bytes.size()));
  }
  std::ranges::copy(bytes, to->buffer);
  to->buffer_length = bytes.size();
}

}  // namespace rehearse::rmw

REHEARSE_RMW(serialize, 3)
REHEARSE_RMW(deserialize, 3)
