#pragma once

namespace rehearse::threads {

/// Brings the waits of GCC's OpenMP library, libgomp, under the scheduler, whether it is loaded
/// already or comes later with a plugin. Unless OMP_NUM_THREADS is set, a team then has one thread
/// for each virtual core. Call it on the driver, once threads are captured.
void capture_openmp();

/// Call it first on each captured thread, with the function that the thread will run. OpenMP keeps
/// the size of a team for each thread.
void set_openmp_team_size(void* routine);

}  // namespace rehearse::threads
