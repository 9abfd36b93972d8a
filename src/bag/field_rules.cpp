#include "rehearse/bag/internal/field_rules.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include <fmt/format.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/message/path.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/message/time_field.hpp"

namespace rehearse::bag {

class FieldRules::Walk {
 public:
  explicit Walk(double float_tolerance) : float_tolerance_(float_tolerance) {}

  /// `tolerance` is that of the nearest field around these that has its own.
  void compare(const FieldValue& expected, const FieldValue& actual, const FieldRules& rules,
               std::optional<double> tolerance) {
    if (rules.is_ignored_ || differences.size() == most_differences) return;
    if (rules.tolerance_) tolerance = rules.tolerance_;
    if (expected.kind() == Shape::Kind::List)
      return compare_lists(expected, actual, rules, tolerance);
    const bool is_whole_time = is_time(expected.shape()) && rules.inner_.empty();
    if (expected.kind() == Shape::Kind::Message && !is_whole_time) {
      return compare_fields(expected, actual, rules, tolerance);
    }
    if (!are_alike(expected, actual, tolerance)) note(to_text(expected), to_text(actual));
  }

  std::vector<Difference> differences;

 private:
  static constexpr size_t most_differences = 10;

  /// A field, or else an index.
  struct Step {
    const Field* field;
    size_t index;
  };

  [[nodiscard]] bool are_alike(const FieldValue& expected, const FieldValue& actual,
                               std::optional<double> tolerance) const {
    if (expected.kind() == Shape::Kind::Bool) return expected.boolean() == actual.boolean();
    if (expected.kind() == Shape::Kind::Text) return expected.text() == actual.text();
    if (expected.kind() == Shape::Kind::Message) {
      const Duration gap = std::chrono::abs(time_of(expected) - time_of(actual));
      return gap <= Duration(Span(std::chrono::duration<double>(tolerance.value_or(0))));
    }
    const Element element = expected.shape().field().element;
    const bool is_float = element == Element::Float32 || element == Element::Float64;
    const Number a = expected.number();
    const Number b = actual.number();
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= tolerance.value_or(is_float ? float_tolerance_ : 0);
  }

  void compare_fields(const FieldValue& expected, const FieldValue& actual, const FieldRules& rules,
                      std::optional<double> tolerance) {
    static const FieldRules none;
    const std::vector<Field>& fields = expected.shape().field().message->fields();
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto inner = rules.inner_.find(fields[i].name);
      steps_.push_back({&fields[i], 0});
      compare(expected.get(fields[i]), actual.get(actual.shape().field().message->fields()[i]),
              inner == rules.inner_.end() ? none : inner->second, tolerance);
      steps_.pop_back();
    }
  }

  /// Only the first element that differs is told of.
  void compare_lists(const FieldValue& expected, const FieldValue& actual, const FieldRules& rules,
                     std::optional<double> tolerance) {
    const size_t size = expected.size();
    if (size != actual.size()) {
      return note(fmt::format("length {}", size), fmt::format("length {}", actual.size()));
    }
    const Field& field = expected.shape().field();
    if (size > 0 && field.is_primitive() && !field.is_bit_vector() &&
        std::memcmp(expected.at(0).data(), actual.at(0).data(), size * field.stride()) == 0) {
      return;
    }
    for (size_t i = 0, before = differences.size(); i < size && differences.size() == before; ++i) {
      steps_.push_back({nullptr, i});
      compare(expected.at(i), actual.at(i), rules, tolerance);
      steps_.pop_back();
    }
  }

  void note(std::string expected, std::string actual) {
    std::string path;
    for (const Step& step : steps_) {
      path = step.field != nullptr ? join_path(path, step.field->name)
                                   : fmt::format("{}[{}]", path, step.index);
    }
    differences.push_back({std::move(path), std::move(expected), std::move(actual)});
  }

  double float_tolerance_;
  std::vector<Step> steps_;
};

std::optional<std::vector<std::string>> FieldRules::add(const std::string& topic,
                                                        const MessageType& type,
                                                        const std::string& name,
                                                        std::optional<double> tolerance) {
  const size_t colon = name.find(':');
  const std::string scope = colon == std::string::npos ? "" : name.substr(0, colon + 1);
  std::vector<std::string> possible;
  if (!scope.empty() && !matches_any({name.substr(0, colon)}, topic)) return possible;

  const Field* field = &type.as_field();
  FieldRules* rules = this;
  std::string path;
  std::istringstream steps(replace_all(name.substr(scope.size()), "[]", "") + ".");
  for (std::string step; std::getline(steps, step, '.'); path = join_path(path, step)) {
    const MessageType* message = field->message;
    if (message == nullptr) return std::vector{scope + path};
    field = message->find(step);
    if (field == nullptr) {
      for (const Field& each : message->fields())
        possible.push_back(scope + join_path(path, each.name));
      return possible;
    }
    rules = &rules->inner_[step];
  }
  rules->is_ignored_ = rules->is_ignored_ || !tolerance;
  // One for this topic goes before one for all.
  if (!rules->tolerance_ || !scope.empty()) rules->tolerance_ = tolerance;
  return std::nullopt;
}

bool FieldRules::ignores_all(const MessageType& type) const {
  return !type.fields().empty() && std::ranges::all_of(type.fields(), [this](const Field& field) {
    const auto inner = inner_.find(field.name);
    return inner != inner_.end() &&
           (inner->second.is_ignored_ ||
            (field.message != nullptr && inner->second.ignores_all(*field.message)));
  });
}

std::vector<FieldRules::Difference> FieldRules::compare(const AnyMessage& expected,
                                                        const AnyMessage& actual,
                                                        double float_tolerance) const {
  Walk walk(float_tolerance);
  walk.compare(FieldValue(expected), FieldValue(actual), *this, std::nullopt);
  return std::move(walk.differences);
}

}  // namespace rehearse::bag
