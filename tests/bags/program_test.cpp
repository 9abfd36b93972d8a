#include "support/program.hpp"

#include <rehearse/bag/compare.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

namespace rehearse::test {
namespace {

using sensor_msgs::msg::LaserScan;

TEST(Info, DescribesABagAsTextAndAsJson) {
  const Scratch folder;
  const std::string path =
      make_bag(folder / "a.mcap",
               {{0s, "/n", number(1)}, {1500ms, "/n", number(2)}, {1s, "/s\x1b[2J", text("")}});
  SAYS("Start:     2020-09-13 12:26:40 UTC", "Duration:  1.500 s", "Messages:  3",
       "2  std_msgs/msg/Int32", "/s\\x1b[2J")(program({"info", path}).out);
  const Json info = Json::parse(program({"info", "--json", path}).out);
  EXPECT_EQ(info["messages"], 3);
  EXPECT_EQ(info["start"], epoch.count());
  EXPECT_EQ(info["truncated"], false);
  EXPECT_EQ(info["topics"][0]["name"], "/n");
  EXPECT_EQ(info["topics"][0]["count"], 2);
}

TEST(Cat, PrintsValidJsonWhateverTheMessagesHold) {
  const Scratch folder;
  const std::string path =
      make_bag(folder / "a.mcap", {{1ns, "/scan", LaserScan().set__ranges({0.1F, NAN, -INFINITY})},
                                   {2ns, "/s", text("\"é\n\xFF")}});
  const std::vector<Json> lines = cat(path);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0]["data"]["ranges"], (Json{0.1, "NaN", "-Infinity"}));
  EXPECT_EQ(
      lines[1],
      (Json{{"topic", "/s"}, {"time", epoch.count() + 2}, {"data", {{"data", "\"é\n\uFFFD"}}}}));
  EXPECT_EQ(json_lines(program({"cat", "-t", "/s", path})).size(), 1);
}

TEST(Cat, PrintsATruncatedBagAndSaysSo) {
  const Scratch folder;
  const std::string path = make_bag(folder / "a.mcap", counting("/n", 3, 1s));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  const Ran ran = program({"cat", path});
  EXPECT_EQ(json_lines(ran).size(), 3);
  EXPECT_THAT(ran.err, HasSubstr("a.mcap is truncated"));
  EXPECT_EQ(Json::parse(program({"info", path, "--json"}).out)["truncated"], true);
  EXPECT_EQ(program({"diff", path, path}).code, 2);
  EXPECT_EQ(program({"diff", path, path, "--allow-truncated"}).code, 0);
}

TEST(CommandLine, ExitsWithTwoAndPrintsNoResultOnAnError) {
  const Scratch folder;
  const std::string good = make_bag(folder / "a.mcap", counting("/n", 1, 0s));
  const std::string empty = make_bag(folder / "empty.mcap", {});
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{},
                                             {"nonsense"},
                                             {"info"},
                                             {"info", folder / "none"},
                                             {"cat", good, "-t", "/m"},
                                             {"diff", good},
                                             {"diff", good, folder / "none"},
                                             {"diff", empty, empty},
                                             {"diff", good, good, "--ignore", "dta"},
                                             {"diff", good, good, "--tolerance", "-1"},
                                             {"diff", good, good, "--field-tolerance", "data=x"},
                                             {"diff", good, good, "--time-tolerance", "nan"},
                                             {"play", good, "--remap", "/n"}}) {
    const Ran ran = program(arguments);
    EXPECT_EQ(ran.code, 2) << testing::PrintToString(arguments);
    EXPECT_EQ(ran.out, "");
    EXPECT_NE(ran.err, "");
  }
  EXPECT_EQ(run_command({"sh", "-c", R"("$0" cat "$1" >/dev/full)", REHEARSE_PROGRAM, good}).code,
            2);
}

TEST(Diff, ExitsWithZeroOrOneAndSaysWhereTheyDiverge) {
  const Scratch folder;
  const auto scan = [](float range) { return LaserScan().set__ranges({NAN, range}); };
  const std::string a =
      make_bag(folder / "a.mcap", {{0s, "/n", number(1)}, {2s, "/scan", scan(1)}});
  const auto diff = [&](const std::vector<Entry>& entries, std::vector<std::string> options = {}) {
    options.insert(options.begin(),
                   {"diff", a, make_bag(folder / "b", entries, {.compression = Compression::Lz4})});
    const Ran ran = program(options);
    return std::to_string(ran.code) + " " + ran.out;
  };
  EXPECT_EQ(diff({{9s, "/n", number(1)}, {11s, "/scan", scan(1)}}),
            "0 The bags are the same, in 2 messages.\n");
  const std::vector<Entry> changed{{0s, "/n", number(1)}, {2s, "/scan", scan(1.25)}};
  SAYS("1 A: ", R"("/scan" at 2.000 s, message 1: field "ranges[1]" differs)",
       "1.25")(diff(changed));
  EXPECT_EQ(diff(changed, {"--tolerance", "0.2"})[0], '1');
  for (const std::vector<std::string>& options :
       std::vector<std::vector<std::string>>{{"--tolerance", "0.25"},
                                             {"--field-tolerance", "/scan:ranges=1"},
                                             {"--ignore", "ranges"},
                                             {"-x", "/scan"}}) {
    EXPECT_EQ(diff(changed, options)[0], '0') << options[0];
  }
  const std::vector<Entry> late{{0s, "/n", number(1)}, {3s, "/scan", scan(1)}};
  SAYS("1 A: ", "1 s later in B")(diff(late));
  EXPECT_EQ(diff(late, {"--ignore-time"})[0], '0');
  SAYS("1 A: ", "its type is std_msgs/msg/Int32 in A", "Other topics that diverge:\n  \"/scan\"",
       "only in A")(diff({{0s, "/n", text("")}}));
}

TEST(Diff, PairsTopicsThatAreFarApartInTheTwoBags) {
  const Scratch folder;
  const auto side = [&](const char* first, const char* second, char last_letter) {
    const std::string path = folder / (first + std::string(".mcap"));
    Recorder recorder(path, {.compression = Compression::Lz4});
    for (int i = 0; i < 80; ++i) {
      recorder.write(i < 40 ? first : second,
                     text(std::string(1 << 20, i == 79 ? last_letter : 'x')), epoch + (i * 1ms));
    }
    recorder.close();
    return CompareSide{Bag(path), first, {{"a", "a"}, {"b", "b"}}};
  };
  EXPECT_EQ(compare(side("a", "b", 'x'), side("b", "a", 'x'), {}).matched, 80);
  const Comparison comparison = compare(side("a", "b", 'x'), side("b", "a", 'y'), {});
  EXPECT_EQ(comparison.matched, 79);
  EXPECT_THAT(comparison.report, HasSubstr("message 40: field \"data\" differs"));
}

}  // namespace
}  // namespace rehearse::test
