#include "rehearse/scenario/direction/internal/inquest.hpp"

#include <unistd.h>

#include <filesystem>

#include <fmt/format.h>

#include "rehearse/bag/recorder.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/threads/stack.hpp"

namespace rehearse {
namespace {

std::string say_where(const std::string& path) {
  const std::string page = std::filesystem::path(path).replace_extension("html");
  return fmt::format("Recording: {}\nTimeline: rehearse report {} -o {}\n", path, shell_word(path),
                     shell_word(page));
}

/// Beside the program, where it goes when the build does.
std::filesystem::path evidence_path(const Settings& settings, uint64_t seed) {
  const std::filesystem::path folder = settings.record_folder.value_or(
      std::filesystem::read_symlink("/proc/self/exe").string() + ".failures");
  return folder / fmt::format("{}.seed{}.mcap", replace_all(settings.name, "/", "_"), seed);
}

std::map<std::string, std::string> notes_on(const Settings& settings, uint64_t seed,
                                            const TrialResult& failure,
                                            const std::optional<Explanation>& explanation) {
  std::map<std::string, std::string> notes{{"failure", failure.text},
                                           {"rerun", settings.rerun_command(seed)}};
  if (!explanation) return notes;
  notes["explanation"] = to_text(*explanation);
  for (const auto& [text, episode] : explanation->reasons) {
    notes["departures"] += fmt::format("{}\t{}\t{}\t{}\n", episode.since.count(),
                                       episode.until.count(), episode.owner, text);
  }
  return notes;
}

}  // namespace

std::optional<Explanation> explain_failure(TestStand& stand, const std::vector<uint64_t>& seeds,
                                           const std::string& cause) {
  if (!stand.settings().explains) return std::nullopt;
  const auto name_stack = [] { return describe_stack(current_stack(), "      ", 4); };
  return explain(stand.runner(), seeds, cause, name_stack, std::chrono::seconds(20));
}

std::string record_failure(TestStand& stand, uint64_t seed, const TrialResult& failure,
                           const std::optional<Explanation>& explanation) {
  const Settings& settings = stand.settings();
  const bool is_first_run = seed == settings.trial.seed && (!explanation || seed == 0);
  if (const auto path = settings.recording_path(); path && is_first_run)
    return std::filesystem::exists(*path) ? say_where(*path) : "";
  if (settings.world == World::Live || !settings.explains || failure.is_cut_short) return "";

  const std::filesystem::path path = evidence_path(settings, seed);
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (access(path.parent_path().c_str(), W_OK) != 0 || !is_replaceable(path, false)) {
    return fmt::format("No recording: {} cannot be written. Set REHEARSE_RECORD to a folder.\n",
                       path.string());
  }
  // Under a name of its own until it is whole, since the same test may be failing elsewhere too.
  const std::string draft = fmt::format("{}.{}.mcap", path.string(), getpid());
  std::optional<Script> script;
  if (explanation) script.emplace(explanation->schedule);
  const TrialResult again =
      stand.run_silently({.seed = seed, .policy = script ? &*script : nullptr},
                         Settings::Evidence{draft, notes_on(settings, seed, failure, explanation)});
  if (again.cause == failure.cause) {
    std::filesystem::rename(draft, path, error);
    if (!error) return say_where(path);
  }
  std::filesystem::remove(draft, error);
  return fmt::format(
      "No recording, since a second run {}. To see where runs differ, set "
      "REHEARSE_DETERMINISM=1.\n",
      again.cause.empty() ? "passed" : "failed in another way");
}

}  // namespace rehearse
