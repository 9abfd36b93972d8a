#include "rehearse/scenario/direction/internal/direction.hpp"

#include <algorithm>
#include <iostream>

#include "rehearse/scenario/direction/internal/exploration.hpp"
#include "rehearse/scenario/direction/internal/inquest.hpp"
#include "rehearse/scenario/direction/internal/reinvocation.hpp"
#include "rehearse/scenario/isolation/internal/parent.hpp"

namespace rehearse {
namespace {

Outcome run_once(TestStand& stand) {
  Outcome outcome = stand.run_first();
  if (!outcome.failed()) return outcome;
  const TrialResult result = result_of(outcome);
  const uint64_t seed = stand.settings().trial.seed;
  const auto explanation = seed != 0 && !result.is_cut_short
                               ? explain_failure(stand, {seed}, result.cause)
                               : std::nullopt;
  Verdict& last = *std::ranges::find_if(
      outcome.verdicts.rbegin(), outcome.verdicts.rend(),
      [](const Verdict& verdict) { return verdict.type != testing::TestPartResult::kSkip; });
  add_paragraph(last, outcome.context);
  add_paragraph(last, explanation ? to_text(*explanation) : "");
  add_paragraph(last, record_failure(stand, seed, result, explanation) +
                          "Rerun: " + stand.settings().rerun_command(seed));
  return outcome;
}

void run_in_debugger(const detail::Definition& definition) {
  const Settings settings(definition.options());
  if (settings.search)
    std::cout << "Under a debugger only one seed runs: " << settings.trial.seed << '\n';
  if (ros_plugin != nullptr) ros_plugin->warm_up();
  const std::string context = Performance::give(definition, settings, nullptr);
  Run::abandon();
  if (!context.empty()) std::cout << '\n' << context << "\n\n";
}

}  // namespace

Outcome run_isolated(const detail::Definition& definition, bool may_explain) try {
  Settings settings(definition.options());
  settings.explains = settings.explains && may_explain;
  TestStand stand(definition, settings);
  answer_reinvocation(stand);
  return settings.search ? explore(stand, *settings.search) : run_once(stand);
} catch (const UsageError& error) {
  Outcome outcome;
  outcome.verdicts.push_back(
      {testing::TestPartResult::kFatalFailure, definition.file, definition.line, error.what()});
  return outcome;
}

void detail::run_as_test(const Definition& definition) {
  if (is_being_debugged()) return run_in_debugger(definition);
  const Outcome outcome = run_isolated(definition, true);
  for (const std::string& remark : outcome.remarks) std::cout << "[ NOTE     ] " << remark << '\n';
  for (const auto& [key, value] : outcome.properties) testing::Test::RecordProperty(key, value);
  for (const Verdict& verdict : outcome.verdicts) {
    GTEST_MESSAGE_AT_(verdict.file.empty() ? nullptr : verdict.file.c_str(), verdict.line,
                      verdict.text.c_str(), verdict.type);
  }
}

}  // namespace rehearse
