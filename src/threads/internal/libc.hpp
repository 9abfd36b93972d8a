#pragma once

#include <cxxabi.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

// NOLINTBEGIN(bugprone-reserved-identifier): some of the names are the C++ ABI's.
using __cxxabiv1::__cxa_guard_abort;
using __cxxabiv1::__cxa_guard_acquire;
using __cxxabiv1::__cxa_guard_release;

namespace rehearse::threads {

// clang-format off
#define REHEARSE_LIBC_FUNCTIONS(X) \
  X(__cxa_guard_abort) X(__cxa_guard_acquire) X(__cxa_guard_release) \
  X(clock_gettime) X(clock_nanosleep) X(getentropy) \
  X(getrandom) X(gettimeofday) X(get_nprocs) \
  X(nanosleep) X(pthread_barrier_init) X(pthread_barrier_wait) \
  X(pthread_clockjoin_np) X(pthread_cond_broadcast) X(pthread_cond_clockwait) \
  X(pthread_cond_signal) X(pthread_cond_timedwait) X(pthread_cond_wait) \
  X(pthread_create) X(pthread_detach) X(pthread_join) \
  X(pthread_mutex_clocklock) X(pthread_mutex_lock) X(pthread_mutex_timedlock) \
  X(pthread_mutex_trylock) X(pthread_mutex_unlock) X(pthread_once) \
  X(pthread_rwlock_clockrdlock) X(pthread_rwlock_clockwrlock) X(pthread_rwlock_rdlock) \
  X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_unlock) \
  X(pthread_rwlock_wrlock) X(pthread_spin_lock) X(pthread_spin_unlock) \
  X(pthread_timedjoin_np) X(pthread_tryjoin_np) X(sched_yield) \
  X(sem_clockwait) X(sem_post) X(sem_timedwait) \
  X(sem_wait) X(sleep) X(syscall) \
  X(sysconf) X(time) X(timespec_get) \
  X(usleep) X(getenv) X(mlockall) \
  X(pthread_rwlock_tryrdlock) X(pthread_rwlock_trywrlock) X(pthread_spin_trylock) \
  X(sem_getvalue) X(sem_trywait)
// clang-format on

/// The definitions that this layer's own hide: libc's, or a sanitizer's wrappers of those.
struct Libc {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define REHEARSE_MEMBER(name) decltype(&::name) name;
  REHEARSE_LIBC_FUNCTIONS(REHEARSE_MEMBER)
#undef REHEARSE_MEMBER
  bool is_found;
};
// NOLINTEND(bugprone-reserved-identifier)

inline constinit Libc next_libc{};

/// Finds them all at once, at the first call, which comes before `main`. Looking one up later could
/// wait for the loader's lock, held by a thread that is waiting for its turn.
void find_libc();

inline const Libc& libc() {
  if (!next_libc.is_found) [[unlikely]]
    find_libc();
  return next_libc;
}

}  // namespace rehearse::threads
