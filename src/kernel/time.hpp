#pragma once

#include <chrono>
#include <string>
#include <type_traits>

namespace rehearse {

/// A length of time, or a time on some clock, counted from that clock's start.
using Duration = std::chrono::nanoseconds;

/// Longer than any run, yet small enough that adding it to a time does not overflow.
inline constexpr Duration forever = std::chrono::hours(24 * 365 * 100);

/// A parameter that takes any `std::chrono` duration, such as `9.999s` or `hours::max()`. It rounds
/// to the nanosecond and saturates at `forever`.
class Span {
 public:
  template <class Rep, class Period>
  constexpr Span(std::chrono::duration<Rep, Period> duration) {
    const std::chrono::duration<long double, std::nano> exact = duration;
    if (exact >= forever) {
      value_ = forever;
    } else if (exact > -forever) {
      value_ = std::chrono::round<Duration>(exact);
    }  // NaN stays negative, and is refused as any negative span is.
  }

  /// Only to say what is wrong.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr Span(Number /*number*/) {
    static_assert(!std::is_arithmetic_v<Number>,
                  "A time needs its unit, such as 5s or 200ms, from std::chrono_literals.");
  }

  constexpr operator Duration() const { return value_; }

 private:
  Duration value_ = -forever;
};

/// Rounds and saturates as Span does.
inline Duration scaled(Duration span, double factor) {
  return factor == 1 ? span : Duration(Span(span * static_cast<long double>(factor)));
}

/// Returns `span`, or throws UsageError, calling it `what`, if it is negative.
Duration require_non_negative(Duration span, const char* what);

/// Returns `span`, or throws UsageError, calling it `what`, unless it is above zero.
Duration require_positive(Duration span, const char* what);

/// "5 s", "200 ms".
std::string format_span(Duration span);

/// "0.300 s".
std::string format_instant(Duration time);

}  // namespace rehearse
