#include "rehearse/scenario/internal/performance.hpp"

#include <iostream>

#include "rehearse/explore/determinism.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/isolation/internal/child.hpp"
#include "rehearse/threads/capture.hpp"
#include "rehearse/threads/heap.hpp"
#include "rehearse/threads/openmp.hpp"
#include "rehearse/threads/spin_loops.hpp"

namespace rehearse {
namespace {

void stop_in_debugger() {
  std::cout << '\n' << Run::current()->context() << "\n\n" << std::flush;
  std::abort();
}

bool may_go_on() { return !testing::Test::HasFatalFailure() && !testing::Test::IsSkipped(); }

template <class Result>
Result locked(Run& run, Result (Run::*member)()) {
  const std::lock_guard lock(run.scheduler());
  return (run.*member)();
}

void stage(Run& run, const std::string& name, const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    // After RunEnded the run has its failure already, and this adds nothing.
    const std::lock_guard lock(run.scheduler());
    run.fail(run.place(), name + ": " + describe_current_exception());
  }
}

void leave_results(const Run& run, const BlackBox& box) {
  for (const std::string& remark : run.remarks()) box.write_remark(remark);
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.test_property_count(); ++i)
    box.write_property(result.GetTestProperty(i).key(), result.GetTestProperty(i).value());
}

void prepare_sim(Run& run, bool is_forked) {
  // A forked process begins with one thread.
  if (is_forked) note_all_threads_captured();
  threads::capture_openmp();
  threads::detect_spin_loops();
  // Otherwise a loop that publishes until a deadline would send far more than it can on a robot.
  run.bus().log().add_sink([](const Event& /*event*/) {
    if (Strand* self = Strand::current()) self->note_work(cost_of_middleware);
  });
}

}  // namespace

std::string Performance::give(const detail::Definition& definition, const Settings& settings,
                              BlackBox* box) {
  using testing::TestPartResult;
  const Place place(definition.file, definition.line);
  std::unique_ptr<Run> run;
  try {
    run =
        std::make_unique<Run>(settings, place, box != nullptr ? &box->instruments().pulse : nullptr,
                              box != nullptr ? end_failed_run : stop_in_debugger);
  } catch (...) {
    GTEST_MESSAGE_AT_(place.file, place.line, describe_current_exception().c_str(),
                      TestPartResult::kFatalFailure);
    return "";
  }
  if (box != nullptr) run->bus().log().add_sink([box](const Event& event) { box->note(event); });
  if (StepLog* steps = settings.trial.steps)
    run->bus().log().add_sink([steps](const Event& event) { steps->note(event); });

  if (run->is_sim()) prepare_sim(*run, box != nullptr);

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
  if (box != nullptr) leave_results(*run, *box);
  if (run->is_sim()) {
    threads::check_freed_blocks();
    // What exit handlers lock is no part of the schedule, and only some runs have them.
    if (Strand* self = Strand::current()) self->shield(true);
    static auto& immortal = *new std::vector<std::unique_ptr<Run>>;
    immortal.push_back(std::move(run));
  }
  return context;
}

// Not earlier: GoogleTest's constructor has just copied its flags, which differ between a scenario
// that runs alone and one in a suite.
Scenario::Scenario() { threads::use_fixed_heap(); }

World Scenario::world(const Location& where) {
  return perform("world", "", where, [](Verb& verb) { return verb.run().settings().world; });
}

}  // namespace rehearse
