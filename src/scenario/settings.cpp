#include "rehearse/scenario/internal/settings.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "rehearse/bus/names.hpp"
#include "rehearse/bus/stamp.hpp"
#include "rehearse/kernel/posix.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse {
namespace {

World world_from_environment() {
  const std::string name = environment("REHEARSE_WORLD").value_or("sim");
  if (name == "sim") return World::Sim;
  if (name == "live") return World::Live;
  throw UsageError(fmt::format(R"(REHEARSE_WORLD is "{}", but must be "sim" or "live")", name));
}

void validate(const ScenarioOptions& options) {
  require_non_negative(options.timeout, "scenario's timeout");
  to_stamp(require_non_negative(options.start_time, "scenario's start_time"));
  require_positive(options.wait_budget, "scenario's wait_budget");
  require_positive(options.hang_limit, "scenario's hang_limit");
  require_positive(options.time_limit, "scenario's time_limit");
  if (options.seeds == 0U) throw UsageError("with .seeds = 0 the scenario would never run");
  if (options.qos) validate(*options.qos);
  (void)NodeName("rehearse", options.ns);
  if (Duration(options.start_time) != Duration{} && options.use_sim_time == SimTime::External) {
    throw UsageError(
        ".start_time needs a clock of the scenario's, and SimTime::External is another's");
  }
}

Shard shard_from_environment() {
  const std::string text = environment("REHEARSE_SHARD").value_or("1/1");
  std::istringstream words(text);
  int index = 0;
  int count = 0;
  char slash = 0;
  words >> index >> slash >> count;
  if (!words.fail() && words.eof() && slash == '/' && index >= 1 && index <= count)
    return {static_cast<uint64_t>(index), static_cast<uint64_t>(count)};
  throw UsageError(fmt::format(
      R"(REHEARSE_SHARD is "{}", but must be an index from 1 and a count, as in "1/4" to "4/4")",
      text));
}

std::optional<Duration> environment_span(const char* name) {
  const std::optional<std::string> text = environment(name);
  if (!text) return std::nullopt;
  const std::map<std::string_view, double> units{{"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                                                 {"m", 60},    {"min", 60},  {"h", 3600}};
  double number = -1;
  const char* rest = std::from_chars(text->data(), text->data() + text->size(), number).ptr;
  if (*text == "0") return Duration{};
  if (const auto unit = units.find(trim(rest)); unit != units.end() && number >= 0)
    return Span(std::chrono::duration<double>(number * unit->second));
  throw UsageError(
      fmt::format(R"({} is "{}", but must be a time with its unit, such as "2ms", "30s" or "10m")",
                  name, *text));
}

Duration bound_from(const std::optional<Span>& option, const char* variable, Duration otherwise) {
  const Duration bound = option.value_or(environment_span(variable).value_or(otherwise));
  if (bound < Duration{} || bound > std::chrono::hours(1))
    throw UsageError("a scenario's latency and jitter must be from 0 to an hour");
  return bound;
}

/// `one_seed` is that of `REHEARSE_SEED`.
std::optional<SearchOptions> search_for(const ScenarioOptions& options,
                                        std::optional<uint64_t> one_seed) {
  const auto seeds = environment_number("REHEARSE_SEEDS", 1, UINT64_MAX);
  const auto jobs = environment_number("REHEARSE_JOBS", 1, 4096);
  const bool runs_twice = environment_number("REHEARSE_DETERMINISM", 0, 1) == 1U;
  const std::optional<Duration> budget = environment_span("REHEARSE_BUDGET");
  const Shard shard = shard_from_environment();

  SearchOptions search{.first_seed = one_seed.value_or(options.seed.value_or(0)),
                       .checks_determinism = options.check_determinism || runs_twice};
  const bool is_pinned = one_seed || (options.seed && !options.seeds);
  if (is_pinned || (!seeds && !options.seeds && !budget))
    return runs_twice ? std::optional(search) : std::nullopt;
  search.seeds = seeds.value_or(budget ? UINT64_MAX : options.seeds.value_or(1));
  search.shard = shard;
  search.budget = budget.value_or(forever);
  search.jobs = jobs.value_or(0);
  return search;
}

}  // namespace

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./=").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

Settings::Settings(ScenarioOptions given)
    : options(std::move(given)),
      latency(bound_from(options.latency, "REHEARSE_LATENCY", std::chrono::milliseconds(1))),
      jitter(bound_from(options.jitter, "REHEARSE_JITTER", std::chrono::microseconds(500))) {
  validate(options);
  world = options.world.value_or(world_from_environment());
  const auto one_seed = environment_number("REHEARSE_SEED", 0, UINT64_MAX);
  const std::optional<SearchOptions> sim_search = search_for(options, one_seed);
  record_folder = environment("REHEARSE_RECORD");
  updates_references = environment_number("REHEARSE_UPDATE", 0, 1) == 1U;
  explains = environment_number("REHEARSE_EXPLAIN", 0, 1) != 0U;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  name = fmt::format("{}.{}", test.test_suite_name(), test.name());
  if (world == World::Live) return;
  search = sim_search;
  trial.seed = one_seed.value_or(options.seed.value_or(0));
}

std::string Settings::rerun_command(uint64_t seed) const {
  std::string variables =
      world == World::Live ? "REHEARSE_WORLD=live" : fmt::format("REHEARSE_SEED={}", seed);
  for (const char* bound : {"REHEARSE_LATENCY", "REHEARSE_JITTER"}) {
    if (const std::optional<std::string> text = environment(bound); text && seed != 0)
      variables += fmt::format(" {}={}", bound, shell_word(*text));
  }
  return fmt::format("{} {} {}", variables, shell_word(program_invocation_name),
                     shell_word("--gtest_filter=" + name));
}

std::optional<std::string> Settings::recording_path() const {
  if (!record_folder) return std::nullopt;
  return fmt::format("{}/{}.mcap", *record_folder, replace_all(name, "/", "_"));
}

}  // namespace rehearse
