#pragma once

#include "rehearse/kernel/time.hpp"
#include "rehearse/message/value.hpp"

namespace rehearse {

/// Whether it is a `builtin_interfaces` Time or Duration.
inline bool is_time(Shape shape) {
  if (shape.kind() != Shape::Kind::Message) return false;
  const MessageType& type = *shape.field().message;
  const auto is_one = [&](size_t index, Element element) {
    return type.fields()[index].element == element && type.fields()[index].arity == Arity::Single;
  };
  return type.name().starts_with("builtin_interfaces/") && type.fields().size() == 2 &&
         is_one(0, Element::Int32) && is_one(1, Element::UInt32);
}

/// Needs a value whose shape `is_time`.
inline Duration time_of(const FieldValue& time) {
  const auto part = [&](size_t index) {
    return static_cast<int64_t>(time.get(time.shape().field().message->fields()[index]).number());
  };
  return std::chrono::seconds(part(0)) + Duration(part(1));
}

}  // namespace rehearse
