// Mutexes of every kind. The real object keeps the state, and only the waiting is virtual.

#include "rehearse/threads/heap.hpp"
#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

namespace rehearse::threads {
namespace {

/// How many threads are trying for a lock. Nearly always none is, and unlocking need not look.
int contenders = 0;

template <class Attempt>
int contend(Strand& self, const void* lock, const Obstacle& obstacle, Duration deadline,
            const Attempt& attempt) {
  fail_if_freed(lock);
  ++contenders;
  const int result = acquire(self, lock, obstacle, deadline, attempt);
  --contenders;
  return result;
}

int lock_mutex(Strand& self, pthread_mutex_t* mutex, Duration deadline) {
  return contend(self, mutex, {.what = "a mutex", .holder = &mutex->__data.__owner}, deadline, [&] {
    const int result = libc().pthread_mutex_trylock(mutex);
    const bool is_checked = (mutex->__data.__kind & 3) == PTHREAD_MUTEX_ERRORCHECK;
    return result == EBUSY && is_checked && mutex->__data.__owner == self.tid() ? EDEADLK : result;
  });
}

int lock_shared(Strand& self, pthread_rwlock_t* lock, Duration deadline,
                int (*attempt)(pthread_rwlock_t*)) {
  if (lock->__data.__cur_writer == self.tid()) return EDEADLK;
  return contend(self, lock, {.what = "a shared mutex", .holder = &lock->__data.__cur_writer},
                 deadline, [&] { return attempt(lock); });
}

/// Unlocks with `result`, and lets every waiter compete again.
int hand_on(const volatile void* lock, int result) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only the address is used.
  if (captive() != nullptr && contenders > 0) wake(const_cast<const void*>(lock));
  return result;
}

int note_unlock(int result) {
  if (Strand* self = captive()) self->note_unlock();
  return result;
}

}  // namespace

int take_mutex(Strand& self, pthread_mutex_t* mutex) {
  // An executor takes dozens of these for each callback, and with one thread running at a time they
  // need no atomic instruction. These are the fields that glibc would set.
  if (auto& state = mutex->__data; state.__kind == PTHREAD_MUTEX_NORMAL && state.__lock == 0) {
    state.__lock = 1;
    state.__owner = self.tid();
    ++state.__nusers;
    return 0;
  }
  return lock_mutex(self, mutex, forever);
}

int give_mutex(pthread_mutex_t* mutex) {
  auto& state = mutex->__data;
  if (captive() == nullptr || state.__kind != PTHREAD_MUTEX_NORMAL || state.__lock != 1) {
    return hand_on(mutex, libc().pthread_mutex_unlock(mutex));
  }
  state.__lock = state.__owner = 0;
  --state.__nusers;
  return hand_on(mutex, 0);
}

}  // namespace rehearse::threads

using namespace rehearse;
using namespace rehearse::threads;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  Strand* self = captive();
  if (self == nullptr) return libc().pthread_mutex_lock(mutex);
  sync_point("locks a mutex");
  return take_mutex(*self, mutex);
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  sync_point("tries a mutex");
  return note_attempt(libc().pthread_mutex_trylock(mutex));
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  if (captive() == nullptr) return libc().pthread_mutex_timedlock(mutex, time);
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                            const timespec* time) noexcept {
  Strand* self = captive();
  if (self == nullptr) return libc().pthread_mutex_clocklock(mutex, clock, time);
  sync_point("locks a mutex");
  return lock_mutex(*self, mutex, deadline_of(*self, clock, time));
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  const int result = give_mutex(mutex);
  sync_point("goes on from unlocking a mutex");
  return note_unlock(result);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  if (captive() == nullptr) return libc().pthread_rwlock_rdlock(lock);
  sync_point("locks a shared mutex");
  return lock_shared(*captive(), lock, forever, libc().pthread_rwlock_tryrdlock);
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* time) noexcept {
  if (captive() == nullptr) return libc().pthread_rwlock_timedrdlock(lock, time);
  return pthread_rwlock_clockrdlock(lock, CLOCK_REALTIME, time);
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock,
                               const timespec* time) noexcept {
  Strand* self = captive();
  if (self == nullptr) return libc().pthread_rwlock_clockrdlock(lock, clock, time);
  sync_point("locks a shared mutex");
  return lock_shared(*self, lock, deadline_of(*self, clock, time), libc().pthread_rwlock_tryrdlock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  if (captive() == nullptr) return libc().pthread_rwlock_wrlock(lock);
  sync_point("locks a shared mutex");
  return lock_shared(*captive(), lock, forever, libc().pthread_rwlock_trywrlock);
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* time) noexcept {
  if (captive() == nullptr) return libc().pthread_rwlock_timedwrlock(lock, time);
  return pthread_rwlock_clockwrlock(lock, CLOCK_REALTIME, time);
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock,
                               const timespec* time) noexcept {
  Strand* self = captive();
  if (self == nullptr) return libc().pthread_rwlock_clockwrlock(lock, clock, time);
  sync_point("locks a shared mutex");
  return lock_shared(*self, lock, deadline_of(*self, clock, time), libc().pthread_rwlock_trywrlock);
}

int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  const int result = hand_on(lock, libc().pthread_rwlock_unlock(lock));
  sync_point("goes on from unlocking a shared mutex");
  return note_unlock(result);
}

int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
  sync_point("tries a shared mutex");
  return note_attempt(libc().pthread_rwlock_tryrdlock(lock));
}

int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
  sync_point("tries a shared mutex");
  return note_attempt(libc().pthread_rwlock_trywrlock(lock));
}

int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  if (captive() == nullptr) return libc().pthread_spin_lock(lock);
  sync_point("takes a spin lock");
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only the address is used.
  return contend(*captive(), const_cast<const int*>(lock), {.what = "a spin lock"}, forever,
                 [lock] { return libc().pthread_spin_trylock(lock); });
}

int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  sync_point("tries a spin lock");
  return note_attempt(libc().pthread_spin_trylock(lock));
}

int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  return note_unlock(hand_on(lock, libc().pthread_spin_unlock(lock)));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
