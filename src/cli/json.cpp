#include "rehearse/cli/json.hpp"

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

}  // namespace

void append_json(std::string_view text, std::string& out) {
  out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_json(const FieldValue& value, std::string& out) {
  const char* separator = "";
  switch (value.kind()) {
    case Shape::Kind::Bool: out += value.boolean() ? "true" : "false"; break;
    case Shape::Kind::Text: return append_json(value.text(), out);
    case Shape::Kind::Number:
      return visit_primitive(value.shape().field().element, [&]<class T>(T /*sample*/) {
        append_number(*static_cast<const T*>(value.data()), out);
      });
    case Shape::Kind::List:
      out += '[';
      for (size_t i = 0; i < value.size(); ++i) {
        out += std::exchange(separator, ",");
        append_json(value.at(i), out);
      }
      out += ']';
      break;
    case Shape::Kind::Message:
      out += '{';
      // A field's name has only letters, digits and underscores.
      for (const Field& field : value.shape().field().message->fields()) {
        out.append(std::exchange(separator, ",")).append("\"").append(field.name).append("\":");
        append_json(value.get(field), out);
      }
      out += '}';
  }
}

}  // namespace rehearse::cli
