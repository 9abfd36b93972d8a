// A plugin that brings OpenMP with it. Without the compiler's support it defines nothing.

#ifdef _OPENMP

#include <atomic>
#include <chrono>
#include <thread>

using namespace std::chrono_literals;

extern "C" {

int sum_to_100() {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
  for (int i = 1; i <= 100; ++i) sum += i;
  return sum;
}

int count_the_team() {
  std::atomic<int> count = 0;
#pragma omp parallel
  ++count;
  return count;
}

/// Returns how many of eight threads found that all had arrived, though each sleeps first.
int meet_at_a_barrier() {
  std::atomic<int> started = 0;
  std::atomic<int> arrived = 0;
  std::atomic<int> found_all = 0;
#pragma omp parallel num_threads(8)
  {
    std::this_thread::sleep_for(++started * 1s);
    ++arrived;
#pragma omp barrier
    if (arrived == 8) ++found_all;
  }
  return found_all;
}

/// Returns the count after one more slow increment, which only the critical section keeps whole.
int increment_slowly() {
  static int count = 0;
  int seen = 0;
#pragma omp critical
  {
    seen = count;
    std::this_thread::sleep_for(1s);
    count = ++seen;
  }
  return seen;
}

int increment_in_parallel() {
#pragma omp parallel num_threads(3)
  increment_slowly();
  return increment_slowly();
}
}

#endif
