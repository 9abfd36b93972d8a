#include "rehearse/message/value.hpp"

#include <array>
#include <codecvt>
#include <limits>
#include <locale>
#include <vector>

#include <fmt/format.h>

#include "rehearse/message/internal/element.hpp"

namespace rehearse {

static_assert(std::numeric_limits<Number>::digits >= 64, "Number must hold any 64-bit integer");

Shape::Kind Shape::kind() const {
  if (is_list_) return Kind::List;
  switch (field_->element) {
    case Element::Bool: return Kind::Bool;
    case Element::String:
    case Element::WideString: return Kind::Text;
    case Element::Message: return Kind::Message;
    default: return Kind::Number;
  }
}

Shape Shape::element() const {
  Shape element = *this;
  element.is_list_ = false;
  return element;
}

std::string Shape::name() const {
  static constexpr std::array names{"bool",    "int8",   "uint8",  "int16",  "uint16",
                                    "int32",   "uint32", "int64",  "uint64", "float32",
                                    "float64", "string", "wstring"};
  if (is_list_) {
    const bool is_fixed = field_->arity == Arity::Array;
    return fmt::format("{}[{}]", element().name(), is_fixed ? std::to_string(field_->length) : "");
  }
  if (field_->message != nullptr) return field_->message->name();
  return names.at(static_cast<size_t>(field_->element));
}

Number FieldValue::number() const {
  return visit_primitive(shape_.field().element, [this]<class T>(T /*sample*/) {
    return static_cast<Number>(*static_cast<const T*>(data_));
  });
}

std::string FieldValue::text() const {
  if (shape_.field().element == Element::String) return *static_cast<const std::string*>(data_);
// The standard library has no other way to turn UTF-16 into UTF-8.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t> convert("<invalid UTF-16>");
#pragma GCC diagnostic pop
  return convert.to_bytes(*static_cast<const std::u16string*>(data_));
}

FieldValue FieldValue::at(size_t index) const {
  const Field& field = shape_.field();
  if (field.is_bit_vector()) {
    static constexpr bool yes = true;
    static constexpr bool no = false;
    return {shape_.element(), (*static_cast<const std::vector<bool>*>(data_))[index] ? &yes : &no};
  }
  return {shape_.element(), advance(field.elements(data_), index * field.stride())};
}

FieldValue FieldValue::get(const Field& field) const {
  return {Shape(field), advance(data_, field.offset)};
}

}  // namespace rehearse
