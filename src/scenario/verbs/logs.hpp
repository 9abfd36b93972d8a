#pragma once

#include <string>
#include <utility>

#include <rcl_interfaces/msg/log.hpp>

#include "rehearse/events/matchers.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse {

/// What the text of a log line must be like. A plain string must be a part of it.
class LogText : public Condition {
 public:
  LogText() = default;

  template <std::convertible_to<Condition> T>
  LogText(const T& text) : Condition(condition_for(text)) {}

 private:
  template <class T>
  static Condition condition_for(const T& text) {
    if constexpr (detail::Text<T>) {
      return contains(text);
    } else {
      return text;
    }
  }
};

/// The verbs on `/rosout`, which is watched from the first launch.
class LogVerbs {
 public:
  static rcl_interfaces::msg::Log expect_log(const LogText& text, const LogOptions& options = {},
                                             const Location& where = Location::current());
  static rcl_interfaces::msg::Log expect_log(const LogOptions& options,
                                             const Location& where = Location::current()) {
    return expect_log(LogText(), options, where);
  }

  /// As `refute_message`. It also fails if no node has the `.logger` that it names.
  static void refute_log(const LogText& text, const LogOptions& options = {},
                         const Location& where = Location::current());
  static void refute_log(const LogOptions& options, const Location& where = Location::current()) {
    refute_log(LogText(), options, where);
  }
};

}  // namespace rehearse
