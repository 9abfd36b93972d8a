// The rules behind a plain value in a matcher's place.

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/events/internal/rules.hpp"
#include "rehearse/message/convert.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

class Equals : public RuleFor {
 public:
  using RuleFor::RuleFor;

  [[nodiscard]] std::string describe(const std::string& path) const override {
    return path.empty() ? phrase() : path + " = " + phrase();
  }
};

class EqualsBool : public Equals {
 public:
  explicit EqualsBool(bool wanted) : Equals(Shape::Kind::Bool), wanted_(wanted) {}
  [[nodiscard]] bool test(const FieldValue& value) const override {
    return value.boolean() == wanted_;
  }
  [[nodiscard]] std::string phrase() const override { return wanted_ ? "true" : "false"; }

 private:
  bool wanted_;
};

class EqualsNumber : public Equals {
 public:
  explicit EqualsNumber(Number wanted) : Equals(Shape::Kind::Number), wanted_(wanted) {}
  [[nodiscard]] bool test(const FieldValue& value) const override {
    return value.number() == at_precision_of(value, wanted_);
  }
  [[nodiscard]] std::string phrase() const override { return format_number(wanted_); }

 private:
  Number wanted_;
};

class EqualsText : public Equals {
 public:
  explicit EqualsText(std::string wanted) : Equals(Shape::Kind::Text), wanted_(std::move(wanted)) {}
  [[nodiscard]] bool test(const FieldValue& value) const override {
    return value.text() == wanted_;
  }
  [[nodiscard]] std::string phrase() const override { return quote(wanted_); }

 private:
  std::string wanted_;
};

class EqualsList : public Equals {
 public:
  explicit EqualsList(std::vector<detail::RulePtr> elements)
      : Equals(Shape::Kind::List), elements_(std::move(elements)) {}

  void check(Shape shape, const std::string& path) const override {
    Equals::check(shape, path);
    for (const auto& element : elements_) element->check(shape.element(), path + "[]");
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    return value.size() == elements_.size() && first_difference(value) == elements_.size();
  }

  [[nodiscard]] std::string phrase() const override {
    constexpr size_t longest = 10;
    std::string text;
    for (size_t i = 0; i < std::min(elements_.size(), longest); ++i) {
      text += (i == 0 ? "" : ", ") + elements_[i]->phrase();
    }
    if (elements_.size() > longest) text += fmt::format(", ... {} in all", elements_.size());
    return "[" + text + "]";
  }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    if (value.size() != elements_.size() || test(value)) {
      return Equals::explain(value, path, findings);
    }
    const size_t index = first_difference(value);
    elements_[index]->explain(value.at(index), fmt::format("{}[{}]", path, index), findings);
  }

 private:
  [[nodiscard]] size_t first_difference(const FieldValue& value) const {
    size_t index = 0;
    while (index < elements_.size() && elements_[index]->test(value.at(index))) ++index;
    return index;
  }

  std::vector<detail::RulePtr> elements_;
};

/// With `excuses_nan`, a scalar of `left` that is NaN counts as equal to anything.
bool same(const FieldValue& left, const FieldValue& right, bool excuses_nan = false) {
  switch (left.kind()) {
    case Shape::Kind::Bool: return left.boolean() == right.boolean();
    case Shape::Kind::Number:
      return left.number() == right.number() || (excuses_nan && has_nan_scalar(left));
    case Shape::Kind::Text: return left.text() == right.text();
    case Shape::Kind::Message:
      return std::ranges::all_of(left.shape().field().message->fields(), [&](const Field& field) {
        return same(left.get(field), right.get(field), excuses_nan);
      });
    case Shape::Kind::List: break;
  }
  if (left.size() != right.size()) return false;
  for (size_t i = 0; i < left.size(); ++i) {
    if (!same(left.at(i), right.at(i), excuses_nan && left.shape().field().message != nullptr))
      return false;
  }
  return true;
}

/// Adds a finding for each field that differs, and for the first element that does in a list.
void list_differences(const FieldValue& value, const FieldValue& wanted, const std::string& path,
                      std::vector<Finding>& findings) {
  if (same(value, wanted)) return;
  if (value.kind() == Shape::Kind::Message) {
    for (const Field& field : value.shape().field().message->fields()) {
      list_differences(value.get(field), wanted.get(field), join_path(path, field.name), findings);
    }
  } else if (value.kind() == Shape::Kind::List && value.size() == wanted.size()) {
    size_t index = 0;
    while (same(value.at(index), wanted.at(index))) ++index;
    list_differences(value.at(index), wanted.at(index), fmt::format("{}[{}]", path, index),
                     findings);
  } else {
    findings.push_back({path, to_text(value), "is not " + to_text(wanted)});
  }
}

class EqualsMessage : public Equals {
 public:
  explicit EqualsMessage(AnyMessage wanted)
      : Equals(Shape::Kind::Message), wanted_(std::move(wanted)) {}

  void check(Shape shape, const std::string& path) const override {
    if (shape.kind() != Shape::Kind::Message || !holds_type(shape, wanted_.type())) {
      refuse_shape(*this, "a " + wanted_.type().name(), shape, path);
    }
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    return same(Converted(value, wanted_.type()).value(), FieldValue(wanted_));
  }

  [[nodiscard]] RuleResult judge(const FieldValue& value) const override {
    if (!same(Converted(value, wanted_.type()).value(), FieldValue(wanted_), true))
      return RuleResult::Fails;
    return has_nan_scalar(value) ? RuleResult::Unknown : RuleResult::Holds;
  }
  [[nodiscard]] std::string phrase() const override { return to_text(FieldValue(wanted_)); }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    if (test(value)) return Equals::explain(value, path, findings);
    list_differences(Converted(value, wanted_.type()).value(), FieldValue(wanted_), path, findings);
  }

 private:
  AnyMessage wanted_;
};

}  // namespace

namespace detail {

RulePtr equals_bool(bool value) { return std::make_shared<EqualsBool>(value); }
RulePtr equals_number(Number value) { return std::make_shared<EqualsNumber>(value); }
RulePtr equals_text(std::string value) { return std::make_shared<EqualsText>(std::move(value)); }
RulePtr equals_message(const AnyMessage& value) { return std::make_shared<EqualsMessage>(value); }
RulePtr equals_list(std::vector<RulePtr> elements) {
  return std::make_shared<EqualsList>(std::move(elements));
}

}  // namespace detail
}  // namespace rehearse
