// Condition variables, semaphores, barriers, call_once, and the futexes under futures, latches,
// atomic waits and function-local statics.

#include <linux/futex.h>
#include <sys/syscall.h>

#include <array>
#include <cstdarg>
#include <map>
#include <memory>

#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

namespace rehearse::threads {
namespace {

int wait_for_signal(Strand& self, pthread_cond_t* condition, pthread_mutex_t* mutex,
                    Duration deadline) {
  if (const int error = give_mutex(mutex); error != 0) return error;
  const bool is_woken = wait_on(self, condition, {.what = "a condition variable"}, deadline);
  take_mutex(self, mutex);
  return is_woken ? 0 : ETIMEDOUT;
}

int as_errno(int error) {
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int take_semaphore(Strand& self, sem_t* semaphore, Duration deadline) {
  return as_errno(acquire(self, semaphore, {.what = "a semaphore"}, deadline,
                          [semaphore] { return libc().sem_trywait(semaphore) == 0 ? 0 : EBUSY; }));
}

int wait_on_futex(Strand& self, const int* word, int operation, int expected,
                  const timespec* time) {
  if (*word != expected) return as_errno(EAGAIN);
  const clockid_t clock =
      (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const bool is_relative = (operation & FUTEX_CMD_MASK) == FUTEX_WAIT && time != nullptr;
  const Duration deadline =
      is_relative ? self.scheduler().now() + from_timespec(*time) : deadline_of(self, clock, time);
  return as_errno(
      wait_on(self, word, {.what = "a future, a latch or an atomic"}, deadline) ? 0 : ETIMEDOUT);
}

struct Barrier {
  unsigned count;
  unsigned arrived = 0;
};

std::map<const void*, Barrier>& barriers() {
  static auto& all = *new std::map<const void*, Barrier>;
  return all;
}

}  // namespace
}  // namespace rehearse::threads

using namespace rehearse;
using namespace rehearse::threads;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  if (captive() == nullptr) return libc().pthread_cond_wait(condition, mutex);
  sync_point("waits on a condition variable");
  return wait_for_signal(*captive(), condition, mutex, forever);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* time) {
  if (captive() == nullptr) return libc().pthread_cond_timedwait(condition, mutex, time);
  // glibc keeps the clock of pthread_condattr_setclock in this bit.
  const bool is_steady = (condition->__data.__wrefs & 2) != 0;
  return pthread_cond_clockwait(condition, mutex, is_steady ? CLOCK_MONOTONIC : CLOCK_REALTIME,
                                time);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* time) {
  Strand* self = captive();
  if (self == nullptr) return libc().pthread_cond_clockwait(condition, mutex, clock, time);
  sync_point("waits on a condition variable");
  return wait_for_signal(*self, condition, mutex, deadline_of(*self, clock, time));
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  sync_point("notifies a condition variable");
  if (captive() != nullptr) wake(condition, 1);
  const int result = libc().pthread_cond_signal(condition);
  sync_point("goes on from notifying a condition variable");
  return result;
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  sync_point("notifies a condition variable");
  if (captive() != nullptr) wake(condition);
  const int result = libc().pthread_cond_broadcast(condition);
  sync_point("goes on from notifying a condition variable");
  return result;
}

int sem_wait(sem_t* semaphore) {
  if (captive() == nullptr) return libc().sem_wait(semaphore);
  sync_point("takes a semaphore");
  return take_semaphore(*captive(), semaphore, forever);
}

int sem_timedwait(sem_t* semaphore, const timespec* time) {
  if (captive() == nullptr) return libc().sem_timedwait(semaphore, time);
  return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  Strand* self = captive();
  if (self == nullptr) return libc().sem_clockwait(semaphore, clock, time);
  sync_point("takes a semaphore");
  return take_semaphore(*self, semaphore, deadline_of(*self, clock, time));
}

int sem_trywait(sem_t* semaphore) noexcept {
  sync_point("tries a semaphore");
  return note_attempt(libc().sem_trywait(semaphore));
}

int sem_getvalue(sem_t* semaphore, int* value) noexcept {
  if (Strand* self = captive()) self->note_poll(cost_of_a_read);
  return libc().sem_getvalue(semaphore, value);
}

int sem_post(sem_t* semaphore) noexcept {
  if (captive() != nullptr) wake(semaphore, 1);
  const int result = libc().sem_post(semaphore);
  sync_point("goes on from posting a semaphore");
  if (Strand* self = captive(); self != nullptr && result == 0) self->note_unlock();
  return result;
}

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                         unsigned count) noexcept {
  if (captive() != nullptr) barriers()[barrier] = {count};
  return libc().pthread_barrier_init(barrier, attributes, count);
}

int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  if (captive() == nullptr || !barriers().contains(barrier))
    return libc().pthread_barrier_wait(barrier);
  Barrier& state = barriers()[barrier];
  if (++state.arrived < state.count) {
    wait_on(*captive(), barrier, {.what = "a barrier"});
    return 0;
  }
  state.arrived = 0;
  wake(barrier);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

int pthread_once(pthread_once_t* once, void (*initialize)()) {
  // glibc's states.
  constexpr int in_progress = 1;
  constexpr int done = 2;
  if (captive() == nullptr || (*once & done) != 0) return libc().pthread_once(once, initialize);
  while ((*once & in_progress) != 0) wait_on(*captive(), once, {.what = "a call_once"});
  const std::unique_ptr<pthread_once_t, void (*)(void*)> even_if_it_throws(
      once, [](void* address) { wake(address); });
  // As for a static. And glibc's own calls hold locks that cannot be seen.
  const Strand::Shield shield(captive());
  return libc().pthread_once(once, initialize);
}

// Callers pass only as many arguments as their call takes, so a sanitizer would object to the rest.
[[gnu::no_sanitize_address]] long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  void* const first = va_arg(list, void*);
  const long second = va_arg(list, long);
  const long third = va_arg(list, long);
  void* const fourth = va_arg(list, void*);
  const long fifth = va_arg(list, long);
  const long sixth = va_arg(list, long);
  va_end(list);

  Strand* self = captive();
  if (self != nullptr && number == SYS_getrandom) return getrandom(first, second, 0);
  if (self != nullptr && number == SYS_futex) {
    const auto operation = static_cast<int>(second);
    const auto value = static_cast<int>(third);
    const int command = operation & FUTEX_CMD_MASK;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
      const int woken = wake(first, value);
      sync_point("goes on from setting a future, a latch or an atomic");
      return woken;
    }
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) {
      return wait_on_futex(*self, static_cast<const int*>(first), operation, value,
                           static_cast<const timespec*>(fourth));
    }
  }
  return libc().syscall(number, first, second, third, fourth, fifth, sixth);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
