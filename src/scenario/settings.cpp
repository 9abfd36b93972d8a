#include "rehearse/scenario/internal/settings.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <utility>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "rehearse/bus/names.hpp"
#include "rehearse/bus/stamp.hpp"
#include "rehearse/kernel/posix.hpp"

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
  if (options.qos) validate(*options.qos);
  (void)NodeName("rehearse", options.ns);
  if (Duration(options.start_time) != Duration{} && options.use_sim_time == SimTime::External) {
    throw UsageError(
        ".start_time needs a clock of the scenario's, and SimTime::External is another's");
  }
}

/// One word for a shell, whatever is in it.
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

}  // namespace

Settings::Settings(ScenarioOptions given) : options(std::move(given)) {
  validate(options);
  world = options.world.value_or(world_from_environment());
  const auto one_seed = environment_number("REHEARSE_SEED", 0, UINT64_MAX);
  const auto many_seeds = environment_number("REHEARSE_SEEDS", 1, UINT64_MAX);
  record_folder = environment("REHEARSE_RECORD");
  updates_references = environment_number("REHEARSE_UPDATE", 0, 1) == 1U;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  name = fmt::format("{}.{}", test.test_suite_name(), test.name());
  if (world == World::Live) return;
  seed = one_seed.value_or(0);
  seeds = one_seed ? 1 : many_seeds.value_or(1);
}

std::string Settings::rerun_command() const {
  return fmt::format(
      "{} {} {}",
      world == World::Live ? "REHEARSE_WORLD=live" : fmt::format("REHEARSE_SEED={}", seed),
      shell_word(program_invocation_name), shell_word("--gtest_filter=" + name));
}

}  // namespace rehearse
