#include "rehearse/scenario/parameter.hpp"

#include <array>
#include <cmath>
#include <ostream>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"

namespace rehearse {
namespace {

std::string yaml_of(std::monostate /*unset*/) { return "~"; }
std::string yaml_of(std::integral auto value) { return fmt::format("{}", value); }

std::string yaml_of(double value) {
  if (std::isnan(value)) return ".nan";
  if (std::isinf(value)) return value > 0 ? ".inf" : "-.inf";
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string yaml_of(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool is_plain =
        letter != '"' && letter != '\\' && letter != 127 && static_cast<uint8_t>(letter) >= ' ';
    quoted +=
        is_plain ? std::string(1, letter) : fmt::format("\\x{:02x}", static_cast<int>(letter));
  }
  return quoted + '"';
}

template <class T>
std::string yaml_of(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += (text.empty() ? "" : ", ") + yaml_of(value);
  return "[" + text + "]";
}

}  // namespace

std::string ParameterValue::text() const {
  return std::visit([](const auto& value) { return yaml_of(value); }, value_);
}

void ParameterValue::refuse(size_t wanted) const {
  static constexpr std::array names{
      "not set",           "a bool",           "an integer",      "a double",
      "a string",          "a list of bytes",  "a list of bools", "a list of integers",
      "a list of doubles", "a list of strings"};
  throw UsageError(fmt::format("the parameter is {} ({}), not {}", names.at(value_.index()), text(),
                               names.at(wanted)));
}

std::ostream& operator<<(std::ostream& out, const ParameterValue& value) {
  return out << value.text();
}

}  // namespace rehearse
