#pragma once

#include <pthread.h>

#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// Brings the calling thread, which must be the driver of a scheduler in virtual time, and every
/// thread that descends from it under that scheduler: their locks, sleeps, clocks and randomness.
/// This layer defines those functions of libc, so it must be linked into the executable. Throws
/// UsageError if that has not taken effect.
void capture_threads(Scheduler& scheduler);

/// Says that the process has no thread that is not captured. libstdc++ can then count references
/// without atomic instructions, of which an rclcpp executor runs hundreds for each callback.
void note_all_threads_captured();

/// Says that a captured thread works for the whole process, whoever happened to start it.
void disown_thread(pthread_t id);

/// Gives libc back to the calling thread. Threads that are still captured never run again.
void release_threads();

}  // namespace rehearse
