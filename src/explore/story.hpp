#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rehearse/explore/phrase.hpp"
#include "rehearse/explore/script.hpp"

namespace rehearse {

/// What became of one departure in a run.
struct Episode {
  /// Whose thread, task or delivery was held back.
  std::string owner;
  Phrase held;
  /// For a thread that was paused, lines that say where.
  std::string stack;
  Duration since{};
  Duration until{};
  /// How many things happened in the meantime, and the last of them.
  uint32_t overtakers = 0;
  Phrase overtaker = {};
};

/// Describes the calling thread's stack.
using StackNamer = std::function<std::string()>;

/// Runs `schedule`. Returns an episode for each of its departures, or none for one that never came
/// up.
std::vector<std::optional<Episode>> follow(const Runner& run, uint64_t seed,
                                           const Schedule& schedule, const StackNamer& name_stack);

}  // namespace rehearse
