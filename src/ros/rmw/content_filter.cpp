#include "rehearse/ros/rmw/internal/content_filter.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <regex>
#include <variant>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/path.hpp"

namespace rehearse::rmw {
namespace {

using FilterTest = std::function<bool(const FieldValue&)>;
/// A bool counts as a number.
using FilterValue = std::variant<Number, std::string>;

/// A constant, or a field of the message.
struct FilterOperand {
  bool is_text;
  FilterValue constant = {};
  std::optional<FieldPath> path = {};
  std::optional<Element> element = {};

  /// Nothing if a list on the path is too short.
  [[nodiscard]] std::optional<FilterValue> read(const FieldValue& message) const {
    if (!path) return constant;
    const std::optional<FieldValue> field = path->find_in(message);
    if (!field) return std::nullopt;
    if (is_text) return field->text();
    return field->kind() == Shape::Kind::Bool ? static_cast<Number>(field->boolean())
                                              : field->number();
  }
};

/// Fast DDS compares numbers in the widest floating-point type that either field has, so that a
/// float32 field can equal 0.1.
std::partial_ordering compare_values(const FilterValue& first, const FilterValue& second,
                                     const std::array<std::optional<Element>, 2>& fields) {
  if (std::ranges::count(fields, Element::Float64) > 0)
    return static_cast<double>(std::get<Number>(first)) <=>
           static_cast<double>(std::get<Number>(second));
  if (std::ranges::count(fields, Element::Float32) > 0)
    return static_cast<float>(std::get<Number>(first)) <=>
           static_cast<float>(std::get<Number>(second));
  return first <=> second;
}

class FilterParser {
 public:
  FilterParser(const std::string& expression, const std::vector<std::string>& parameters,
               const MessageType& type)
      : expression_(expression), parameters_(parameters), type_(type) {
    constexpr size_t longest_expression = 4096;
    if (expression.size() > longest_expression) refuse("it is longer than 4096 characters");
    // A string, a number, a parameter, a name or a path, an operator, or any other character.
    const std::regex token(R"([`'][^']*'|[-+]?\d(?:[eE][-+]|[\w.])*|%\d+|\w[\w.\[\]]*|[<>!=]+|\S)");
    tokens_.assign(std::sregex_token_iterator(expression.begin(), expression.end(), token), {});
  }

  FilterTest parse() {
    FilterTest test = parse_condition();
    if (!tokens_.empty()) refuse("it goes on with " + tokens_.front());
    return test;
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw UsageError(fmt::format("the content filter \"{}\" is invalid: {}", expression_, why));
  }

  std::string next() {
    if (tokens_.empty()) refuse("it ends too soon");
    std::string token = std::move(tokens_.front());
    tokens_.pop_front();
    return token;
  }

  /// Takes the next token if it is `keyword`, in upper or in lower case.
  bool accept(std::string keyword) {
    if (tokens_.empty()) return false;
    const bool is_upper = tokens_.front() == keyword;
    std::ranges::transform(keyword, keyword.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    if (!is_upper && tokens_.front() != keyword) return false;
    tokens_.pop_front();
    return true;
  }

  /// Fast DDS reads AND and OR from left to right, and gives neither precedence.
  FilterTest parse_condition() {
    FilterTest test = parse_factor();
    for (;;) {
      const bool needs_both = accept("AND");
      if (!needs_both && !accept("OR")) return test;
      test = [needs_both, left = std::move(test),
              right = parse_factor()](const FieldValue& message) {
        return needs_both ? left(message) && right(message) : left(message) || right(message);
      };
    }
  }

  FilterTest parse_factor() {
    if (accept("NOT")) return std::not_fn(parse_factor());
    if (!accept("(")) return parse_predicate();
    FilterTest inner = parse_condition();
    if (!accept(")")) refuse("a parenthesis is not closed");
    return inner;
  }

  FilterTest parse_predicate() {
    const FilterOperand left = parse_operand();
    if (accept("LIKE")) return match(left, true);
    if (accept("MATCH")) return match(left, false);
    const bool is_negated = accept("NOT");
    if (accept("BETWEEN")) {
      const FilterTest from = compare(left, is_negated ? "<" : ">=");
      if (!accept("AND")) refuse("BETWEEN needs AND");
      return [is_negated, from,
              to = compare(left, is_negated ? ">" : "<=")](const FieldValue& message) {
        return is_negated ? from(message) || to(message) : from(message) && to(message);
      };
    }
    if (is_negated) refuse("NOT is out of place");
    return compare(left, next());
  }

  /// Compares `left` with the next operand.
  FilterTest compare(const FilterOperand& left, const std::string& relation) {
    using Order = std::partial_ordering;
    const std::map<std::string, bool (*)(Order)> relations{
        {"=", [](Order order) { return std::is_eq(order); }},
        {"<>", [](Order order) { return std::is_neq(order); }},
        {"!=", [](Order order) { return std::is_neq(order); }},
        {"<", [](Order order) { return std::is_lt(order); }},
        {"<=", [](Order order) { return std::is_lteq(order); }},
        {">", [](Order order) { return std::is_gt(order); }},
        {">=", [](Order order) { return std::is_gteq(order); }}};
    if (!relations.contains(relation)) refuse(relation + " is no comparison");
    const FilterOperand right = parse_operand();
    if (!left.path && !right.path) refuse("a comparison has no field");
    if (left.is_text != right.is_text) refuse("it compares a string with a number");
    return [left, right, holds = relations.at(relation)](const FieldValue& message) {
      const auto first = left.read(message);
      const auto second = right.read(message);
      return first && second &&
             holds(compare_values(*first, *second, {left.element, right.element}));
    };
  }

  /// Matches `text` against the next operand: a pattern with wildcards, or a regular expression.
  FilterTest match(const FilterOperand& text, bool has_wildcards) {
    const FilterOperand pattern = parse_operand();
    if (!text.is_text || !pattern.is_text || pattern.path)
      refuse("LIKE and MATCH need a string field and a pattern");
    std::string expression;
    for (const char letter : std::get<std::string>(pattern.constant)) {
      if (has_wildcards && (letter == '%' || letter == '*')) {
        expression += ".*";
      } else {
        expression += has_wildcards && (letter == '_' || letter == '?') ? '.' : letter;
      }
    }
    return [text, matcher = std::regex(expression)](const FieldValue& message) {
      const auto value = text.read(message);
      return value && std::regex_match(std::get<std::string>(*value), matcher);
    };
  }

  FilterOperand parse_operand() {
    const std::string token = next();
    if (token.size() > 1 && token.front() == '%') {
      const size_t index = token.size() <= 3 ? std::stoul(token.substr(1)) : SIZE_MAX;
      if (index >= parameters_.size()) refuse("there is no parameter " + token);
      if (const std::optional<FilterOperand> constant = constant_from(parameters_[index]))
        return *constant;
      refuse(fmt::format("the parameter \"{}\" is no number, bool or string in quotes",
                         parameters_[index]));
    }
    if (const std::optional<FilterOperand> constant = constant_from(token)) return *constant;
    const FieldPath path(token);
    const Shape shape = path.check(Shape(type_));
    const Shape::Kind kind = shape.kind();
    if (kind == Shape::Kind::List || kind == Shape::Kind::Message)
      refuse(token + " is not a single value");
    return {.is_text = kind == Shape::Kind::Text, .path = path, .element = shape.field().element};
  }

  static std::optional<FilterOperand> constant_from(const std::string& token) {
    if (token == "TRUE" || token == "true") return {{false, Number{1}}};
    if (token == "FALSE" || token == "false") return {{false, Number{0}}};
    if (token.size() > 1 && (token.front() == '\'' || token.front() == '`') && token.back() == '\'')
      return {{true, token.substr(1, token.size() - 2)}};
    if (token.empty() || std::isalpha(static_cast<unsigned char>(token.front())) != 0)
      return std::nullopt;
    char* end = nullptr;
    const Number number = std::strtold(token.c_str(), &end);
    if (*end != '\0') return std::nullopt;
    return {{false, number}};
  }

  const std::string& expression_;
  const std::vector<std::string>& parameters_;
  const MessageType& type_;
  std::deque<std::string> tokens_;
};

}  // namespace

ContentFilter::ContentFilter(std::string expression, std::vector<std::string> parameters,
                             const MessageType& type)
    : expression_(std::move(expression)),
      parameters_(std::move(parameters)),
      test_(FilterParser(expression_, parameters_, type).parse()) {}

}  // namespace rehearse::rmw
