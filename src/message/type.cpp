#include "rehearse/message/type.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <new>

#include <fmt/format.h>
#include <rosidl_typesupport_introspection_cpp/field_types.hpp>
#include <rosidl_typesupport_introspection_cpp/identifier.hpp>
#include <rosidl_typesupport_introspection_cpp/message_introspection.hpp>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/message/internal/element.hpp"
#include "rehearse/message/internal/storage.hpp"

namespace rehearse {
namespace {

namespace introspection = rosidl_typesupport_introspection_cpp;

Element element_of(const introspection::MessageMember& member) {
  using namespace introspection;
  switch (member.type_id_) {
    case ROS_TYPE_BOOLEAN: return Element::Bool;
    case ROS_TYPE_INT8: return Element::Int8;
    case ROS_TYPE_CHAR:
    case ROS_TYPE_OCTET:
    case ROS_TYPE_UINT8: return Element::UInt8;
    case ROS_TYPE_INT16: return Element::Int16;
    case ROS_TYPE_WCHAR:
    case ROS_TYPE_UINT16: return Element::UInt16;
    case ROS_TYPE_INT32: return Element::Int32;
    case ROS_TYPE_UINT32: return Element::UInt32;
    case ROS_TYPE_INT64: return Element::Int64;
    case ROS_TYPE_UINT64: return Element::UInt64;
    case ROS_TYPE_FLOAT: return Element::Float32;
    case ROS_TYPE_DOUBLE: return Element::Float64;
    case ROS_TYPE_STRING: return Element::String;
    case ROS_TYPE_WSTRING: return Element::WideString;
    case ROS_TYPE_MESSAGE: return Element::Message;
    default: throw UsageError(fmt::format("the type of field \"{}\" is unsupported", member.name_));
  }
}

Field field_of(const introspection::MessageMember& member) {
  Field field{.name = member.name_,
              .element = element_of(member),
              .length = member.array_size_,
              .string_bound = member.string_upper_bound_,
              .offset = member.offset_,
              .member = &member};
  if (field.element == Element::Message) field.message = &MessageType::from(member.members_);
  if (member.is_array_) {
    const bool is_fixed = member.array_size_ != 0 && !member.is_upper_bound_;
    field.arity = is_fixed ? Arity::Array : Arity::Sequence;
  }
  return field;
}

std::string name_of(const introspection::MessageMembers& members) {
  return replace_all(members.message_namespace_, "::", "/") + "/" + members.message_name_;
}

template <class Text>
void copy_text(const Field& field, const void* from, void* to) {
  const Text& text = *static_cast<const Text*>(from);
  if (field.string_bound != 0 && text.size() > field.string_bound) {
    throw UsageError(fmt::format("field \"{}\" has length {}, over its bound of {}", field.name,
                                 text.size(), field.string_bound));
  }
  *static_cast<Text*>(to) = text;
}

void copy_elements(const Field& field, const void* from, void* to, size_t count) {
  const size_t stride = field.stride();
  if (field.is_primitive()) return (void)std::memcpy(to, from, count * stride);
  for (size_t i = 0; i < count; ++i, from = advance(from, stride), to = advance(to, stride)) {
    if (field.message != nullptr) {
      field.message->copy(from, to);
    } else if (field.element == Element::String) {
      copy_text<std::string>(field, from, to);
    } else {
      copy_text<std::u16string>(field, from, to);
    }
  }
}

struct CompiledTypes {
  std::recursive_mutex mutex;
  std::map<const void*, const MessageType*> by_members;
  std::map<std::string, const MessageType*> by_name;
};

/// Never destroyed: threads that outlive main() may still hold messages.
CompiledTypes& compiled_types() {
  static auto& types = *new CompiledTypes;
  return types;
}

}  // namespace

size_t Field::stride() const {
  if (element == Element::Message) return message->size();
  if (element == Element::String) return sizeof(std::string);
  if (element == Element::WideString) return sizeof(std::u16string);
  return visit_primitive(element, [](auto sample) { return sizeof sample; });
}

size_t Field::size(const void* field) const {
  if (arity == Arity::Single) return 1;
  if (arity == Arity::Array) return length;
  if (is_bit_vector()) return static_cast<const std::vector<bool>*>(field)->size();
  return member != nullptr ? member->size_function(field)
                           : static_cast<const Storage::Sequence*>(field)->size;
}

const void* Field::elements(const void* field) const {
  if (arity != Arity::Sequence) return field;
  return member != nullptr ? member->get_const_function(field, 0)
                           : static_cast<const Storage::Sequence*>(field)->data;
}

void* Field::elements(void* field) const {
  if (arity != Arity::Sequence) return field;
  return member != nullptr ? member->get_function(field, 0)
                           : static_cast<Storage::Sequence*>(field)->data;
}

void Field::resize(void* field, size_t size) const {
  if (member != nullptr) return member->resize_function(field, size);
  Storage::resize(*this, field, size);
}

size_t Field::least_wire_size() const {
  if (is_primitive()) return stride();
  return message != nullptr ? std::max<size_t>(message->least_wire_size_, 1) : sizeof(uint32_t);
}

const MessageType& MessageType::from(const rosidl_message_type_support_t* support) {
  // Whether an earlier test has made a type must not move the objects of a sim run.
  const auto outside = Strand::step_outside();
  const rosidl_message_type_support_t* introspection =
      support->func == nullptr ? support
                               : support->func(support, introspection::typesupport_identifier);
  if (introspection == nullptr) {
    throw UsageError(
        "a message type's introspection library cannot be loaded. Has its workspace been sourced?");
  }
  CompiledTypes& types = compiled_types();
  const std::lock_guard lock(types.mutex);
  const MessageType*& type = types.by_members[introspection->data];
  if (type == nullptr) {
    type = new MessageType(*static_cast<const introspection::MessageMembers*>(introspection->data));
    types.by_name.emplace(type->name(), type);
  }
  return *type;
}

const MessageType* MessageType::find_compiled(const std::string& name) {
  const auto outside = Strand::step_outside();
  CompiledTypes& types = compiled_types();
  const std::lock_guard lock(types.mutex);
  const auto found = types.by_name.find(name);
  return found == types.by_name.end() ? nullptr : found->second;
}

MessageType::MessageType(const introspection::MessageMembers& members)
    : members_(&members),
      self_{.name = name_of(members), .message = this},
      size_(members.size_of_) {
  for (size_t i = 0; i < members.member_count_; ++i) add(field_of(members.members_[i]));
}

void MessageType::add(Field field) {
  if (field.name == "structure_needs_at_least_one_member") return;
  is_flat_ = is_flat_ && field.arity != Arity::Sequence &&
             (field.is_primitive() || (field.message != nullptr && field.message->is_flat_));
  least_wire_size_ += field.arity == Arity::Sequence
                          ? sizeof(uint32_t)
                          : field.least_wire_size() * std::max<size_t>(field.length, 1);
  fields_.push_back(std::move(field));
}

const Field* MessageType::find(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  return found == fields_.end() ? nullptr : &*found;
}

size_t MessageType::heap_bytes(const void* message) const {
  size_t bytes = 0;
  for (const Field& field : fields_) {
    const void* data = advance(message, field.offset);
    const size_t count = field.size(data);
    if (field.arity == Arity::Sequence) bytes += count * field.stride();
    if (field.is_primitive() || count == 0) continue;
    if (field.message != nullptr && field.message->is_flat_) continue;
    const void* element = field.elements(data);
    for (size_t i = 0; i < count; ++i, element = advance(element, field.stride())) {
      if (field.message != nullptr) {
        bytes += field.message->heap_bytes(element);
      } else if (field.element == Element::String) {
        bytes += static_cast<const std::string*>(element)->size();
      } else {
        bytes += static_cast<const std::u16string*>(element)->size() * sizeof(char16_t);
      }
    }
  }
  return bytes;
}

void MessageType::copy(const void* from, void* to) const {
  if (is_flat_) return (void)std::memcpy(to, from, size_);
  for (const Field& field : fields_) {
    const void* source = advance(from, field.offset);
    void* target = advance(to, field.offset);
    if (field.is_bit_vector()) {
      *static_cast<std::vector<bool>*>(target) = *static_cast<const std::vector<bool>*>(source);
      continue;
    }
    const size_t count = field.size(source);
    if (field.arity == Arity::Sequence) field.resize(target, count);
    if (count > 0) copy_elements(field, field.elements(source), field.elements(target), count);
  }
}

std::shared_ptr<void> MessageType::create() const {
  void* message = ::operator new(size_);
  Storage::construct(*this, message);
  return {message, [this](void* old) {
            Storage::destroy(*this, old);
            ::operator delete(old);
          }};
}

std::string ServiceType::name() const {
  return request->name().substr(0, request->name().rfind("_Request"));
}

}  // namespace rehearse
