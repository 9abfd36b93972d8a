#pragma once

#include <cstdint>
#include <string>

#include "rehearse/scenario/options.hpp"

namespace rehearse {

/// A scenario's options, together with what the environment asks for.
struct Settings {
  /// Throws UsageError for an invalid option or variable.
  explicit Settings(ScenarioOptions given);

  /// The command that runs the current test again, in the same way.
  [[nodiscard]] std::string rerun_command() const;

  ScenarioOptions options;
  /// "Suite.Name".
  std::string name;
  std::optional<std::string> record_folder;
  bool updates_references = false;
  World world = World::Sim;
  /// The schedule of this run.
  uint64_t seed = 0;
  /// How many schedules to run, from `seed` up.
  uint64_t seeds = 1;
};

}  // namespace rehearse
