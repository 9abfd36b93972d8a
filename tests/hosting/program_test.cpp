// A test program with rclcpp nodes, as its user runs it.

#include <set>

#include <gmock/gmock.h>
#include <rehearse/distribution/internal/executors.hpp>
#include <rehearse/live/transport.hpp>
#include <rehearse/rehearse.hpp>

#include "support/installed.hpp"
#include "support/shell.hpp"

namespace rehearse::test {
namespace {

Finished run_specimens(const std::string& filter,
                       std::map<std::string, std::string> environment = {}) {
  ChildProcess::Command command = specimens(filter, std::move(environment));
  command.arguments.front() = RCLCPP_SPECIMENS_PROGRAM;
  return run_to_end(command);
}

std::string trace_in(const Finished& run) {
  const size_t start = run.output.find("trace=");
  return run.output.substr(start, run.output.find(';', start) - start);
}

void expect_one_seed_to_give_one_order(ExecutorKind executor) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "Under a sanitizer, addresses are not fixed.";
#endif
  std::set<std::string> traces;
  for (const char* seed : {"0", "1", "2"}) {
    const std::map<std::string, std::string> variables{
        {"REHEARSE_SEED", seed}, {"EXECUTOR", std::to_string(static_cast<int>(executor))}};
    const std::string alone = trace_in(run_specimens("Specimen.Prints*", variables));
    EXPECT_EQ(trace_in(run_specimens("Specimen.Prints*", variables)), alone);
    EXPECT_EQ(trace_in(run_specimens("Specimen.*", variables)), alone);
    traces.insert(alone);
  }
  EXPECT_GT(traces.size(), 1U);
}

TEST(Program, OneSeedGivesOneCallbackOrderAloneAndInASuite) {
  expect_one_seed_to_give_one_order(ExecutorKind::MultiThreaded);
}

TEST(Program, OneSeedGivesOneCallbackOrderOnTheEventsExecutor) {
  if (!distribution::has_events_executor) GTEST_SKIP() << "This rclcpp has none.";
  expect_one_seed_to_give_one_order(ExecutorKind::Events);
}

TEST(Program, OneSeedGivesOneCallbackOrderOnTheEventsCbgExecutor) {
  if (!distribution::has_events_cbg_executor) GTEST_SKIP() << "This rclcpp has none.";
  expect_one_seed_to_give_one_order(ExecutorKind::EventsCbg);
}

TEST(Program, ASimScenarioOpensNoSocketWhateverRmwIsExported) {
  for (const std::string& rmw : {own_rmw(), std::string(LAST_INSTALLED_RMW)}) {
    const Finished run = run_specimens("Specimen.HasNoSocket", {{"RMW_IMPLEMENTATION", rmw}});
    EXPECT_EQ(run.status, 0) << run.output;
    EXPECT_THAT(run.output, testing::HasSubstr("[  PASSED  ] 1 test"));
  }
}

TEST(Program, ALiveScenarioAfterAPlainTestOnZenohIsRefusedAndDoesNotHang) {
  if (!is_installed("rmw_zenoh_cpp")) GTEST_SKIP() << "no rmw_zenoh";
  const Finished run = run_specimens("Plain.*:Last.*", {{"RMW_IMPLEMENTATION", "rmw_zenoh_cpp"}});
  EXPECT_THAT(run.output, testing::HasSubstr("[  PASSED  ] 2 tests"));
  EXPECT_THAT(run.output, testing::HasSubstr("an earlier test has started Zenoh"));
}

// autowarefoundation/autoware_core#1181
TEST(Program, AFailedScenarioOrAPlainTestLeavesTheNextClean) {
  const Finished run = run_specimens("Mess.*:Plain.*:Last.*");
  EXPECT_THAT(run.output, testing::HasSubstr("[  PASSED  ] 3 tests"));
  EXPECT_THAT(run.output,
              testing::HasSubstr("[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Mess.Leaves"));
}

}  // namespace
}  // namespace rehearse::test
