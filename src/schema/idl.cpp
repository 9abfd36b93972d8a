// Reads the part of OMG IDL that ROS 2 uses: modules, structs, typedefs, constants and annotations.

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/kernel/text.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/schema/internal/definitions.hpp"

namespace rehearse {
namespace {

const std::map<std::string, Element, std::less<>> idl_primitives{
    {"boolean", Element::Bool},  {"octet", Element::UInt8},
    {"char", Element::UInt8},    {"wchar", Element::UInt16},
    {"int8", Element::Int8},     {"uint8", Element::UInt8},
    {"int16", Element::Int16},   {"short", Element::Int16},
    {"uint16", Element::UInt16}, {"unsigned short", Element::UInt16},
    {"int32", Element::Int32},   {"long", Element::Int32},
    {"uint32", Element::UInt32}, {"unsigned long", Element::UInt32},
    {"int64", Element::Int64},   {"long long", Element::Int64},
    {"uint64", Element::UInt64}, {"unsigned long long", Element::UInt64},
    {"float", Element::Float32}, {"double", Element::Float64},
    {"string", Element::String}, {"wstring", Element::WideString}};

/// Words with their `::`, quoted literals, and single signs. Past the end, a token is empty.
class IdlTokens {
 public:
  explicit IdlTokens(std::string_view text) : rest_(text) { take(); }

  [[nodiscard]] std::string_view peek() const { return next_; }

  std::string_view take() {
    skip_blanks();
    const std::string_view token = rest_.substr(0, token_length());
    rest_.remove_prefix(token.size());
    return std::exchange(next_, token);
  }

  bool accept(std::string_view token) { return next_ == token && !take().empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  std::string_view word() {
    if (next_.empty() || !is_in_word(next_.front())) refuse("a name");
    return take();
  }

  void skip_through(std::string_view token) {
    while (!next_.empty() && next_ != token) take();
    expect(token);
  }

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw SchemaError(fmt::format("its IDL has {} where {} should be",
                                  next_.empty() ? "its end" : quote(next_), wanted));
  }

 private:
  static bool is_in_word(char letter) { return is_word_letter(letter) || letter == ':'; }

  void skip_past(std::string_view end) {
    const size_t at = rest_.find(end);
    rest_.remove_prefix(at == rest_.npos ? rest_.size() : at + end.size());
  }

  void skip_blanks() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), rest_.size()));
      if (rest_.starts_with("/*")) {
        skip_past("*/");
      } else if (rest_.starts_with("//") || rest_.starts_with('#') || rest_.starts_with("===") ||
                 rest_.starts_with("IDL: ")) {
        skip_past("\n");
      } else {
        return;
      }
    }
  }

  [[nodiscard]] size_t token_length() const {
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
      return std::max<size_t>(std::ranges::find_if_not(rest_, is_in_word) - rest_.begin(), 1);
    }
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_.front()) end += rest_[end] == '\\' ? 2 : 1;
    return end + 1;
  }

  std::string_view rest_;
  std::string_view next_;
};

class IdlParser {
 public:
  IdlParser(std::string_view text, Definitions& definitions)
      : tokens_(text), definitions_(definitions) {}

  void parse() {
    while (!tokens_.peek().empty() || !modules_.empty()) {
      skip_annotations();
      if (tokens_.accept("module")) {
        if (modules_.size() == 8) throw SchemaError("its IDL nests more than 8 modules");
        modules_.push_back(tokens_.word());
        tokens_.expect("{");
      } else if (!modules_.empty() && tokens_.accept("}")) {
        modules_.pop_back();
        tokens_.expect(";");
      } else if (tokens_.accept("const")) {
        tokens_.skip_through(";");
      } else if (tokens_.accept("typedef")) {
        for (Declaration& alias : parse_members()) aliases_[alias.field.name] = std::move(alias);
      } else if (tokens_.accept("struct")) {
        parse_struct();
      } else {
        tokens_.refuse("a module, a struct, a typedef or a constant");
      }
    }
  }

 private:
  void skip_annotations() {
    while (tokens_.accept("@")) {
      tokens_.word();
      if (tokens_.accept("(")) tokens_.skip_through(")");
    }
  }

  [[nodiscard]] std::string in_scope(std::string_view name) const {
    return fmt::format("{}/{}", fmt::join(modules_, "/"), name);
  }

  void parse_struct() {
    const std::string name = in_scope(tokens_.word());
    std::vector<Declaration> fields;
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      skip_annotations();
      for (Declaration& member : parse_members()) fields.push_back(std::move(member));
    }
    tokens_.expect(";");
    definitions_.emplace(name, std::move(fields));
  }

  /// "double x, y[3];"
  std::vector<Declaration> parse_members() {
    const Declaration type = tokens_.accept("sequence") ? parse_sequence() : parse_element();
    std::vector<Declaration> members;
    do {
      Field& field = members.emplace_back(type).field;
      field.name = tokens_.word();
      while (tokens_.accept("[")) {
        make_list(field, Arity::Array, parse_length(tokens_.word()));
        tokens_.expect("]");
      }
    } while (tokens_.accept(","));
    tokens_.expect(";");
    return members;
  }

  static void make_list(Field& field, Arity arity, size_t length) {
    if (field.arity != Arity::Single) throw SchemaError("its IDL has a list of lists");
    field.arity = arity;
    field.length = length;
  }

  Declaration parse_sequence() {
    tokens_.expect("<");
    Declaration type = parse_element();
    make_list(type.field, Arity::Sequence, tokens_.accept(",") ? parse_length(tokens_.word()) : 0);
    tokens_.expect(">");
    return type;
  }

  Declaration parse_element() {
    std::string name(tokens_.word());
    if (name == "unsigned") name += fmt::format(" {}", tokens_.word());
    if (name.ends_with("long") && tokens_.accept("long")) name += " long";
    if (const auto primitive = idl_primitives.find(name); primitive != idl_primitives.end()) {
      Field field{.name = "", .element = primitive->second};
      if (!field.is_primitive() && tokens_.accept("<")) {
        field.string_bound = parse_length(tokens_.word());
        tokens_.expect(">");
      }
      return {field};
    }
    if (const auto alias = aliases_.find(name); alias != aliases_.end()) return alias->second;
    if (name.find("::") == std::string::npos) return {{}, in_scope(name)};
    return {{}, replace_all(name.substr(name.starts_with("::") ? 2 : 0), "::", "/")};
  }

  IdlTokens tokens_;
  Definitions& definitions_;
  std::vector<std::string_view> modules_;
  std::map<std::string, Declaration> aliases_;
};

}  // namespace

void parse_idl(std::string_view text, Definitions& definitions) {
  IdlParser(text, definitions).parse();
}

}  // namespace rehearse
