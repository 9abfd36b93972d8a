// `rehearse report`, and its page in Chromium.

#include "support/program.hpp"
#include "support/searches.hpp"

namespace rehearse::test {
namespace {

const std::string browser_driver = INTEROP_SCRIPTS "/node_modules/puppeteer-core";
const std::string browser = "/usr/bin/chromium";

/// Runs the checks of that name in interop/page.mjs on the page of a bag.
void check_page(const std::string& bag, const std::string& checks,
                std::vector<std::string> options = {}) {
  const Scratch folder;
  options.insert(options.begin(), {"report", bag, "-o", folder / "page.html"});
  const Ran written = program(options);
  ASSERT_EQ(written.code, 0) << written.err;
  SKIP_UNLESS_THERE_IS(browser_driver);
  SKIP_UNLESS_THERE_IS(browser);
  const Ran ran = run_node(INTEROP_SCRIPTS "/page.mjs", {folder / "page.html", checks});
  EXPECT_EQ(ran.code, 0) << ran.err;
}

std::string picture(const Scratch& folder, const std::string& name) {
  run_tests(SEARCHED_PROGRAM, name, {{"REHEARSE_RECORD", folder.path()}});
  return folder / (name + ".mcap");
}

TEST(Timeline, ShowsEverythingAndKeepsTextAsText) {
  check_page(picture(Scratch(), "Pictured.FailsAfterEverything"), "everything");
}

TEST(Timeline, ShowsTheRaceThatWasFound) {
  const Scratch folder;
  const Finished search = run_tests(PLANTED_PROGRAM, "Buggy.CancelAgainstResponse",
                                    {{"REHEARSE_SEEDS", "20"}, {"REHEARSE_RECORD", folder.path()}});
  check_page(first_group(search.output, "Recording: (.*)"), "race");
}

TEST(Timeline, DrawsLittleOfAHundredThousandEvents) {
  check_page(picture(Scratch(), "Pictured.HasAHundredThousandEvents"), "large");
}

TEST(Timeline, GivesEachTopicOfAnyOtherBagALane) {
  const Scratch folder;
  std::vector<Entry> entries = counting("/a", 10, 1s);
  entries.emplace_back(3s, "/b", text(std::string(100'000, 'x')));
  entries.emplace_back(3s, "/c", number(1));
  check_page(make_bag(folder / "a.mcap", entries), "foreign",
             {"--from", "2", "--to", "4", "-x", "/c"});
}

TEST(Timeline, OfAnEmptyBagOpens) { check_page(make_bag(Scratch() / "a.mcap", {}), "empty"); }

TEST(Timeline, ReplacesOnlyAPageOfItsOwn) {
  const Scratch folder;
  const std::string bag = make_bag(folder / "a.mcap", counting("/a", 1, 1s));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(program({"report", bag, "-o", folder / "a.html"}).code, 0);
  EXPECT_THAT(program({"report", bag, "-o", bag}).err, HasSubstr("this command did not write it"));
  EXPECT_EQ(Bag(bag).count(), 1U);
  EXPECT_THAT(program({"report", bag, "-o", folder / "no/a.html"}).err, HasSubstr("cannot write"));
}

}  // namespace
}  // namespace rehearse::test
