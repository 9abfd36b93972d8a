#include "rehearse/sim/internal/number_edit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/internal/element.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

bool can_edit(const Field& field, LinkFault::Kind kind) {
  if (field.element == Element::Message) {
    return std::ranges::any_of(field.message->fields(),
                               [&](const Field& inner) { return can_edit(inner, kind); });
  }
  if (field.element == Element::Float32 || field.element == Element::Float64) return true;
  return field.is_primitive() && field.element != Element::Bool &&
         kind != LinkFault::Kind::NotANumber;
}

template <class Visit>
void for_each_number(const FieldValue& value, LinkFault::Kind kind, const Visit& visit) {
  const Field& field = value.shape().field();
  if (!can_edit(field, kind)) return;
  if (value.kind() == Shape::Kind::List) {
    for (size_t i = 0; i < value.size(); ++i) for_each_number(value.at(i), kind, visit);
  } else if (value.kind() == Shape::Kind::Message) {
    for (const Field& inner : field.message->fields())
      for_each_number(value.get(inner), kind, visit);
  } else {
    visit(value);
  }
}

void overwrite(const FieldValue& value, Number number) {
  visit_primitive(value.shape().field().element, [&]<class T>(T /*sample*/) {
    if constexpr (std::is_integral_v<T>) {
      number = std::clamp<Number>(std::round(number), std::numeric_limits<T>::min(),
                                  std::numeric_limits<T>::max());
    }
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is a view of our own copy.
    *static_cast<T*>(const_cast<void*>(value.data())) = static_cast<T>(number);
  });
}

}  // namespace

void NumberEdit::check(const MessageType& type) const {
  const Shape shape = path_.check(Shape(type));
  if (can_edit(shape.field(), fault_.kind)) return;
  throw UsageError(fmt::format("{} is a {}, which has no {}", quote(path_.text()), shape.name(),
                               fault_.kind == LinkFault::Kind::NotANumber ? "float" : "number"));
}

AnyMessage NumberEdit::apply(const AnyMessage& message, Dice& dice) {
  check(message.type());
  const std::shared_ptr<void> data = message.type().create();
  message.type().copy(message.data(), data.get());
  const AnyMessage copy(message.type(), data);
  size_t count = 0;
  if (const std::optional<FieldValue> part = path_.find_in(FieldValue(copy))) {
    for_each_number(*part, fault_.kind, [&](const FieldValue& value) {
      overwrite(value, change(value.number(), count++, dice));
    });
  }
  return count > 0 ? copy : AnyMessage();
}

Number NumberEdit::change(Number old, size_t index, Dice& dice) {
  switch (fault_.kind) {
    case LinkFault::Kind::Bias: return old + fault_.amount;
    case LinkFault::Kind::Noise: {
      // Box and Muller's method. The standard library's differs between vendors.
      const double radius = std::sqrt(-2 * std::log(dice.fraction()));
      return old + (fault_.amount * radius * std::cos(2 * std::numbers::pi * dice.fraction()));
    }
    case LinkFault::Kind::Freeze:
      if (index == frozen_.size()) frozen_.push_back(old);
      return frozen_[index];
    default: return std::numeric_limits<Number>::quiet_NaN();
  }
}

}  // namespace rehearse
