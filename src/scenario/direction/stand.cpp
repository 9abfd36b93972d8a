#include "rehearse/scenario/direction/internal/stand.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <fmt/format.h>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/scenario/isolation/internal/child.hpp"
#include "rehearse/scenario/isolation/internal/parent.hpp"
#include "rehearse/threads/stack.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' name.
extern "C" [[gnu::weak]] int __lsan_do_recoverable_leak_check();

namespace rehearse {
namespace {

/// Its first line, without the words that may differ for one bug: numbers, and temporary files.
std::string gist_of(const std::string& text) {
  std::istringstream words(text.substr(0, text.find('\n')));
  std::string gist;
  for (std::string word; words >> word;) {
    if (word.find_first_of("0123456789") == std::string::npos &&
        word.find(testing::TempDir()) == std::string::npos)
      gist += word + ' ';
  }
  return gist;
}

}  // namespace

TestStand::TestStand(const detail::Definition& definition, const Settings& settings)
    : definition_(definition), settings_(settings), has_threads_(has_other_threads()) {
  if (ros_plugin != nullptr) ros_plugin->warm_up();
  // These set up the unwinder, which each run's process would otherwise do again.
  (void)is_inside_loader();
  (void)current_stack();
}

Outcome TestStand::run_first() { return run(settings_); }

Outcome TestStand::run_aloud(uint64_t seed) {
  Settings settings = settings_;
  settings.trial = {.seed = seed};
  settings.is_repeat = true;
  return run(settings);
}

TrialResult TestStand::run_silently(const Trial& trial,
                                    std::optional<Settings::Evidence> evidence) {
  Settings settings = settings_;
  settings.trial = trial;
  settings.is_repeat = settings.is_silent = true;
  settings.evidence = std::move(evidence);
  return result_of(run(settings));
}

Outcome TestStand::run(const Settings& settings) {
  Outcome outcome = run_child(settings, 0);
  if (outcome.memory_error && outcome.memory_error->free_id != 0 && !settings.is_silent)
    add_paragraph(outcome.verdicts.back(), find_where_freed(settings, *outcome.memory_error));
  return outcome;
}

std::string TestStand::find_where_freed(Settings settings, const Outcome::MemoryError& error) {
  settings.is_repeat = settings.is_silent = true;
  const auto traced = run_child(settings, error.free_id).memory_error;
  return traced && !traced->where_freed.empty() ? traced->where_freed : error.where_freed;
}

Outcome TestStand::run_child(const Settings& settings, uint64_t last_free) {
  using namespace std::chrono_literals;
  ChildOptions options{.hang_limit = settings.options.hang_limit,
                       .time_limit = settings.options.time_limit,
                       .is_silent = settings.is_silent};
  if (settings.is_silent && *patience_ > 0)
    options.hang_limit = std::min(options.hang_limit, Duration(*patience_));
  // The parent's threads are not in the child, and a static destructor would try to join them.
  options.runs_exit_handlers =
      !has_threads_ && (!settings.is_silent || __lsan_do_recoverable_leak_check != nullptr);

  std::optional<CorePin> pin;
  if (settings.world == World::Sim) pin.emplace();
  Outcome outcome = run_in_child(options, {definition_.file, definition_.line}, [&](BlackBox& box) {
    if (last_free != 0) end_run_at_free(last_free);
    box.write_context(Performance::give(definition_, settings, &box));
  });
  if (outcome.end == Outcome::End::Hung && *patience_ == 0)
    *patience_ = std::max<Duration>(1s, 4 * outcome.longest_stall).count();
  return outcome;
}

TrialResult result_of(const Outcome& outcome) {
  const Verdict* failure = outcome.first_failure();
  if (failure == nullptr) {
    return {.remarks = outcome.verdicts.empty() ? outcome.remarks
                                                : std::vector<std::string>{"it skipped itself."}};
  }
  const std::string place =
      fmt::format("{}:{}", std::filesystem::path(failure->file).filename().string(), failure->line);
  // Whatever ended the process is the last verdict. A hang may be caught anywhere in its loop.
  std::string cause = place + " " + gist_of(failure->text);
  if (failure == &outcome.verdicts.back()) {
    cause = outcome.end == Outcome::End::ByItself ? cause + std::to_string(outcome.crash_site)
                                                  : place + " hang";
  }
  const bool is_cut_short = outcome.end == Outcome::End::OutOfTime;
  if (is_cut_short) cause += out_of_time;
  return {.cause = cause, .text = place + ": " + failure->text, .is_cut_short = is_cut_short};
}

}  // namespace rehearse
