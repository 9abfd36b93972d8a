#include "rehearse/scenario/internal/performance.hpp"

#include <algorithm>
#include <iostream>

#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/isolation/internal/child.hpp"
#include "rehearse/scenario/isolation/internal/parent.hpp"
#include "rehearse/threads/capture.hpp"
#include "rehearse/threads/heap.hpp"

namespace rehearse {

using testing::TestPartResult;

/// Takes one run through its stages, in this process, as GoogleTest would take a test.
class Performance {
 public:
  /// Returns the context of a failure, or nothing if there was none. `box` may be null.
  static std::string give(const detail::Definition& definition, const Settings& settings,
                          BlackBox* box) {
    const Place place(definition.file, definition.line);
    std::unique_ptr<Run> run;
    try {
      run = std::make_unique<Run>(settings, place,
                                  box != nullptr ? &box->instruments().pulse : nullptr,
                                  box != nullptr ? end_failed_run : stop_in_debugger);
    } catch (...) {
      GTEST_MESSAGE_AT_(place.file, place.line, describe_current_exception().c_str(),
                        TestPartResult::kFatalFailure);
      return "";
    }
    if (box != nullptr) run->bus().log().add_sink([box](const Event& event) { box->note(event); });

    // A forked process begins with one thread.
    if (box != nullptr && run->is_sim()) note_all_threads_captured();

    std::unique_ptr<Scenario> scenario;
    stage(*run, "the fixture's constructor", [&] { scenario = definition.make(); });
    if (scenario && may_go_on()) {
      stage(*run, "SetUp", [&] { scenario->SetUp(); });
      if (may_go_on()) stage(*run, "the scenario", [&] { scenario->TestBody(); });
      locked(*run, &Run::end);
      stage(*run, "TearDown", [&] { scenario->TearDown(); });
    }
    // Taken now, since dismantling empties the graph.
    std::string context = testing::Test::HasFailure() ? locked(*run, &Run::context) : "";
    locked(*run, &Run::dismantle);
    scenario.reset();
    // Stopping a node can fail too.
    if (context.empty() && testing::Test::HasFailure()) context = locked(*run, &Run::context);
    if (run->has_failed() && !testing::Test::HasFailure()) {
      GTEST_MESSAGE_AT_(place.file, place.line, "a verb failed, and the failure was intercepted",
                        TestPartResult::kFatalFailure);
    }
    if (run->is_sim()) {
      static auto& immortal = *new std::vector<std::unique_ptr<Run>>;
      immortal.push_back(std::move(run));
    }
    return context;
  }

 private:
  static void stop_in_debugger() {
    std::cout << '\n' << Run::current()->context() << "\n\n" << std::flush;
    std::abort();
  }

  static bool may_go_on() {
    return !testing::Test::HasFatalFailure() && !testing::Test::IsSkipped();
  }

  template <class Result>
  static Result locked(Run& run, Result (Run::*member)()) {
    const std::lock_guard lock(run.scheduler());
    return (run.*member)();
  }

  static void stage(Run& run, const std::string& name, const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      // After RunEnded the run has its failure already, and this adds nothing.
      const std::lock_guard lock(run.scheduler());
      run.fail(run.place(), name + ": " + describe_current_exception());
    }
  }
};

// Not earlier: GoogleTest's constructor has just copied its flags, which differ between a scenario
// that runs alone and one in a suite.
Scenario::Scenario() { threads::use_fixed_heap(); }

World Scenario::world(const Location& where) {
  return perform("world", "", where, [](Verb& verb) { return verb.run().settings().world; });
}

namespace {

void perform_for_parent(const detail::Definition& definition, const Settings& settings,
                        BlackBox& box) {
  box.write_context(Performance::give(definition, settings, &box));
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.test_property_count(); ++i) {
    box.write_property(result.GetTestProperty(i).key(), result.GetTestProperty(i).value());
  }
}

void append_to_last_failure(Outcome& outcome, const std::string& text) {
  const auto last = std::ranges::find_if(
      outcome.verdicts.rbegin(), outcome.verdicts.rend(),
      [](const Verdict& verdict) { return verdict.type != TestPartResult::kSkip; });
  last->text.erase(last->text.find_last_not_of('\n') + 1);
  last->text += "\n\n" + text;
}

}  // namespace

Outcome run_isolated(const detail::Definition& definition) {
  const Place place(definition.file, definition.line);
  Outcome outcome;
  try {
    Settings settings(definition.options());
    if (ros_plugin != nullptr) ros_plugin->warm_up();
    std::optional<CorePin> pin;
    if (settings.world == World::Sim) pin.emplace();
    for (uint64_t left = settings.seeds; left > 0; --left, ++settings.seed) {
      outcome = run_in_child(settings.options, place,
                             [&](BlackBox& box) { perform_for_parent(definition, settings, box); });
      if (!outcome.verdicts.empty()) break;
    }
    if (outcome.failed()) {
      if (!outcome.context.empty()) append_to_last_failure(outcome, outcome.context);
      append_to_last_failure(outcome, "Rerun: " + settings.rerun_command());
    }
  } catch (const UsageError& error) {
    outcome.verdicts.push_back(
        {TestPartResult::kFatalFailure, place.file, place.line, error.what()});
  }
  return outcome;
}

void detail::run_as_test(const Definition& definition) {
  if (is_being_debugged()) {
    if (ros_plugin != nullptr) ros_plugin->warm_up();
    const std::string context =
        Performance::give(definition, Settings(definition.options()), nullptr);
    Run::abandon();
    if (!context.empty()) std::cout << '\n' << context << "\n\n";
    return;
  }
  const Outcome outcome = run_isolated(definition);
  for (const auto& [key, value] : outcome.properties) testing::Test::RecordProperty(key, value);
  for (const Verdict& verdict : outcome.verdicts) {
    GTEST_MESSAGE_AT_(verdict.file.empty() ? nullptr : verdict.file.c_str(), verdict.line,
                      verdict.text.c_str(), verdict.type);
  }
}

}  // namespace rehearse
