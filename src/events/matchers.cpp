#include "rehearse/events/matchers.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "rehearse/events/internal/rules.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

constexpr Number infinity = std::numeric_limits<Number>::infinity();

/// Every comparison of numbers. Each end is included unless it is open.
class Interval : public RuleFor {
 public:
  struct End {
    Number value;
    bool is_open = false;
  };

  Interval(End low, End high, std::string phrase)
      : RuleFor(Shape::Kind::Number), low_(low), high_(high), phrase_(std::move(phrase)) {}

  void check(Shape shape, const std::string& path) const override {
    RuleFor::check(shape, path);
    // In a refutation, a matcher that nothing can satisfy would always pass.
    if (!(low_.value <= high_.value)) throw UsageError("no number is " + phrase_);
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    const Number number = value.number();
    const Number low = at_precision_of(value, low_.value);
    const Number high = at_precision_of(value, high_.value);
    return (low_.is_open ? number > low : number >= low) &&
           (high_.is_open ? number < high : number <= high);
  }

  [[nodiscard]] std::string phrase() const override { return phrase_; }

 private:
  End low_;
  End high_;
  std::string phrase_;
};

Condition interval(Interval::End low, Interval::End high, std::string phrase) {
  return make_condition<Interval>(low, high, std::move(phrase));
}

/// Several conditions on one value.
class Combination : public Rule {
 public:
  enum class Needs : uint8_t { One, None, All };

  Combination(Needs needs, std::vector<Condition> parts)
      : needs_(needs), parts_(std::move(parts)) {}

  void check(Shape shape, const std::string& path) const override {
    if (parts_.empty()) throw UsageError("one_of, none_of and all_of need at least one argument");
    for (const Condition& part : parts_) part->check(shape, path);
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    const auto holds = [&](const Condition& part) { return part->test(value); };
    if (needs_ == Needs::One) return std::ranges::any_of(parts_, holds);
    if (needs_ == Needs::All) return std::ranges::all_of(parts_, holds);
    const bool is_nan = value.kind() == Shape::Kind::Number && std::isnan(value.number());
    return !is_nan && std::ranges::none_of(parts_, holds);
  }

  [[nodiscard]] RuleResult judge(const FieldValue& value) const override {
    const RuleResult decisive = needs_ == Needs::All ? RuleResult::Fails : RuleResult::Holds;
    RuleResult outcome = opposite(decisive);
    for (auto part = parts_.begin(); part != parts_.end() && outcome != decisive; ++part) {
      if (const RuleResult own = (*part)->judge(value); own != opposite(decisive)) outcome = own;
    }
    return needs_ == Needs::None ? opposite(outcome) : outcome;
  }

  [[nodiscard]] std::string phrase() const override {
    if (needs_ == Needs::All) return join_phrases(parts_, " and ");
    return fmt::format("{} of ({})", needs_ == Needs::One ? "one" : "none",
                       join_phrases(parts_, ", "));
  }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    if (needs_ != Needs::All) return Rule::explain(value, path, findings);
    for (const Condition& part : parts_) part->explain(value, path, findings);
  }

 private:
  Needs needs_;
  std::vector<Condition> parts_;
};

class Negation : public Rule {
 public:
  explicit Negation(Condition inner) : inner_(std::move(inner)) {}
  void check(Shape shape, const std::string& path) const override { inner_->check(shape, path); }
  [[nodiscard]] bool test(const FieldValue& value) const override { return !inner_->test(value); }
  [[nodiscard]] RuleResult judge(const FieldValue& value) const override {
    return opposite(inner_->judge(value));
  }
  [[nodiscard]] std::string phrase() const override { return "not " + inner_->phrase(); }

 private:
  Condition inner_;
};

/// A rule for a string or a list.
class RuleForSequence : public Rule {
 public:
  void check(Shape shape, const std::string& path) const override {
    if (shape.kind() != Shape::Kind::Text && shape.kind() != Shape::Kind::List) {
      refuse_shape(*this, "a string or a list", shape, path);
    }
  }
};

class Empty : public RuleForSequence {
 public:
  [[nodiscard]] bool test(const FieldValue& value) const override {
    return value.kind() == Shape::Kind::Text ? value.text().empty() : value.size() == 0;
  }
  [[nodiscard]] std::string phrase() const override { return "empty"; }
};

class ContainsText : public RuleForSequence {
 public:
  explicit ContainsText(std::string text) : text_(std::move(text)), in_list_(any(text_)) {}

  void check(Shape shape, const std::string& path) const override {
    RuleForSequence::check(shape, path);
    if (shape.kind() == Shape::Kind::List) in_list_->check(shape, path);
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    if (value.kind() == Shape::Kind::List) return in_list_->test(value);
    return value.text().find(text_) != std::string::npos;
  }

  [[nodiscard]] std::string phrase() const override { return "containing " + quote(text_); }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    findings.push_back({path, to_text(value), test(value) ? "" : "lacks " + quote(text_)});
  }

 private:
  std::string text_;
  Condition in_list_;
};

/// A condition on the elements of a list.
class Quantifier : public RuleFor {
 public:
  Quantifier(bool needs_all, Condition element)
      : RuleFor(Shape::Kind::List), needs_all_(needs_all), element_(std::move(element)) {}

  void check(Shape shape, const std::string& path) const override {
    RuleFor::check(shape, path);
    element_->check(shape.element(), path + "[]");
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    if (needs_all_) return value.size() > 0 && first_that_is(false, value) == value.size();
    return first_that_is(true, value) < value.size();
  }

  [[nodiscard]] RuleResult judge(const FieldValue& value) const override {
    if (!has_nan_scalar(value)) return RuleFor::judge(value);
    RuleResult outcome = element_->judge(value.at(0));
    for (size_t i = 1; i < value.size(); ++i) {
      const RuleResult own = element_->judge(value.at(i));
      outcome = needs_all_ ? std::min(outcome, own) : std::max(outcome, own);
    }
    return outcome;
  }

  [[nodiscard]] std::string phrase() const override {
    return fmt::format("with {} element {}", needs_all_ ? "every" : "an", element_->phrase());
  }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    if (test(value)) {
      findings.push_back({path, to_text(value), ""});
    } else if (value.size() == 0) {
      findings.push_back({path, to_text(value), "is empty"});
    } else if (needs_all_) {
      const size_t index = first_that_is(false, value);
      element_->explain(value.at(index), fmt::format("{}[{}]", path, index), findings);
    } else {
      findings.push_back({path, to_text(value), "has no element " + element_->phrase()});
    }
  }

 private:
  [[nodiscard]] size_t first_that_is(bool outcome, const FieldValue& list) const {
    size_t index = 0;
    while (index < list.size() && element_->test(list.at(index)) != outcome) ++index;
    return index;
  }

  bool needs_all_;
  Condition element_;
};

}  // namespace

Condition gt(Number bound) {
  return interval({bound, true}, {infinity}, "> " + format_number(bound));
}

Condition gte(Number bound) { return interval({bound}, {infinity}, ">= " + format_number(bound)); }

Condition lt(Number bound) {
  return interval({-infinity}, {bound, true}, "< " + format_number(bound));
}

Condition lte(Number bound) { return interval({-infinity}, {bound}, "<= " + format_number(bound)); }

Condition between(Number low, Number high) {
  return interval({low}, {high},
                  fmt::format("between {} and {}", format_number(low), format_number(high)));
}

Condition approx(Number target, Number delta) {
  return interval({target - delta}, {target + delta},
                  fmt::format("within {} of {}", format_number(delta), format_number(target)));
}

Condition one_of(std::initializer_list<Condition> choices) {
  return make_condition<Combination>(Combination::Needs::One, choices);
}

Condition none_of(std::initializer_list<Condition> choices) {
  return make_condition<Combination>(Combination::Needs::None, choices);
}

Condition all_of(std::initializer_list<Condition> conditions) {
  return make_condition<Combination>(Combination::Needs::All, conditions);
}

Condition detail::contains_text(std::string text) {
  return make_condition<ContainsText>(std::move(text));
}

Condition empty() { return make_condition<Empty>(); }
Condition not_empty() { return negate(empty()); }
Condition any() { return {}; }
Condition any(Condition element) { return make_condition<Quantifier>(false, std::move(element)); }
Condition all(Condition element) { return make_condition<Quantifier>(true, std::move(element)); }
Condition is_true() { return true; }
Condition is_false() { return false; }
Condition negate(Condition condition) { return make_condition<Negation>(std::move(condition)); }

}  // namespace rehearse
