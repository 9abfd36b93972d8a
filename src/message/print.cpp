#include "rehearse/message/print.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace rehearse {
namespace {

constexpr size_t longest_list = 10;
constexpr size_t abbreviated_list = 5;
constexpr size_t longest_string = 200;
/// Lists of lists multiply, so elements also stop once a line is this long.
constexpr size_t long_line = 400;

void print(const FieldValue& value, std::string& out);

void print_list(const FieldValue& list, std::string& out) {
  const size_t size = list.size();
  const size_t wanted = size > longest_list ? abbreviated_list : size;
  size_t shown = 0;
  out += '[';
  for (; shown < wanted && (shown == 0 || out.size() < long_line); ++shown) {
    if (shown != 0) out += ", ";
    print(list.at(shown), out);
  }
  if (shown < size) out += fmt::format(", ... {} in all", size);
  out += ']';
}

void print_message(const FieldValue& message, std::string& out) {
  const char* separator = "";
  out += '{';
  for (const Field& field : message.shape().field().message->fields()) {
    out += fmt::format("{}{}: ", separator, field.name);
    print(message.get(field), out);
    separator = ", ";
  }
  out += '}';
}

void print(const FieldValue& value, std::string& out) {
  switch (value.kind()) {
    case Shape::Kind::Bool: out += value.boolean() ? "true" : "false"; break;
    case Shape::Kind::Text: out += quote(value.text()); break;
    case Shape::Kind::List: print_list(value, out); break;
    case Shape::Kind::Message: print_message(value, out); break;
    case Shape::Kind::Number:
      out += value.shape().field().element == Element::Float32
                 ? fmt::to_string(static_cast<float>(value.number()))
                 : format_number(value.number());
  }
}

}  // namespace

std::string to_text(const FieldValue& value) {
  std::string out;
  print(value, out);
  return out;
}

std::string quote(std::string_view text) {
  size_t shown = std::min(text.size(), longest_string);
  const auto continues_a_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (shown > 0 && shown < text.size() && continues_a_character(text[shown])) --shown;

  std::string out = "\"";
  for (const char letter : text.substr(0, shown)) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') {
      out += {'\\', letter};
    } else if (letter == '\n') {
      out += "\\n";
    } else if (code < 0x20 || code == 0x7F) {
      out += fmt::format("\\x{:02x}", code);
    } else {
      out += letter;
    }
  }
  out += '"';
  if (shown < text.size()) out += fmt::format("... {} bytes in all", text.size());
  return out;
}

std::string format_number(Number number) {
  const bool is_integer = std::abs(number) < 0x1p64L && number == std::trunc(number);
  if (!is_integer) return fmt::to_string(static_cast<double>(number));
  return fmt::format("{}{}", number < 0 ? "-" : "", static_cast<uint64_t>(std::abs(number)));
}

}  // namespace rehearse
