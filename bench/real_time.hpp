#pragma once

#include <chrono>
#include <cstdint>

namespace rehearse::bench {

/// Nanoseconds on the machine's monotonic clock, which all processes share.
inline int64_t real_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace rehearse::bench
