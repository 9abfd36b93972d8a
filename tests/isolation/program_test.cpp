// A test program as its user sees it: what it prints, and what the environment does to it.

#include <fstream>
#include <regex>
#include <sstream>

#include <gmock/gmock.h>

#include "support/searches.hpp"

namespace rehearse::test {
namespace {

using testing::HasSubstr;

// autowarefoundation/autoware_core#1181
TEST(Program, AScenarioThatEndsBadlyLeavesTheNextClean) {
  for (const char* world : {"sim", "live"}) {
    Finished run = run_to_end(specimens("Mess.*", {{"REHEARSE_WORLD", world}}));
    // If a failure here printed GoogleTest's word for it, CTest would count this test as skipped.
    run.output = std::regex_replace(run.output, std::regex("SKIPPED"), "skipped");
    EXPECT_NE(run.status, 0);
    EXPECT_THAT(run.output, HasSubstr("[       OK ] Mess.LeavesTheNextClean"));
    EXPECT_THAT(run.output, HasSubstr("[  skipped ] Mess.IsSkipped"));
    EXPECT_THAT(run.output, HasSubstr("4 FAILED TESTS"));
  }
}

TEST(Program, WritesFailuresAndPropertiesToJUnitXml) {
  const std::string path = testing::TempDir() + "rehearse-" + std::to_string(getpid()) + ".xml";
  run_to_end(specimens("Mess.Throws:Mess.Leaves*", {{"GTEST_OUTPUT", "xml:" + path}}));
  std::ostringstream xml;
  xml << std::ifstream(path).rdbuf();
  EXPECT_EQ(std::remove(path.c_str()), 0);
  EXPECT_THAT(xml.str(), HasSubstr(R"(tests="2" failures="1")"));
  EXPECT_THAT(xml.str(), HasSubstr("threw std::runtime_error: oops"));
  EXPECT_THAT(xml.str(), HasSubstr(R"(name="answer" value="42")"));
}

TEST(Program, NamesABadEnvironmentValue) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"REHEARSE_WORLD", "real"},   {"REHEARSE_SEED", "-1"},    {"REHEARSE_SEED", "1x"},
      {"REHEARSE_SEEDS", "0"},      {"REHEARSE_UPDATE", "yes"}, {"ROS_DOMAIN_ID", "233"},
      {"REHEARSE_SHARD", "0/4"},    {"REHEARSE_SHARD", "5/4"},  {"REHEARSE_SHARD", "2"},
      {"REHEARSE_SHARD", "1/2x"},   {"REHEARSE_BUDGET", "30"},  {"REHEARSE_BUDGET", "soon"},
      {"REHEARSE_LATENCY", "-1ms"}, {"REHEARSE_JOBS", "0"}};
  for (const auto& [name, value] : mistakes) {
    std::map<std::string, std::string> environment{{name, value}};
    environment.emplace("REHEARSE_WORLD", "live");
    const Finished run = run_to_end(specimens("Specimen.Passes", environment));
    EXPECT_NE(run.status, 0) << name;
    EXPECT_THAT(run.output, HasSubstr(name + " is "));
  }
}

TEST(Program, DrawsGoalIdsFromTheSeed) {
  const auto id_under = [](const char* seed) {
    return first_group(
        run_to_end(specimens("Specimen.PrintsAGoalId", {{"REHEARSE_SEED", seed}})).output,
        "id=(.*)");
  };
  EXPECT_EQ(id_under("0"), id_under("0"));
  EXPECT_NE(id_under("0"), id_under("1"));
}

TEST(Program, CapturesThreadsUnderADebuggerAsItDoesWithout) {
  const std::string output =
      under_gdb(specimens("Specimen.PrintsWhatVaries", {{"REHEARSE_SEED", "3"}}));
  if (output.find("ptrace") != std::string::npos) GTEST_SKIP() << "gdb may not trace here";
  const Finished plain =
      run_to_end(specimens("Specimen.PrintsWhatVaries", {{"REHEARSE_SEED", "3"}}));
  EXPECT_EQ(first_group(output, "trace=(.*);"), first_group(plain.output, "trace=(.*);"));
}

TEST(Program, RunsTheScenarioInTheProcessThatADebuggerHolds) {
  const std::string output = under_gdb(specimens("Specimen.PrintsItsPid"));
  if (output.find("ptrace") != std::string::npos) GTEST_SKIP() << "gdb may not trace here";
  EXPECT_EQ(first_group(output, R"(scenario=(\d+))"),
            first_group(output, R"(\(process (\d+)\) exited normally)"));
}

}  // namespace
}  // namespace rehearse::test
