#include "rehearse/events/condition.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include <fmt/format.h>

#include "rehearse/events/internal/rules.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/message/convert.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

std::string_view noun_for(Shape::Kind kind) {
  static constexpr std::array nouns{"a bool", "a number", "a string", "a list", "a message"};
  return nouns.at(static_cast<size_t>(kind));
}

class Anything : public Rule {
 public:
  void check(Shape /*shape*/, const std::string& /*path*/) const override {}
  [[nodiscard]] bool test(const FieldValue& /*value*/) const override { return true; }
  [[nodiscard]] std::string phrase() const override { return "anything"; }
};

/// The least and the greatest value of an integer field.
std::pair<Number, Number> range_of(const Field& field) {
  const Number span = std::ldexp(1.0L, static_cast<int>(8 * field.stride()));
  const bool is_signed = field.element == Element::Int8 || field.element == Element::Int16 ||
                         field.element == Element::Int32 || field.element == Element::Int64;
  return is_signed ? std::pair(-span / 2, (span / 2) - 1) : std::pair(0.0L, span - 1);
}

class Predicate : public Rule {
 public:
  Predicate(detail::Parameter parameter, detail::Test test, std::string phrase,
            std::function<std::string(const FieldValue&)> why_not)
      : parameter_(std::move(parameter)),
        test_(std::move(test)),
        phrase_(std::move(phrase)),
        why_not_(std::move(why_not)) {}

  void check(Shape shape, const std::string& path) const override {
    const Shape::Kind kind = parameter_.is_list ? Shape::Kind::List : parameter_.kind;
    if (shape.kind() == kind && fits(shape.element())) return;
    std::string wanted(noun_for(parameter_.kind));
    if (parameter_.message != nullptr) wanted = "a " + parameter_.message->name();
    if (parameter_.range) {
      wanted = fmt::format("an integer from {} to {}", format_number(parameter_.range->first),
                           format_number(parameter_.range->second));
    }
    throw UsageError(fmt::format("the predicate takes {}{}, but {} is a {}",
                                 parameter_.is_list ? "a list, each element " : "", wanted,
                                 path.empty() ? "the payload" : "field " + quote(path),
                                 shape.name()));
  }

  [[nodiscard]] bool test(const FieldValue& value) const override { return call(test_, value); }

  /// Which fields a function reads is not known, but the processor flags each <, <=, > and >= that
  /// meets a NaN.
  [[nodiscard]] RuleResult judge(const FieldValue& value) const override {
    std::feclearexcept(FE_INVALID);
    const bool holds = test(value);
    if (std::fetestexcept(FE_INVALID) != 0 && has_nan_scalar(value)) return RuleResult::Unknown;
    return holds ? RuleResult::Holds : RuleResult::Fails;
  }

  [[nodiscard]] std::string phrase() const override { return phrase_; }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    Rule::explain(value, path, findings);
    if (why_not_ && !findings.back().complaint.empty())
      findings.back().complaint = call(why_not_, value);
  }

 private:
  /// A message from a bag is not yet the struct that the function takes.
  template <class Result>
  [[nodiscard]] Result call(const std::function<Result(const FieldValue&)>& function,
                            const FieldValue& value) const {
    if (parameter_.message == nullptr) return function(value);
    return function(Converted(value, *parameter_.message).value());
  }

  /// An integer parameter that cannot hold every value of the field would test another number.
  [[nodiscard]] bool fits(Shape shape) const {
    const Field& field = shape.field();
    if (shape.kind() != parameter_.kind) return false;
    if (parameter_.message != nullptr) return holds_type(shape, *parameter_.message);
    if (!parameter_.range) return true;
    if (field.element == Element::Float32 || field.element == Element::Float64) return false;
    const auto [least, greatest] = range_of(field);
    return parameter_.range->first <= least && greatest <= parameter_.range->second;
  }

  detail::Parameter parameter_;
  detail::Test test_;
  std::string phrase_;
  std::function<std::string(const FieldValue&)> why_not_;
};

}  // namespace

std::string Rule::describe(const std::string& path) const {
  return path.empty() ? phrase() : path + " " + phrase();
}

void Rule::explain(const FieldValue& value, const std::string& path,
                   std::vector<Finding>& findings) const {
  std::string complaint;
  if (!test(value)) {
    const std::string wanted = phrase();
    complaint = wanted.starts_with("not ") ? "is " + wanted.substr(4) : "is not " + wanted;
  }
  findings.push_back({path, to_text(value), std::move(complaint)});
}

Condition::Condition() {
  static const Anything anything;
  rule_ = detail::RulePtr(detail::RulePtr(), &anything);
}

detail::RulePtr detail::predicate(Parameter parameter, Test test, std::string phrase,
                                  std::function<std::string(const FieldValue&)> why_not) {
  return std::make_shared<Predicate>(std::move(parameter), std::move(test), std::move(phrase),
                                     std::move(why_not));
}

void RuleFor::check(Shape shape, const std::string& path) const {
  if (shape.kind() != kind_) refuse_shape(*this, noun_for(kind_), shape, path);
}

RuleResult RuleFor::judge(const FieldValue& value) const {
  return kind_ == Shape::Kind::Number && has_nan_scalar(value) ? RuleResult::Unknown
                                                               : Rule::judge(value);
}

bool has_nan_scalar(const FieldValue& value) {
  if (value.kind() == Shape::Kind::Number) return std::isnan(value.number());
  const MessageType* type = value.shape().field().message;
  if (type == nullptr) return false;
  if (value.kind() == Shape::Kind::Message) {
    return std::ranges::any_of(
        type->fields(), [&](const Field& field) { return has_nan_scalar(value.get(field)); });
  }
  for (size_t i = 0; i < value.size(); ++i) {
    if (has_nan_scalar(value.at(i))) return true;
  }
  return false;
}

void refuse_shape(const Rule& rule, std::string_view wanted, Shape shape, const std::string& path) {
  std::string text =
      fmt::format("the matcher `{}` needs {}, but {} is a {}", rule.phrase(), wanted,
                  path.empty() ? "the payload" : "field " + quote(path), shape.name());
  if (shape.kind() == Shape::Kind::Message && !shape.field().message->fields().empty()) {
    text += fmt::format(". Name a field of it, as in matches({{{{\"{}\", ...}}}}).",
                        join_path(path, shape.field().message->fields().front().name));
  }
  throw UsageError(text);
}

std::string join_phrases(const std::vector<Condition>& conditions, std::string_view separator) {
  std::string text;
  for (const Condition& condition : conditions) {
    if (!text.empty()) text += separator;
    text += condition->phrase();
  }
  return text;
}

Number at_precision_of(const FieldValue& value, Number operand) {
  const bool rounds = value.shape().field().element == Element::Float32 &&
                      operand != std::trunc(operand) && std::isfinite(operand);
  return rounds ? static_cast<float>(operand) : operand;
}

}  // namespace rehearse
