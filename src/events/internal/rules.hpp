#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rehearse/events/condition.hpp"
#include "rehearse/message/path.hpp"

namespace rehearse {

template <class R, class... Arguments>
Condition make_condition(Arguments&&... arguments) {
  return Condition(std::make_shared<const R>(std::forward<Arguments>(arguments)...));
}

/// Throws the UsageError for a rule that needs `wanted`, such as "a number", and was given `shape`.
[[noreturn]] void refuse_shape(const Rule& rule, std::string_view wanted, Shape shape,
                               const std::string& path);

/// The phrases of the conditions, with `separator` between them.
std::string join_phrases(const std::vector<Condition>& conditions, std::string_view separator);

/// Whether it is NaN, or is a message with a field that is. Elements of a list of numbers do not
/// count, since NaN is how a scan or a depth image marks a missing reading.
bool has_nan_scalar(const FieldValue& value);

inline RuleResult opposite(RuleResult outcome) {
  if (outcome == RuleResult::Unknown) return outcome;
  return outcome == RuleResult::Holds ? RuleResult::Fails : RuleResult::Holds;
}

/// A rule for values that must be of one kind.
class RuleFor : public Rule {
 public:
  explicit RuleFor(Shape::Kind kind) : kind_(kind) {}
  void check(Shape shape, const std::string& path) const override;
  [[nodiscard]] RuleResult judge(const FieldValue& value) const override;

 private:
  Shape::Kind kind_;
};

/// `operand` as it would be stored in the field that `value` came from, so that 0.1 equals 0.1f.
Number at_precision_of(const FieldValue& value, Number operand);

}  // namespace rehearse
