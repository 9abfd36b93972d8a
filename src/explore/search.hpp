#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rehearse/explore/trial.hpp"

namespace rehearse {

/// One of `count` parts of a search: every `count`th seed.
struct Shard {
  /// From 1.
  uint64_t index = 1;
  uint64_t count = 1;
};

struct SearchOptions {
  uint64_t first_seed = 0;
  /// Of all shards together.
  uint64_t seeds = 1;
  Shard shard = {};
  /// Real time after which no more seeds are begun.
  Duration budget = forever;
  /// How many run at once. By default, one on each core that the process may use.
  uint64_t jobs = 0;
  /// Whether every failure, and a sample of the passes, must do the same in two more runs.
  bool checks_determinism = true;
};

/// The failures of one cause.
struct Cluster {
  uint64_t count = 0;
  /// The lowest few.
  std::vector<uint64_t> seeds;
  /// How the lowest failed.
  std::string text;
};

/// The cause of a seed whose runs differ.
inline constexpr std::string_view nondeterminism = "nondeterminism";

/// Its size does not grow with the number of seeds.
struct Tally {
  /// How many seeds the shard has, and how many of them ran and failed.
  uint64_t planned = 0;
  uint64_t ran = 0;
  uint64_t failed = 0;
  std::map<std::string, Cluster> failures;
  /// In how many runs each was made.
  std::map<std::string, uint64_t> remarks;
};

struct Trace;

/// Traces a seed in a new invocation of the program. Forked runs share the addresses of libraries
/// and whatever happened before the fork, so they cannot show a dependence on those.
using Reinvoker = std::function<Trace(uint64_t seed)>;

/// Runs the seeds in worker processes, and shows progress on standard error. `reinvoke` may be
/// empty.
Tally search(const Runner& run, const Reinvoker& reinvoke, const SearchOptions& options);

}  // namespace rehearse
