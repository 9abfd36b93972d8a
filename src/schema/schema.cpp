#include "rehearse/schema/schema.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/kernel/text.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/message/value.hpp"
#include "rehearse/schema/internal/definitions.hpp"

namespace rehearse {
namespace {

constexpr size_t longest_schema = size_t{16} << 20;

/// Each file but the first comes after a rule of `=` and a line such as "MSG: std_msgs/Header".
void parse_joined_files(std::string name, std::string_view text, Definitions& definitions) {
  const auto* start = text.begin();
  bool is_after_rule = false;
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with("===")) {
      const std::string_view file(start, line.begin());
      // A service's schema may begin with a rule, and then its first file is not an empty message.
      if (!file.empty() || name == interface_of(name)) parse_msg(file, name, definitions);
      start = line.end();
      is_after_rule = true;
    } else if (!trim(line).empty() && std::exchange(is_after_rule, false)) {
      if (line.find(':') == line.npos) throw SchemaError(quote(line) + " does not name a type");
      name = full_type_name(trim(line.substr(line.find(':') + 1)));
      start = line.end();
    }
  }
  parse_msg({start, text.end()}, name, definitions);
}

/// "pkg/Add_Request". A .msg file has no names of three parts.
std::string short_name(const MessageType& type) {
  const std::string& name = type.name();
  const std::string brief =
      name.substr(0, name.find('/')) + name.substr(std::min(name.rfind('/'), name.size()));
  return full_type_name(brief) == name ? brief : name;
}

std::string write_field(const Field& field) {
  std::string type =
      field.message != nullptr ? short_name(*field.message) : Shape(field).element().name();
  if (field.string_bound != 0) type += fmt::format("<={}", field.string_bound);
  if (field.length != 0) {
    type += fmt::format("[{}{}]", field.arity == Arity::Sequence ? "<=" : "", field.length);
  } else if (field.arity == Arity::Sequence) {
    type += "[]";
  }
  return fmt::format("{} {}\n", type, field.name);
}

}  // namespace

const MessageType& parse_schema(const std::string& name, std::string_view encoding,
                                std::string_view text) {
  if (text.size() > longest_schema) throw SchemaError("it is longer than the limit of 16 MiB");
  const std::string full = full_type_name(name);
  Definitions definitions;
  if (encoding == "ros2msg") {
    parse_joined_files(full, text, definitions);
  } else if (encoding == "ros2idl") {
    parse_idl(text, definitions);
  } else {
    throw SchemaError(fmt::format("its encoding is {}, not ros2msg or ros2idl", quote(encoding)));
  }
  return TypeBuilder(definitions).build(full);
}

std::string write_schema(const MessageType& type) {
  std::string text;
  std::vector<const MessageType*> types{&type};
  for (size_t i = 0; i < types.size(); ++i) {
    if (i > 0) text += fmt::format("{:=<80}\nMSG: {}\n", "", short_name(*types[i]));
    for (const Field& field : types[i]->fields()) {
      text += write_field(field);
      if (field.message != nullptr &&
          std::ranges::count(types, field.message->name(), &MessageType::name) == 0) {
        types.push_back(field.message);
      }
    }
  }
  return text;
}

const MessageType& wrapper_type(const std::string& name,
                                const std::vector<const MessageType*>& parts) {
  Definitions definitions;
  const auto find_part = [&](const std::string& wanted) {
    const auto found = std::ranges::find(parts, wanted, &MessageType::name);
    return found == parts.end() ? nullptr : *found;
  };
  return TypeBuilder(definitions, find_part).build(name);
}

}  // namespace rehearse
