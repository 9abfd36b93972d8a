#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/events/condition.hpp"

namespace rehearse {

/// A field, by a path such as "pose.position.x" or "ranges[3]", and what it must be.
struct FieldCondition {
  std::string path;
  Condition condition;
};

/// A message whose named fields all meet their conditions. Other fields may be anything.
Condition matches(const std::vector<FieldCondition>& fields);
inline Condition matches(std::initializer_list<FieldCondition> fields) {
  return matches(std::vector(fields));
}

// Numbers compare by value across types, and NaN satisfies none of these.

Condition gt(Number bound);
Condition gte(Number bound);
Condition lt(Number bound);
Condition lte(Number bound);

/// Both ends are included.
Condition between(Number low, Number high);

/// No further than `delta` from `target`.
Condition approx(Number target, Number delta = 1e-6);

/// Equal to one of the values, or meeting one of the conditions.
Condition one_of(std::initializer_list<Condition> choices);

/// Equal to none of the values, and not NaN.
Condition none_of(std::initializer_list<Condition> choices);

/// A string or a list of length zero.
Condition empty();
Condition not_empty();

/// Anything at all.
Condition any();

/// A list with an element that meets `element`.
Condition any(Condition element);

/// A list that has elements, all of which meet `element`. An empty list proves nothing, so it
/// fails.
Condition all(Condition element);

Condition is_true();
Condition is_false();

/// Whatever `condition` rejects.
Condition negate(Condition condition);

/// A value that meets every one of the conditions.
Condition all_of(std::initializer_list<Condition> conditions);

namespace detail {
Condition contains_text(std::string text);
}  // namespace detail

template <std::convertible_to<Condition>... Choices>
Condition one_of(const Choices&... choices) {
  return one_of({Condition(choices)...});
}

template <std::convertible_to<Condition>... Choices>
Condition none_of(const Choices&... choices) {
  return none_of({Condition(choices)...});
}

template <std::convertible_to<Condition>... Conditions>
Condition all_of(const Conditions&... conditions) {
  return all_of({Condition(conditions)...});
}

/// A string with `part` in it, or a list with an element that is or meets `part`.
template <std::convertible_to<Condition> T>
Condition contains(const T& part) {
  if constexpr (detail::Text<T>) {
    return detail::contains_text(std::string(std::string_view(part)));
  } else {
    return any(part);
  }
}

/// A value that `predicate` accepts. It must name its argument's type. `description` completes
/// "the value is ..." in failure reports.
template <class Function>
Condition satisfies(Function predicate, std::string description = "accepted by the predicate") {
  using Argument = detail::ArgumentOf<Function>;
  return Condition(detail::predicate_on<Argument>(std::move(predicate), std::move(description)));
}

}  // namespace rehearse
