#pragma once

#include <unistd.h>

#include <cstdlib>

#include <rehearse/kernel/posix.hpp>

#include "measure.hpp"

namespace rehearse::bench {

/// Compares the time for one seed of `body` with `seeds_per_second`, with a bare fork, and on one
/// core with two.
inline void measure_search(const std::string& what, uint64_t seeds_per_second,
                           const std::function<void()>& body) {
  const auto seeds = static_cast<int64_t>(5 * seeds_per_second);
  const auto per_seed = [&](const char* jobs) {
    setenv("REHEARSE_JOBS", jobs, 1);
    const double time =
        time_each(seeds, [&] { measure({.seeds = seeds}, [&] { return body(), Figures(); }); });
    unsetenv("REHEARSE_JOBS");
    return time;
  };
  const auto fork_one = [] {
    const pid_t child = fork_dependent();
    if (child == 0) _exit(0);
    await_exit(child, std::chrono::seconds(1), [] {});
  };
  const std::string one = "one seed of " + what + ", on one core";
  const std::string two = "the same on two cores";
  const std::string bare = "forking this program and doing nothing";
  const std::string target = "one seed at " + std::to_string(seeds_per_second) + " a second";
  Figures figures = side_by_side({[&]() -> Figures {
    const double alone = per_seed("1");
    const double paired = per_seed("2");
    const CorePin pin;
    return {{one, alone}, {two, paired}, {bare, time_each(200, [&] {
                                            for (int i = 0; i < 200; ++i) fork_one();
                                          })}};
  }});
  figures[target] = 1e9 / static_cast<double>(seeds_per_second);
  compare(figures, target, one, Target{1, true});
  compare(figures, one, bare, {});
  compare(figures, one, two, Target{1.7, true});
}

}  // namespace rehearse::bench
