#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

namespace rehearse::bench {

/// Nanoseconds on the machine's monotonic clock, which all processes share. It asks the kernel
/// itself, since in sim libc's clocks are virtual.
inline int64_t real_ns() {
  timespec time{};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

/// The real time that each of `count` things took, if `work` does them all.
template <class Work>
double time_each(int64_t count, const Work& work) {
  const int64_t start = real_ns();
  work();
  return static_cast<double>(real_ns() - start) / static_cast<double>(count);
}

}  // namespace rehearse::bench
