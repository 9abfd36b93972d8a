#include "rehearse/kernel/time.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"

namespace rehearse {

using namespace std::chrono_literals;

Duration require_non_negative(Duration span, const char* what) {
  if (span < 0s) throw UsageError(fmt::format("the {} is negative: {}", what, format_span(span)));
  return span;
}

Duration require_positive(Duration span, const char* what) {
  if (span <= 0s) {
    throw UsageError(fmt::format("the {} must be above zero, but is {}", what, format_span(span)));
  }
  return span;
}

std::string format_span(Duration span) {
  const auto count = static_cast<double>(span.count());
  const Duration size = std::chrono::abs(span);
  if (size >= 1s || size == 0s) return fmt::format("{} s", count / 1e9);
  if (size >= 1ms) return fmt::format("{} ms", count / 1e6);
  if (size >= 1us) return fmt::format("{} us", count / 1e3);
  return fmt::format("{} ns", span.count());
}

std::string format_instant(Duration time) {
  return fmt::format("{:.3f} s", std::chrono::duration<double>(time).count());
}

}  // namespace rehearse
