#include "support/program.hpp"
#include "support/searches.hpp"

namespace rehearse::test {
namespace {

class Shards : public testing::Test {
 protected:
  void run_shard(const std::string& shard, const std::string& filter, const std::string& file) {
    run_tests(SEARCHED_PROGRAM, filter,
              {{"REHEARSE_SEEDS", "6"},
               {"REHEARSE_SHARD", shard},
               {"GTEST_OUTPUT", "json:" + folder_ / file}});
  }

  [[nodiscard]] const Scratch& folder() const { return folder_; }

 private:
  Scratch folder_;
};

TEST_F(Shards, UnderGnuParallelAddUpToOneSearch) {
  if (run_command({"sh", "-c", "command -v parallel"}).code != 0) GTEST_SKIP() << "no GNU parallel";
  const std::string filter =
      "Searched.Passes:Searched.DependsOnOrder:Searched.IsSkipped:Searched.IsPinned";
  const Variables variables{{"REHEARSE_SEEDS", "31"},
                            {"REHEARSE_RECORD", folder() / "bags"},
                            {"HOME", folder().path()},
                            {"REHEARSE_WORLD", ""}};
  const Finished shards =
      run_to_end({{"parallel", "--will-cite", "-q", "env", "REHEARSE_SHARD={}/3", SEARCHED_PROGRAM,
                   "--gtest_filter=" + filter,
                   "--gtest_output=json:" + folder() / "reports/{}.json", ":::", "1", "2", "3"},
                  variables});
  const Ran merged = program({"merge", folder() / "reports", "--junit", folder() / "junit.xml"});
  EXPECT_EQ(merged.code, 1) << merged.err << shards.output;
  EXPECT_THAT(merged.out, HasSubstr("4 tests and 62 seeds: 2 passed, 1 failed, 1 skipped."));
  const std::string count = R"((\d+) of 31 seeds failed in this way)";
  EXPECT_THAT(
      all_groups(merged.out, count),
      ElementsAre(first_group(run_tests(SEARCHED_PROGRAM, filter, variables).output, count)));
  EXPECT_NE(run_to_end({{"sh", "-c", first_group(merged.out, "Rerun: (.*)")}, variables}).status,
            0);

  const Ran junit = run_command({"python3", "-c", R"(
import sys, xml.etree.ElementTree as xml
root = xml.parse(sys.argv[1]).getroot()
print(root.attrib, [(case.get("name"), [part.tag for part in case]) for case in root.iter("testcase")])
print(root.find(".//failure").text))",
                                 folder() / "junit.xml"});
  EXPECT_THAT(junit.out,
              HasSubstr("{'tests': '4', 'failures': '1', 'errors': '0', 'skipped': '1'} "
                        "[('DependsOnOrder', ['properties', 'failure']), ('IsPinned', []), "
                        "('IsSkipped', ['skipped']), ('Passes', ['properties'])]"))
      << junit.err;
  EXPECT_THAT(junit.out, HasSubstr("<&\">"));
}

TEST_F(Shards, ThatAreMissingFailTheMerge) {
  run_shard("1/3", "Searched.Passes", "1.json");
  run_shard("3/3", "Searched.Passes", "3.json");
  const Ran part = program({"merge", folder().path()});
  EXPECT_EQ(part.code, 1);
  EXPECT_THAT(part.out, HasSubstr("1 of 3 shards have not run it, the first being 2/3"));
  run_shard("2/3", "Searched.Passes", "2.json");
  const Ran whole = program({"merge", folder().path()});
  EXPECT_EQ(whole.code, 0);
  EXPECT_EQ(whole.out, "1 test and 6 seeds: 1 passed, 0 failed, 0 skipped.\n");
}

TEST_F(Shards, SayHowManySeedsTheBudgetLeftOut) {
  run_tests(SEARCHED_PROGRAM, "Searched.Passes",
            {{"REHEARSE_SEEDS", "500"},
             {"REHEARSE_BUDGET", "0"},
             {"GTEST_OUTPUT", "json:" + folder() / "a.json"}});
  EXPECT_THAT(program({"merge", folder().path()}).out, HasSubstr("Passes ran 1 of its 500 seeds."));
}

TEST_F(Shards, AreRefusedIfTheyDoNotBelongTogether) {
  const auto expect_refusal = [this](const std::string& phrase) {
    const Ran ran = program({"merge", folder().path()});
    EXPECT_EQ(ran.code, 2);
    EXPECT_THAT(ran.err, HasSubstr(phrase));
  };
  expect_refusal("there is no test in the reports");
  run_shard("1/2", "Searched.Passes", "a.json");
  run_shard("1/2", "Searched.Passes", "b.json");
  expect_refusal("both have shard 1/2 of Searched.Passes");
  run_shard("2/3", "Searched.Passes", "b.json");
  expect_refusal("are from different searches");
  write_file(folder() / "b.json", read_file(folder() / "a.json").substr(0, 100));
  expect_refusal("b.json is not a whole report");
}

TEST_F(Shards, AreNotMergedOverAFileOfAnotherKind) {
  run_shard("1/1", "Searched.Passes", "a.json");
  const std::string before = read_file(folder() / "a.json");
  EXPECT_EQ(program({"merge", "--junit", folder() / "a.json", folder().path()}).code, 2);
  EXPECT_EQ(read_file(folder() / "a.json"), before);
}

}  // namespace
}  // namespace rehearse::test
