#include "rehearse/message/convert.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/cdr.hpp"

namespace rehearse {
namespace {

class TypeComparer {
 public:
  TypeComparer(std::string_view first, std::string_view second) : first_(first), second_(second) {}

  std::optional<std::string> compare(const MessageType& a, const MessageType& b,
                                     const std::string& prefix) {
    if (&a == &b || !seen_.emplace(&a, &b).second) return std::nullopt;
    for (size_t i = 0; i < std::max(a.fields().size(), b.fields().size()); ++i) {
      const Field* x = i < a.fields().size() ? &a.fields()[i] : nullptr;
      const Field* y = i < b.fields().size() ? &b.fields()[i] : nullptr;
      if (x == nullptr || y == nullptr || x->name != y->name) return explain(a, x, b, y, prefix);
      if (auto difference = compare(*x, *y, prefix + x->name)) return difference;
    }
    return std::nullopt;
  }

 private:
  std::optional<std::string> compare(const Field& x, const Field& y, const std::string& path) {
    if (x.element != y.element || x.arity != y.arity ||
        (x.arity == Arity::Array && x.length != y.length)) {
      return fmt::format("field \"{}\" has type {} in {}, and {} in {}", path, Shape(x).name(),
                         first_, Shape(y).name(), second_);
    }
    return x.message != nullptr ? compare(*x.message, *y.message, path + ".") : std::nullopt;
  }

  /// Why `x` of `a` and `y` of `b`, which are in the same place, are not the same field.
  [[nodiscard]] std::string explain(const MessageType& a, const Field* x, const MessageType& b,
                                    const Field* y, const std::string& prefix) const {
    const bool is_x_alone = x != nullptr && (y == nullptr || b.find(x->name) == nullptr);
    const bool is_y_alone = y != nullptr && (x == nullptr || a.find(y->name) == nullptr);
    if (x != nullptr && y != nullptr && is_x_alone == is_y_alone) {
      return fmt::format(R"({1} has field "{0}{2}" where {3} has "{0}{4}")", prefix, first_,
                         x->name, second_, y->name);
    }
    return fmt::format("field \"{}{}\" is in {}, but not in {}", prefix, (is_x_alone ? x : y)->name,
                       is_x_alone ? first_ : second_, is_x_alone ? second_ : first_);
  }

  std::string_view first_;
  std::string_view second_;
  /// A type may hold another many times over.
  std::set<std::pair<const MessageType*, const MessageType*>> seen_;
};

}  // namespace

std::optional<std::string> find_type_difference(TypeIn first, TypeIn second) {
  if (first.type.name() != second.type.name()) {
    return fmt::format("the type is {} in {}, and {} in {}", first.type.name(), first.place,
                       second.type.name(), second.place);
  }
  return TypeComparer(first.place, second.place).compare(first.type, second.type, "");
}

void require_same_definition(const MessageType& recorded, const MessageType& used) {
  const char* place = used.is_compiled() ? "the compiled type" : "the type in use";
  if (const auto difference = find_type_difference({recorded, "the bag"}, {used, place})) {
    throw UsageError(fmt::format("it cannot be read as {}: {}", used.name(), *difference));
  }
}

AnyMessage convert(const AnyMessage& message, const MessageType& type) {
  if (&message.type() == &type) return message;
  require_same_definition(message.type(), type);
  return deserialize(type, serialize(message));
}

Converted::Converted(const FieldValue& value, const MessageType& type) : value_(value) {
  Field field = value.shape().field();
  if (field.message == &type) return;
  // Each side becomes the one field of a message, which is laid out as that field alone is.
  if (value.kind() != Shape::Kind::List) field = field.message->as_field();
  const AnyMessage view(MessageType::define("", {field}), {std::shared_ptr<void>(), value.data()});
  field.message = &type;
  copy_ = deserialize(MessageType::define("", {field}), serialize(view));
  value_ = FieldValue(copy_).get(copy_.type().fields().front());
}

bool holds_type(Shape shape, const MessageType& type) {
  const MessageType* own = shape.field().message;
  if (own == nullptr || own->name() != type.name()) return false;
  require_same_definition(*own, type);
  return true;
}

}  // namespace rehearse
