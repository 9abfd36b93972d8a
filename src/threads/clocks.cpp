// Reading clocks, and sleeping.

#include <algorithm>

#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

namespace rehearse::threads {

using namespace std::chrono_literals;

namespace {

/// What a clock shows when the scheduler's shows 0. Nothing for a clock of CPU time.
[[gnu::always_inline]] inline std::optional<Duration> epoch_of(const Strand& self,
                                                               clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI: return self.scheduler().system_now() - self.scheduler().now();
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    // Code takes a steady time of 0 for "long ago".
    case CLOCK_BOOTTIME: return 24h;
    default: return std::nullopt;
  }
}

}  // namespace

Duration from_timespec(const timespec& time) {
  const auto most = std::chrono::duration_cast<std::chrono::seconds>(2 * forever);
  return std::clamp(std::chrono::seconds(time.tv_sec), -most, most) + Duration(time.tv_nsec);
}

Duration deadline_of(const Strand& self, clockid_t clock, const timespec* time) {
  if (time == nullptr) return forever;
  return from_timespec(*time) - epoch_of(self, clock).value_or(Duration{});
}

namespace {

int sleep_virtually(Duration span) {
  Strand& self = *captive();
  self.sleep_until(self.scheduler().now() + span);
  return 0;
}

bool is_valid(const timespec& time) {
  return time.tv_sec >= 0 && time.tv_nsec >= 0 && Duration(time.tv_nsec) < 1s;
}

timespec read_system_clock() {
  timespec now{};
  (void)clock_gettime(CLOCK_REALTIME, &now);
  return now;
}

}  // namespace
}  // namespace rehearse::threads

using namespace rehearse;
using namespace rehearse::threads;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  Strand* self = captive();
  const std::optional<Duration> epoch = self != nullptr ? epoch_of(*self, clock) : std::nullopt;
  if (!epoch) return libc().clock_gettime(clock, time);
  self->note_poll(cost_of_a_read);
  const Duration now = *epoch + self->scheduler().now();
  *time = {.tv_sec = now / 1s, .tv_nsec = (now % 1s).count()};
  return 0;
}

int gettimeofday(timeval* time, void* zone) noexcept {
  const int result = libc().gettimeofday(time, zone);
  if (captive() == nullptr) return result;
  const timespec now = read_system_clock();
  *time = {.tv_sec = now.tv_sec, .tv_usec = now.tv_nsec / 1000};
  return result;
}

time_t time(time_t* copy) noexcept {
  if (captive() == nullptr) return libc().time(copy);
  const time_t now = read_system_clock().tv_sec;
  if (copy != nullptr) *copy = now;
  return now;
}

int timespec_get(timespec* time, int base) noexcept {
  if (captive() == nullptr || base != TIME_UTC) return libc().timespec_get(time, base);
  *time = read_system_clock();
  return base;
}

int nanosleep(const timespec* span, timespec* left) {
  if (captive() == nullptr || !is_valid(*span)) return libc().nanosleep(span, left);
  return sleep_virtually(from_timespec(*span));
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  Strand* self = captive();
  if (self == nullptr || !is_valid(*time) || !epoch_of(*self, clock)) {
    return libc().clock_nanosleep(clock, flags, time, left);
  }
  if ((flags & TIMER_ABSTIME) == 0) return sleep_virtually(from_timespec(*time));
  self->sleep_until(deadline_of(*self, clock, time));
  return 0;
}

int usleep(useconds_t span) {
  if (captive() == nullptr) return libc().usleep(span);
  return sleep_virtually(std::chrono::microseconds(span));
}

unsigned sleep(unsigned span) {
  if (captive() == nullptr) return libc().sleep(span);
  return sleep_virtually(std::chrono::seconds(span));
}

int sched_yield() noexcept {
  if (captive() == nullptr) return libc().sched_yield();
  captive()->yield();
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
