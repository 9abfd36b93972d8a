#pragma once

// Between two definitions of one type, such as a bag's and the compiled one.

#include <optional>
#include <string>
#include <string_view>

#include "rehearse/message/value.hpp"

namespace rehearse {

/// A definition, and where it is from, as in "the bag".
struct TypeIn {
  const MessageType& type;
  std::string_view place;
};

/// Names the first field in which the two differ: in name, order or type. Bounds may differ, since
/// they do not change the bytes.
std::optional<std::string> find_type_difference(TypeIn first, TypeIn second);

/// Throws UsageError, naming the field, unless a bag's definition agrees with the one in use.
void require_same_definition(const MessageType& recorded, const MessageType& used);

/// The same message as one of `type`. Throws UsageError if the definitions differ.
AnyMessage convert(const AnyMessage& message, const MessageType& type);

/// A message or a list of messages, as ones of `type`. It is `value` itself if they are that
/// already.
class Converted {
 public:
  Converted(const FieldValue& value, const MessageType& type);

  [[nodiscard]] const FieldValue& value() const { return value_; }

 private:
  AnyMessage copy_;
  FieldValue value_;
};

/// Whether a `shape`'s messages are of `type`, in one definition or another. Throws UsageError if
/// those differ.
bool holds_type(Shape shape, const MessageType& type);

}  // namespace rehearse
