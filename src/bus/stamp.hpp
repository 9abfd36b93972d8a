#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include <builtin_interfaces/msg/time.hpp>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// Throws UsageError past the 68 years that a stamp can hold.
inline builtin_interfaces::msg::Time to_stamp(Duration time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  if (!std::in_range<int32_t>(seconds.count())) {
    throw UsageError("a ROS time stamp cannot hold " + format_span(time));
  }
  builtin_interfaces::msg::Time stamp;
  stamp.sec = static_cast<int32_t>(seconds.count());
  stamp.nanosec = static_cast<uint32_t>((time - seconds).count());
  return stamp;
}

inline Duration from_stamp(const builtin_interfaces::msg::Time& stamp) {
  return std::chrono::seconds(stamp.sec) + Duration(stamp.nanosec);
}

}  // namespace rehearse
