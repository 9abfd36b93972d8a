// The `matches` matcher, and the paths by which it names fields.

#include <algorithm>
#include <charconv>
#include <variant>

#include <fmt/format.h>

#include "rehearse/events/internal/rules.hpp"
#include "rehearse/events/matchers.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

/// A field's name, or an index in a list.
using Step = std::variant<std::string, size_t>;

/// The steps of "poses[2].position.x", or none if that is not a path.
std::vector<Step> parse_path(std::string_view path) {
  std::vector<Step> steps;
  for (;;) {
    const std::string_view name = path.substr(0, path.find_first_of(".[]"));
    if (name.empty()) return {};
    steps.emplace_back(std::string(name));
    path.remove_prefix(name.size());
    if (path.starts_with('[')) {
      size_t index = 0;
      const auto [end, error] = std::from_chars(path.data() + 1, path.data() + path.size(), index);
      path.remove_prefix(end - path.data());
      if (error != std::errc() || !path.starts_with(']')) return {};
      steps.emplace_back(index);
      path.remove_prefix(1);
    }
    if (path.empty()) return steps;
    if (!path.starts_with('.')) return {};
    path.remove_prefix(1);
  }
}

Shape step_into_field(Shape shape, const std::string& name, const std::string& path) {
  if (shape.kind() != Shape::Kind::Message) {
    throw UsageError(fmt::format("{} looks for field {} in a {}, which has no fields", quote(path),
                                 quote(name), shape.name()));
  }
  const MessageType& type = *shape.field().message;
  if (const Field* field = type.find(name)) return Shape(*field);
  std::vector<std::string> names;
  for (const Field& field : type.fields()) names.push_back(field.name);
  throw UsageError(fmt::format("{} has no field {}.{} Its fields are: {}", type.name(), quote(name),
                               did_you_mean(name, names), fmt::join(names, ", ")));
}

Shape step_into_list(Shape shape, size_t index, const std::string& path) {
  if (shape.kind() != Shape::Kind::List) {
    throw UsageError(fmt::format("{} indexes a {}, which is no list", quote(path), shape.name()));
  }
  if (const size_t length = shape.field().length; length != 0 && index >= length) {
    throw UsageError(
        fmt::format("{} is past the end of a list of at most {}", quote(path), length));
  }
  return shape.element();
}

class Fields : public Rule {
 public:
  explicit Fields(const std::vector<FieldCondition>& fields) {
    parts_.reserve(fields.size());
    for (const FieldCondition& field : fields) parts_.push_back({field, parse_path(field.path)});
  }

  void check(Shape shape, const std::string& path) const override {
    if (parts_.empty()) throw UsageError("matches({}) names no field. Use any() for any message.");
    for (const Part& part : parts_) {
      if (part.steps.empty()) {
        throw UsageError(quote(part.path) + R"( is not a path such as "pose.x" or "ranges[3]")");
      }
      const std::string full = join_path(path, part.path);
      Shape inner = shape;
      for (const Step& step : part.steps) {
        const auto* name = std::get_if<std::string>(&step);
        inner = name != nullptr ? step_into_field(inner, *name, full)
                                : step_into_list(inner, std::get<size_t>(step), full);
      }
      part.condition->check(inner, full);
    }
  }

  [[nodiscard]] bool test(const FieldValue& value) const override {
    return std::ranges::all_of(parts_, [&](const Part& part) {
      const std::optional<FieldValue> inner = part.find_in(value);
      return inner && part.condition->test(*inner);
    });
  }

  [[nodiscard]] std::string phrase() const override { return "{" + describe("") + "}"; }

  [[nodiscard]] std::string describe(const std::string& path) const override {
    std::string text;
    for (const Part& part : parts_) {
      if (!text.empty()) text += ", ";
      text += part.condition->describe(join_path(path, part.path));
    }
    return text;
  }

  void explain(const FieldValue& value, const std::string& path,
               std::vector<Finding>& findings) const override {
    for (const Part& part : parts_) {
      if (const std::optional<FieldValue> inner = part.find_in(value)) {
        part.condition->explain(*inner, join_path(path, part.path), findings);
      } else {
        findings.push_back({join_path(path, part.path), "-", "is past the end of the list"});
      }
    }
  }

 private:
  struct Part : FieldCondition {
    std::vector<Step> steps;

    /// Nothing if a list on the way is too short.
    [[nodiscard]] std::optional<FieldValue> find_in(FieldValue value) const {
      for (const Step& step : steps) {
        if (const auto* name = std::get_if<std::string>(&step)) {
          value = value.get(*value.shape().field().message->find(*name));
        } else if (std::get<size_t>(step) < value.size()) {
          value = value.at(std::get<size_t>(step));
        } else {
          return std::nullopt;
        }
      }
      return value;
    }
  };

  std::vector<Part> parts_;
};

}  // namespace

Condition matches(const std::vector<FieldCondition>& fields) {
  return make_condition<Fields>(fields);
}

}  // namespace rehearse
