#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <rosidl_runtime_cpp/traits.hpp>
#include <rosidl_typesupport_introspection_cpp/message_type_support_decl.hpp>

#ifdef REHEARSE_ROS
#include <rosidl_typesupport_cpp/message_type_support.hpp>
#include <rosidl_typesupport_cpp/service_type_support.hpp>
#endif

// NOLINTBEGIN(readability-identifier-naming): rosidl's names.
namespace rosidl_typesupport_introspection_cpp {
struct MessageMember_s;
struct MessageMembers_s;
}  // namespace rosidl_typesupport_introspection_cpp
// NOLINTEND(readability-identifier-naming)

namespace rehearse {

template <class T>
concept RosMessage = rosidl_generator_traits::is_message<T>::value;

template <class T>
concept RosService = rosidl_generator_traits::is_service<T>::value;

template <class T>
concept RosAction = rosidl_generator_traits::is_action<T>::value;

class MessageType;

/// What a field, or each element of a list, holds. `byte` and `char` are UInt8.
enum class Element : uint8_t {
  Bool,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Float32,
  Float64,
  String,
  WideString,
  Message,
};

enum class Arity : uint8_t { Single, Array, Sequence };

/// One field of a message type. In the members, `field` is the field's address in a message.
struct Field {
  std::string name;
  Element element = Element::Message;
  /// The type of a nested message.
  const MessageType* message = nullptr;
  Arity arity = Arity::Single;
  /// The length of an array, or the bound of a sequence. 0 is unbounded.
  size_t length = 0;
  /// The bound of a string. 0 is unbounded.
  size_t string_bound = 0;
  size_t offset = 0;
  /// Null in a type that is not compiled.
  const rosidl_typesupport_introspection_cpp::MessageMember_s* member = nullptr;

  /// Whether the elements are numbers or booleans.
  [[nodiscard]] bool is_primitive() const { return element < Element::String; }
  /// `std::vector<bool>` has no elements to point at.
  [[nodiscard]] bool is_bit_vector() const {
    return element == Element::Bool && arity == Arity::Sequence;
  }
  /// Bytes from one element to the next in memory.
  [[nodiscard]] size_t stride() const;
  /// The number of elements, which is 1 for a single value.
  [[nodiscard]] size_t size(const void* field) const;
  /// The first element. Needs `size(field) > 0` and not `is_bit_vector()`.
  [[nodiscard]] const void* elements(const void* field) const;
  [[nodiscard]] void* elements(void* field) const;
  /// Needs a sequence. The caller must then set every element.
  void resize(void* field, size_t size) const;
  /// The fewest bytes that one element can take in CDR.
  [[nodiscard]] size_t least_wire_size() const;
};

/// The description of a message type: of a compiled struct, or of one that a schema defines. There
/// is one for each, and it is never destroyed, so types compare by address.
class MessageType {
 public:
  /// From rosidl's C++ introspection, or a type support that can load it. Throws UsageError if that
  /// fails. Safe from any thread.
  static const MessageType& from(const rosidl_message_type_support_t* support);

  /// A type with no struct. Of each field it needs all but `offset` and `member`. Throws UsageError
  /// if a message would be impossibly large. Safe from any thread.
  static const MessageType& define(const std::string& name, const std::vector<Field>& fields);

  /// A type whose messages stay in CDR, as its one field.
  static const MessageType& opaque(const std::string& name);

  /// The compiled type of that name, if the program has used it so far. Otherwise null.
  static const MessageType* find_compiled(const std::string& name);

  [[nodiscard]] bool is_compiled() const { return members_ != nullptr; }
  [[nodiscard]] bool is_opaque() const { return is_opaque_; }

  /// "std_msgs/msg/String".
  [[nodiscard]] const std::string& name() const { return self_.name; }

  /// The fields in wire order. rosidl's placeholder in an empty message is left out.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  /// The field of that name, or null.
  [[nodiscard]] const Field* find(std::string_view name) const;

  /// A field that stands for a whole message of this type.
  [[nodiscard]] const Field& as_field() const { return self_; }

  /// `sizeof` the struct.
  [[nodiscard]] size_t size() const { return size_; }

  /// The bytes that `message` occupies, with its strings and sequences.
  [[nodiscard]] size_t footprint(const void* message) const {
    return is_flat_ ? size_ : size_ + heap_bytes(message);
  }

  /// Makes the message `to` equal to `from`. Throws UsageError if a string exceeds its bound.
  void copy(const void* from, void* to) const;

  /// A new message with default values, which are zeros unless the type is compiled.
  [[nodiscard]] std::shared_ptr<void> create() const;

 private:
  friend struct Field;
  friend class Storage;

  explicit MessageType(const rosidl_typesupport_introspection_cpp::MessageMembers_s& members);
  MessageType(std::string name, std::vector<Field> fields);
  void add(Field field);
  [[nodiscard]] size_t heap_bytes(const void* message) const;

  const rosidl_typesupport_introspection_cpp::MessageMembers_s* members_ = nullptr;
  Field self_;
  std::vector<Field> fields_;
  size_t size_ = 0;
  size_t least_wire_size_ = 0;
  bool is_flat_ = true;
  bool is_opaque_ = false;
};

template <RosMessage T>
const MessageType& type_of() {
#ifdef REHEARSE_ROS
  // The one type support that every ROS 2 package links.
  using rosidl_typesupport_cpp::get_message_type_support_handle;
#else
  using rosidl_typesupport_introspection_cpp::get_message_type_support_handle;
#endif
  static const MessageType& type = MessageType::from(get_message_type_support_handle<T>());
  return type;
}

struct ServiceType {
  const MessageType* request;
  const MessageType* response;
#ifdef REHEARSE_ROS
  /// What rcl needs. Humble's libraries offer no way to find it by name.
  const rosidl_service_type_support_t* support = nullptr;
#endif

  /// "std_srvs/srv/SetBool".
  [[nodiscard]] std::string name() const;
};

template <RosService S>
ServiceType service_type_of() {
  ServiceType type{&type_of<typename S::Request>(), &type_of<typename S::Response>()};
#ifdef REHEARSE_ROS
  type.support = rosidl_typesupport_cpp::get_service_type_support_handle<S>();
#endif
  return type;
}

}  // namespace rehearse
