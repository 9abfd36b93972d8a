#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "rehearse/message/value.hpp"

namespace rehearse {

/// One line of an explanation: how one part of a message fared.
struct Finding {
  /// "pose.position.x". Empty for the whole message.
  std::string path;
  std::string value;
  /// "is not > 0". Empty if that part is as it should be.
  std::string complaint;
};

/// The result of a test that takes NaN into account. "And" is the least of several, and "or" the
/// greatest.
enum class RuleResult : uint8_t {
  Fails,
  Unknown,  ///< It depends on a comparison with a scalar that is NaN.
  Holds,
};

/// What a matcher does. Users get one from the functions in matchers.hpp.
class Rule {
 public:
  Rule() = default;
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;
  virtual ~Rule() = default;

  /// Throws UsageError unless the rule makes sense for the `shape` that is found at `path`. The
  /// other members are called only with values of a shape that passed.
  virtual void check(Shape shape, const std::string& path) const = 0;

  [[nodiscard]] virtual bool test(const FieldValue& value) const = 0;

  /// For verbs that would pass if `test` were false only because a number is NaN.
  [[nodiscard]] virtual RuleResult judge(const FieldValue& value) const {
    return test(value) ? RuleResult::Holds : RuleResult::Fails;
  }

  /// Completes "the value is ...": "> 0", "between 1 and 2".
  [[nodiscard]] virtual std::string phrase() const = 0;

  /// "speed > 0".
  [[nodiscard]] virtual std::string describe(const std::string& path) const;

  /// Adds a finding for each part of `value` that the rule looks at.
  virtual void explain(const FieldValue& value, const std::string& path,
                       std::vector<Finding>& findings) const;
};

namespace detail {

/// The C++ type that a predicate takes, in the terms of a message's fields.
struct Parameter {
  Shape::Kind kind;
  const MessageType* message = nullptr;
  /// The range of an integer type.
  std::optional<std::pair<Number, Number>> range = {};
  /// Whether it is a `std::vector` of the above.
  bool is_list = false;
};

using RulePtr = std::shared_ptr<const Rule>;
using Test = std::function<bool(const FieldValue&)>;

RulePtr equals_bool(bool value);
RulePtr equals_number(Number value);
RulePtr equals_text(std::string value);
RulePtr equals_message(const AnyMessage& value);
RulePtr equals_list(std::vector<RulePtr> elements);

/// `why_not`, if given, adds to the complaint about a value that fails `test`.
RulePtr predicate(Parameter parameter, Test test, std::string phrase,
                  std::function<std::string(const FieldValue&)> why_not = {});

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <class T>
Parameter parameter_for() {
  if constexpr (RosMessage<T>) {
    return {.kind = Shape::Kind::Message, .message = &type_of<T>()};
  } else if constexpr (std::same_as<T, bool>) {
    return {.kind = Shape::Kind::Bool};
  } else if constexpr (std::integral<T>) {
    return {.kind = Shape::Kind::Number,
            .range = {{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()}}};
  } else if constexpr (std::floating_point<T>) {
    return {.kind = Shape::Kind::Number};
  } else if constexpr (is_vector<T>) {
    Parameter list = parameter_for<typename T::value_type>();
    list.is_list = true;
    return list;
  } else {
    static_assert(std::constructible_from<T, std::string>,
                  "A predicate takes a message, a number, a bool, a string or a std::vector");
    return {.kind = Shape::Kind::Text};
  }
}

template <class T>
decltype(auto) read_as(const FieldValue& value) {
  if constexpr (RosMessage<T>) {
    return *static_cast<const T*>(value.data());
  } else if constexpr (std::same_as<T, bool>) {
    return value.boolean();
  } else if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(value.number());
  } else if constexpr (is_vector<T>) {
    T list;
    list.reserve(value.size());
    for (size_t i = 0; i < value.size(); ++i) {
      list.push_back(read_as<typename T::value_type>(value.at(i)));
    }
    return list;
  } else {
    return value.text();
  }
}

template <class T, class Function>
RulePtr predicate_on(Function function, std::string phrase = "accepted by the predicate") {
  return predicate(
      parameter_for<T>(),
      [function = std::move(function)](const FieldValue& value) mutable {
        return static_cast<bool>(function(read_as<T>(value)));
      },
      std::move(phrase));
}

template <class Result, class Argument>
std::remove_cvref_t<Argument> argument_of(const std::function<Result(Argument)>&);

/// The type of the one argument of a function or a non-generic lambda.
template <class Function>
using ArgumentOf = decltype(argument_of(std::function(std::declval<Function>())));

template <class T>
concept Text = std::convertible_to<const T&, std::string_view>;

template <class T>
concept Literal = std::is_arithmetic_v<T> || std::is_enum_v<T> || Text<T> || RosMessage<T> ||
                  std::ranges::sized_range<T>;

}  // namespace detail

/// A test of a message or of a field whose type is known only at run time: a matcher, a value to be
/// equal to, or a predicate that names its argument's type.
class Condition {
 public:
  /// Anything at all.
  Condition();

  explicit Condition(detail::RulePtr rule) : rule_(std::move(rule)) {}

  template <detail::Literal T>
  Condition(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      rule_ = detail::equals_bool(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      rule_ = detail::equals_number(static_cast<Number>(value));
    } else if constexpr (detail::Text<T>) {
      rule_ = detail::equals_text(std::string(std::string_view(value)));
    } else if constexpr (RosMessage<T>) {
      rule_ = detail::equals_message(AnyMessage(value));
    } else {
      std::vector<detail::RulePtr> elements;
      elements.reserve(std::ranges::size(value));
      for (const std::ranges::range_value_t<T>& element : value) {
        elements.push_back(Condition(element).rule_);
      }
      rule_ = detail::equals_list(std::move(elements));
    }
  }

  template <class Function, class T = detail::ArgumentOf<Function>>
  Condition(Function predicate) : rule_(detail::predicate_on<T>(std::move(predicate))) {}

  [[nodiscard]] bool is_anything() const { return rule_ == Condition().rule_; }

  const Rule* operator->() const { return rule_.get(); }

 private:
  detail::RulePtr rule_;
};

}  // namespace rehearse
