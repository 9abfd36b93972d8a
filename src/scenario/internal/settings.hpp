#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "rehearse/explore/search.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse {

/// A scenario's options, together with what the environment asks for.
struct Settings {
  /// Throws UsageError for an invalid option or variable.
  explicit Settings(ScenarioOptions given);

  /// The command that runs the current test again, under `seed`.
  [[nodiscard]] std::string rerun_command(uint64_t seed) const;

  /// Where `REHEARSE_RECORD` puts the scenario's recording, if it is set.
  [[nodiscard]] std::optional<std::string> recording_path() const;

  /// Whether this run has the seed that the scenario has when nothing asks for another. A live run
  /// always has.
  [[nodiscard]] bool has_own_seed() const {
    return world == World::Live || trial.seed == options.seed.value_or(0);
  }

  ScenarioOptions options;
  /// "Suite.Name".
  std::string name;
  std::optional<std::string> record_folder;
  bool updates_references = false;
  /// Whether a failure in sim is run again, to shrink it and to record it.
  bool explains = true;
  World world = World::Sim;
  Duration latency;
  Duration jitter;
  /// Set if more is asked for than one run.
  std::optional<SearchOptions> search;

  // The rest differs between the runs of one scenario.

  Trial trial;
  /// It is not the first run, so it writes none of the recordings and references that were asked
  /// for.
  bool is_repeat = false;
  /// Nobody will read its output or its report.
  bool is_silent = false;

  /// A recording of a failure that is known to come.
  struct Evidence {
    std::string path;
    std::map<std::string, std::string> notes;
  };
  std::optional<Evidence> evidence;
};

/// One word for a shell, whatever is in it.
std::string shell_word(const std::string& text);

}  // namespace rehearse
