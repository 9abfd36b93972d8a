// Exploring, seen from outside the test's program.

#include "support/program.hpp"
#include "support/searches.hpp"

namespace rehearse::test {
namespace {

using testing::ContainsRegex;
using testing::Not;

class Search : public testing::Test {
 protected:
  /// Recordings go to the folder.
  Finished search(const std::string& name, Variables variables = {{"REHEARSE_SEEDS", "20"}}) {
    variables.emplace("REHEARSE_RECORD", folder_.path());
    return run_tests(SEARCHED_PROGRAM, "Searched." + name, variables);
  }

  [[nodiscard]] const Scratch& folder() const { return folder_; }

 private:
  Scratch folder_;
};

TEST_F(Search, ShowsTheOutputOfOneRunAndSaysHowManyThereWere) {
  const Finished run = search("Passes");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(all_groups(run.output, "(chatter)").size(), 1U);
  EXPECT_THAT(run.output, ContainsRegex("20 seeds in .* s: none failed"));
  EXPECT_EQ(Bag(folder() / "Searched.Passes.mcap").files()[0].metadata.at("rehearse").at("seed"),
            "0");
  EXPECT_THAT(search("IsSkipped").output, HasSubstr("[  SKIPPED ] 1 test"));
}

TEST_F(Search, GoesOnAfterACrashADeadlockAndAHang) {
  const Finished run =
      search("EndsInEveryWay", {{"REHEARSE_SEEDS", "24"}, {"REHEARSE_EXPLAIN", "0"}});
  EXPECT_THAT(run.output, ContainsRegex("24 seeds in .* failed, with 3 causes"));
  for (const char* ending : {"crashed with SIGABRT", "deadlock: ", "the scenario hung"})
    EXPECT_THAT(run.output, HasSubstr(ending));
  EXPECT_EQ(all_groups(run.output, "Rerun: REHEARSE_SEED=(\\d+)").size(), 3U);
}

TEST_F(Search, CountsWhatFailsOnlyAsTheFirstRunExits) {
  const Finished run = search("FailsAtExit");
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr("code 3 after the scenario ended"));
}

TEST_F(Search, FailsIfAWorkerIsKilled) {
  const Finished run = search("KillsItsWorker");
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr("a process of the search was killed by SIGKILL"));
}

TEST_F(Search, NoticesRunsThatDifferOnlyInTheirVerdicts) {
  const std::string mark = write_file(folder() / "runs", "");
  EXPECT_THAT(search("FailsTheThirdTime", {{"REHEARSE_DETERMINISM", "1"}, {"MARK", mark}}).output,
              HasSubstr("not deterministic"));
}

TEST_F(Search, FindsTheSameWithAnyNumberOfJobs) {
  const auto seeds_with = [this](const char* jobs) {
    return first_group(
        search("DependsOnOrder", {{"REHEARSE_SEEDS", "20"}, {"REHEARSE_JOBS", jobs}}).output,
        "(\\d+ of 20 seeds failed in this way: .*)");
  };
  EXPECT_EQ(seeds_with("1"), seeds_with("5"));
}

TEST_F(Search, ExplainsOneSeedAsTheSearchDid) {
  const std::string output = search("DependsOnOrder").output;
  const std::string seed = first_group(output, "REHEARSE_SEED=(\\d+)");
  const std::string reason = "(It fails when node /n1 handles its 1 s timer before node /n0 .*)";
  EXPECT_EQ(first_group(search("DependsOnOrder", {{"REHEARSE_SEED", seed}}).output, reason),
            first_group(output, reason));
}

TEST_F(Search, FindsWhatFailsUnderADebuggerToo) {
  const std::string output = run_tests(PLANTED_PROGRAM, "Buggy.CheckThenAct",
                                       {{"REHEARSE_SEEDS", "30"}, {"REHEARSE_EXPLAIN", "0"}})
                                 .output;
  const Variables seed{{"REHEARSE_SEED", first_group(output, "REHEARSE_SEED=(\\d+)")}};
  const std::string debugged =
      under_gdb({{PLANTED_PROGRAM, "--gtest_filter=Buggy.CheckThenAct"}, seed});
  if (debugged.find("ptrace") != std::string::npos) GTEST_SKIP() << "gdb may not trace here";
  EXPECT_THAT(debugged, HasSubstr("docked\n    Which is: 2"));
}

TEST_F(Search, TakesItsSeedsFromTheScenarioUnlessTheyAreGiven) {
  EXPECT_THAT(search("HasItsOwnSeeds", {}).output, HasSubstr("] 7 seeds in "));
  EXPECT_THAT(search("HasItsOwnSeeds").output, HasSubstr("] 20 seeds in "));
  EXPECT_THAT(search("HasItsOwnSeeds", {{"REHEARSE_SEED", "3"}}).output,
              Not(HasSubstr("seeds in")));
}

TEST_F(Search, LeavesAPinnedSeedAlone) {
  const auto draw_of = [this](const char* name, const Variables& variables) {
    const std::string output = search(name, variables).output;
    EXPECT_THAT(output, Not(HasSubstr("seeds in")));
    return first_group(output, "draw=(.*);");
  };
  EXPECT_EQ(draw_of("IsPinned", {{"REHEARSE_SEEDS", "9"}}),
            draw_of("Draws", {{"REHEARSE_SEED", "12"}}));
  EXPECT_NE(draw_of("IsPinned", {}), draw_of("Draws", {}));
}

TEST_F(Search, StopsAtItsBudgetAndSaysSo) {
  const Finished run =
      search("Passes", {{"REHEARSE_SEEDS", "1000000000"}, {"REHEARSE_BUDGET", "100ms"}});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr(", of the 1000000000 that were asked for: none failed"));
  EXPECT_THAT(search("Passes", {{"REHEARSE_BUDGET", "0.1 s"}}).output,
              HasSubstr(" s: none failed"));
}

TEST_F(Search, SaysWhenOnlyRandomNumbersAreToBlame) {
  EXPECT_THAT(search("FailsByChance").output,
              HasSubstr("It fails in the orderly schedule too, with this seed's random numbers."));
}

TEST_F(Search, SaysWhenAScenarioChecksExactTimes) {
  const std::string output = search("ChecksAnExactTime").output;
  EXPECT_THAT(output,
              HasSubstr("It fails when node /metronome handles its 100 ms timer 1 us late"));
  EXPECT_THAT(output, HasSubstr(".jitter = 0s"));
  EXPECT_EQ(
      search("ChecksAnExactTime", {{"REHEARSE_SEEDS", "20"}, {"REHEARSE_JITTER", "0"}}).status, 0);
  EXPECT_THAT(
      search("ChecksAnExactTime", {{"REHEARSE_SEEDS", "20"}, {"REHEARSE_JITTER", "2ms"}}).output,
      ContainsRegex("Rerun: REHEARSE_SEED=[0-9]+ REHEARSE_JITTER=2ms "));
}

TEST_F(Search, NamesTheFirstEventThatDiffersBetweenTwoRuns) {
  const Finished run = search("PublishesItsPid");
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr("the scenario is not deterministic"));
  const auto pids = all_groups(run.output, R"((?:one|other): +\[seq 2\] .* /n +\{data: (\d+)\})");
  ASSERT_EQ(pids.size(), 2U) << run.output;
  EXPECT_NE(pids[0], pids[1]);
  EXPECT_THAT(run_to_end({{"sh", "-c", first_group(run.output, "Rerun: (.*)")}}).output,
              HasSubstr("Two runs of seed 0 first differ"));
  EXPECT_EQ(search("MayPublishItsPid").status, 0);
  EXPECT_EQ(search("ReplaysATemporaryFile").status, 0);
}

TEST_F(Search, ComparesTwoInvocationsOfTheProgram) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "a sanitizer's addresses need not repeat";
#endif
  const Finished run = search("DependsOnItsInvocation");
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr("The other run was in a new invocation of the program"));
  EXPECT_EQ(all_groups(run.output, R"((one|other): +\[seq 2\] .* /n )").size(), 2U) << run.output;
}

TEST_F(Search, ChecksThatEveryFailureIsDeterministic) {
  const auto counts =
      all_groups(search("FailsWithItsPid").output, R"((\d+) of 20 seeds failed in this way)");
  ASSERT_EQ(counts.size(), 2U);
  EXPECT_EQ(counts[0], counts[1]);
}

TEST_F(Search, SaysInHowManySeedsAPropertyWasNotExercised) {
  const Finished run = search("HasAnIdleProperty");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output,
              ContainsRegex("In 20 of 20 seeds: searched.cpp:[0-9]+: whenever \"/n\" was never "
                            "exercised. There was no message on \"/n\": data = 5."));
}

TEST_F(Search, FailsASeedThatEndsWhileAnAnswerIsDue) {
  EXPECT_EQ(search("LosesAnAnswer", {}).status, 0);
  EXPECT_THAT(search("LosesAnAnswer").output, HasSubstr("whenever \"/n\" cannot tell"));
}

TEST_F(Search, AFailureLeavesItsRecordingBesideTheProgram) {
  const std::string copy = folder() / "it's a test";
  std::filesystem::copy_file(SEARCHED_PROGRAM, copy);
  const std::string output = run_tests(copy, "Pictured.Crashes").output;
  const std::string path = copy + ".failures/Pictured.Crashes.seed0.mcap";
  EXPECT_EQ(first_group(output, "Recording: (.*)"), path);
  EXPECT_THAT(topic_names(Bag(path)), testing::Contains("/n"));
  const std::string command = first_group(output, "Timeline: rehearse (.*)");
  EXPECT_EQ(run_command({"sh", "-c", REHEARSE_PROGRAM " " + command}).code, 0);
  EXPECT_THAT(read_file(copy + ".failures/Pictured.Crashes.seed0.html"), HasSubstr("SIGABRT"));

  EXPECT_THAT(run_tests(copy, "Pictured.Crashes", {{"REHEARSE_EXPLAIN", "0"}}).output,
              Not(HasSubstr("Recording")));
  const Finished flake = run_tests(copy, "Searched.FailsOnlyOnce", {{"MARK", folder() / "mark"}});
  EXPECT_NE(flake.status, 0);
  EXPECT_THAT(flake.output, HasSubstr("No recording, since a second run passed."));
}

}  // namespace
}  // namespace rehearse::test
