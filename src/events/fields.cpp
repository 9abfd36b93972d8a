// The `matches` matcher.

#include <algorithm>

#include "rehearse/events/internal/rules.hpp"
#include "rehearse/events/matchers.hpp"
#include "rehearse/kernel/error.hpp"

namespace rehearse {
namespace {

class Fields : public Rule {
 public:
  explicit Fields(const std::vector<FieldCondition>& fields) {
    parts_.reserve(fields.size());
    for (const FieldCondition& field : fields) {
      parts_.push_back({FieldPath(field.path), field.condition});
    }
  }

  void check(Shape shape, const std::string& path) const override {
    if (parts_.empty()) throw UsageError("matches({}) names no field. Use any() for any message.");
    for (const Part& part : parts_) {
      part.condition->check(part.path.check(shape, path), join_path(path, part.path.text()));
    }
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    return std::ranges::all_of(parts_, [&](const Part& part) {
      const std::optional<FieldValue> inner = part.path.find_in(value);
      return inner && part.condition->test(*inner);
    });
  }

  [[nodiscard]] RuleResult judge(const FieldValue& value) const override {
    RuleResult outcome = RuleResult::Holds;
    for (const Part& part : parts_) {
      const std::optional<FieldValue> inner = part.path.find_in(value);
      outcome = std::min(outcome, inner ? part.condition->judge(*inner) : RuleResult::Fails);
      if (outcome == RuleResult::Fails) break;
    }
    return outcome;
  }

  [[nodiscard]] std::string phrase() const override { return "{" + describe("") + "}"; }

  [[nodiscard]] std::string describe(const std::string& path) const override {
    std::string text;
    for (const Part& part : parts_) {
      if (!text.empty()) text += ", ";
      text += part.condition->describe(join_path(path, part.path.text()));
    }
    return text;
  }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    for (const Part& part : parts_) {
      if (const std::optional<FieldValue> inner = part.path.find_in(value)) {
        part.condition->explain(*inner, join_path(path, part.path.text()), findings);
      } else {
        findings.push_back({join_path(path, part.path.text()), "-", "is past the end of the list"});
      }
    }
  }

 private:
  struct Part {
    FieldPath path;
    Condition condition;
  };

  std::vector<Part> parts_;
};

}  // namespace

Condition matches(const std::vector<FieldCondition>& fields) {
  return make_condition<Fields>(fields);
}

}  // namespace rehearse
