// Reads .msg, .srv and .action files.

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/text.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/schema/internal/definitions.hpp"

namespace rehearse {
namespace {

const std::map<std::string_view, Element> msg_primitives{
    {"bool", Element::Bool},       {"byte", Element::UInt8},    {"char", Element::UInt8},
    {"int8", Element::Int8},       {"uint8", Element::UInt8},   {"int16", Element::Int16},
    {"uint16", Element::UInt16},   {"int32", Element::Int32},   {"uint32", Element::UInt32},
    {"int64", Element::Int64},     {"uint64", Element::UInt64}, {"float32", Element::Float32},
    {"float64", Element::Float64}, {"string", Element::String}, {"wstring", Element::WideString}};

bool is_in_type_name(char letter) { return is_word_letter(letter) || letter == '/'; }

std::string nested_name(std::string_view type, const std::string& owner) {
  if (type == "time") return "builtin_interfaces/msg/Time";
  if (type == "duration") return "builtin_interfaces/msg/Duration";
  if (type.empty() || !std::ranges::all_of(type, is_in_type_name)) {
    throw SchemaError(quote(type) + " is not a type");
  }
  if (type.find('/') != std::string_view::npos) return full_type_name(type);
  return fmt::format("{}/msg/{}", owner.substr(0, owner.find('/')), type);
}

/// From "string<=8[3]", "float64[<=4]" or "geometry_msgs/Pose[]".
Declaration declare(std::string_view type, std::string_view name, const std::string& owner) {
  Field field{.name = std::string(name)};
  if (const size_t bracket = type.find('['); bracket != type.npos && type.ends_with(']')) {
    const std::string_view inside = type.substr(bracket + 1, type.size() - bracket - 2);
    const bool is_bounded = inside.starts_with("<=");
    field.arity = inside.empty() || is_bounded ? Arity::Sequence : Arity::Array;
    if (!inside.empty()) field.length = parse_length(inside.substr(is_bounded ? 2 : 0));
    type = type.substr(0, bracket);
  }
  if (type.starts_with("string<=") || type.starts_with("wstring<=")) {
    field.string_bound = parse_length(type.substr(type.find('=') + 1));
    type = type.substr(0, type.find('<'));
  }
  const auto primitive = msg_primitives.find(type);
  if (primitive == msg_primitives.end()) return {std::move(field), nested_name(type, owner)};
  field.element = primitive->second;
  return {std::move(field)};
}

/// Nothing for a constant.
std::optional<Declaration> parse_line(std::string_view line, const std::string& owner) {
  const std::string_view type = line.substr(0, line.find_first_of(" \t"));
  std::string_view rest = trim(line.substr(type.size()));
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_word_letter));
  rest.remove_prefix(name.size());
  if (name.empty() || (!rest.empty() && rest.find_first_of(" \t=") != 0)) {
    throw SchemaError("it is not a type and a name");
  }
  if (trim(rest).starts_with('=')) return std::nullopt;
  return declare(type, name, owner);
}

}  // namespace

void parse_msg(std::string_view text, const std::string& name, Definitions& definitions) {
  std::vector<std::vector<Declaration>> parts(1);
  for (std::string_view line : lines_of(text)) {
    // Only a default value can hold a # that begins no comment, and those are not read.
    line = trim(line.substr(0, line.find('#')));
    try {
      if (line == "---") {
        parts.emplace_back();
      } else if (auto declaration = line.empty() ? std::nullopt : parse_line(line, name)) {
        parts.back().push_back(std::move(*declaration));
      }
    } catch (const SchemaError& error) {
      throw SchemaError(fmt::format("in {}, line {}: {}", name, quote(line), error.what()));
    }
  }
  constexpr std::array<std::array<const char*, 3>, 3> suffixes{
      {{""}, {"_Request", "_Response"}, {"_Goal", "_Result", "_Feedback"}}};
  if (parts.size() > suffixes.size()) throw SchemaError(name + " has more than three parts");
  for (size_t i = 0; i < parts.size(); ++i) {
    definitions.emplace(
        parts.size() == 1 ? name : interface_of(name) + suffixes.at(parts.size() - 1)[i],
        std::move(parts[i]));
  }
}

}  // namespace rehearse
