#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// Holds every 64-bit integer and every double exactly, so numbers compare by value across types.
using Number = long double;

/// The type of a message, of one of its fields, or of an element of a list.
class Shape {
 public:
  enum class Kind : uint8_t { Bool, Number, Text, List, Message };

  explicit Shape(const MessageType& type) : Shape(type.as_field()) {}
  explicit Shape(const Field& field) : field_(&field), is_list_(field.arity != Arity::Single) {}

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] const Field& field() const { return *field_; }

  /// The shape of a list's elements.
  [[nodiscard]] Shape element() const;

  /// As an interface file writes it: "float32[]", "geometry_msgs/msg/Pose".
  [[nodiscard]] std::string name() const;

 private:
  const Field* field_;
  bool is_list_;
};

/// A view of a message or a part of one, which must outlive it. Each accessor needs the kind that
/// it is named for.
class FieldValue {
 public:
  explicit FieldValue(const AnyMessage& message) : shape_(message.type()), data_(message.data()) {}
  FieldValue(Shape shape, const void* data) : shape_(shape), data_(data) {}

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Shape::Kind kind() const { return shape_.kind(); }
  [[nodiscard]] const void* data() const { return data_; }

  [[nodiscard]] bool boolean() const { return *static_cast<const bool*>(data_); }
  [[nodiscard]] Number number() const;
  /// In UTF-8, for a wide string too.
  [[nodiscard]] std::string text() const;

  /// The length of a list.
  [[nodiscard]] size_t size() const { return shape_.field().size(data_); }
  /// An element of a list.
  [[nodiscard]] FieldValue at(size_t index) const;
  /// A field of a message.
  [[nodiscard]] FieldValue get(const Field& field) const;

 private:
  Shape shape_;
  const void* data_;
};

}  // namespace rehearse
