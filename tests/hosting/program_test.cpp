// A test program with rclcpp nodes, as its user runs it.

#include <set>

#include <gmock/gmock.h>
#include <rehearse/live/transport.hpp>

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

TEST(Program, OneSeedGivesOneCallbackOrderAloneAndInASuite) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "Under a sanitizer, addresses are not fixed.";
#endif
  std::set<std::string> traces;
  for (const char* seed : {"0", "1", "2"}) {
    const std::string alone =
        trace_in(run_specimens("Specimen.Prints*", {{"REHEARSE_SEED", seed}}));
    EXPECT_EQ(trace_in(run_specimens("Specimen.Prints*", {{"REHEARSE_SEED", seed}})), alone);
    EXPECT_EQ(trace_in(run_specimens("Specimen.*", {{"REHEARSE_SEED", seed}})), alone);
    traces.insert(alone);
  }
  EXPECT_GT(traces.size(), 1U);
}

TEST(Program, ASimScenarioOpensNoSocketWhateverRmwIsExported) {
  for (const std::string& rmw : {own_rmw(), std::string(LAST_INSTALLED_RMW)}) {
    const Finished run = run_specimens("Specimen.HasNoSocket", {{"RMW_IMPLEMENTATION", rmw}});
    EXPECT_EQ(run.status, 0) << run.output;
    EXPECT_THAT(run.output, testing::HasSubstr("[  PASSED  ] 1 test"));
  }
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
