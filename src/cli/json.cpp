#include "rehearse/cli/json.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "rehearse/message/internal/element.hpp"

namespace rehearse::cli {
namespace {

template <class T>
void append_number(T number, std::string& out) {
  if constexpr (std::is_integral_v<T>) {
    out += fmt::format_int(+number).c_str();
  } else if (std::isnan(number)) {
    out += R"("NaN")";
  } else if (std::isinf(number)) {
    out += number > 0 ? R"("Infinity")" : R"("-Infinity")";
  } else {
    out += fmt::to_string(number);
  }
}

template <class Append>
void append_fields(const FieldValue& message, std::string& out, const Append& append) {
  out += '{';
  // A field's name has only letters, digits and underscores.
  for (const char* separator = ""; const Field& field : message.shape().field().message->fields()) {
    out.append(std::exchange(separator, ",")).append("\"").append(field.name).append("\":");
    append(message.get(field));
  }
  out += '}';
}

/// Lists get no more elements once `out` has reached `full`.
void append_brief(const FieldValue& value, std::string& out, size_t full) {
  constexpr size_t most_elements = 64;
  constexpr size_t most_letters = 2000;
  constexpr Number largest_exact = 0x1p53;
  if (value.kind() == Shape::Kind::Message)
    return append_fields(value, out,
                         [&](const FieldValue& field) { append_brief(field, out, full); });
  if (value.kind() == Shape::Kind::List) {
    out += '[';
    size_t count = 0;
    for (; count < std::min(value.size(), most_elements) && out.size() < full; ++count) {
      append_brief(value.at(count), out.append(count > 0 ? "," : ""), full);
    }
    if (count < value.size())
      out += fmt::format(R"({}"... {} more")", count > 0 ? "," : "", value.size() - count);
    out += ']';
  } else if (value.kind() == Shape::Kind::Text && value.text().size() > most_letters) {
    append_json(fmt::format("{}... {} more bytes", value.text().substr(0, most_letters),
                            value.text().size() - most_letters),
                out);
  } else if (value.shape().field().element < Element::Float32 &&
             value.kind() == Shape::Kind::Number && std::abs(value.number()) > largest_exact) {
    append_json(value, out += '"');
    out += '"';
  } else {
    append_json(value, out);
  }
}

}  // namespace

void append_json(std::string_view text, std::string& out) {
  out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_json(const FieldValue& value, std::string& out) {
  switch (value.kind()) {
    case Shape::Kind::Bool: out += value.boolean() ? "true" : "false"; break;
    case Shape::Kind::Text: return append_json(value.text(), out);
    case Shape::Kind::Number:
      return visit_primitive(value.shape().field().element, [&]<class T>(T /*sample*/) {
        append_number(*static_cast<const T*>(value.data()), out);
      });
    case Shape::Kind::List:
      out += '[';
      for (size_t i = 0; i < value.size(); ++i)
        append_json(value.at(i), out.append(i > 0 ? "," : ""));
      out += ']';
      break;
    case Shape::Kind::Message:
      append_fields(value, out, [&](const FieldValue& field) { append_json(field, out); });
  }
}

void append_brief_json(const FieldValue& value, std::string& out) {
  constexpr size_t most_bytes = 8192;
  append_brief(value, out, out.size() + most_bytes);
}

}  // namespace rehearse::cli
