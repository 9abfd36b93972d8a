#pragma once

// What the definitions of libc's functions share.

#include <pthread.h>
#include <sys/single_threaded.h>

#include <cerrno>
#include <ctime>
#include <optional>

#include "rehearse/kernel/strand.hpp"

namespace rehearse::threads {

inline constexpr int virtual_cores = 4;

inline constinit bool is_capturing = false;
inline constinit bool are_all_captured = false;
inline constinit int started_threads = 0;
/// How often captured threads have called the functions that this layer defines.
inline constinit uint64_t intercepted_calls = 0;

/// The calling thread's strand, if libc must behave virtually for it.
inline Strand* captive() {
  Strand* strand = Strand::current();
  if (strand == nullptr || !is_capturing) return nullptr;
  ++intercepted_calls;
  return strand;
}

/// Returns the `result` of trying a lock or a semaphore. A failure counts as a poll.
inline int note_attempt(int result) {
  if (Strand* self = captive(); self != nullptr && result != 0) {
    const int error = errno;
    self->note_poll(cost_of_a_read);
    errno = error;
  }
  return result;
}

/// Lets the schedule switch to another thread here. It is inlined, so that the place in the code is
/// the caller of libc's function.
[[gnu::always_inline]] inline void sync_point(const char* action) {
  if (Strand* self = captive()) self->reach_sync_point(action, __builtin_return_address(0));
}

/// What `pthread_mutex_lock` and `pthread_mutex_unlock` do, with no sync point.
int take_mutex(Strand& self, pthread_mutex_t* mutex);
int give_mutex(pthread_mutex_t* mutex);

/// glibc clears its flag when a thread starts. This sets it again, if that is safe.
inline void count_as_single_threaded() {
  if (are_all_captured) __libc_single_threaded = 1;
}

/// Blocks until `wake` is called for `address`, and returns true, or until `deadline`.
bool wait_on(Strand& self, const void* address, const Obstacle& obstacle,
             Duration deadline = forever);

/// Wakes up to `most` of the strands that wait on `address`, oldest first. Returns how many.
int wake(const void* address, int most = INT32_MAX);

/// Calls `attempt` until it returns something other than EBUSY, and blocks on `address` in between.
/// Returns that, or ETIMEDOUT.
template <class Attempt>
int acquire(Strand& self, const void* address, const Obstacle& obstacle, Duration deadline,
            const Attempt& attempt) {
  for (;;) {
    if (const int result = attempt(); result != EBUSY) return result;
    if (!wait_on(self, address, obstacle, deadline)) return ETIMEDOUT;
  }
}

/// Saturates at twice `forever`.
Duration from_timespec(const timespec& time);

/// `time` of `clock`, on the scheduler's clock. A null `time` is `forever`.
Duration deadline_of(const Strand& self, clockid_t clock, const timespec* time);

}  // namespace rehearse::threads
