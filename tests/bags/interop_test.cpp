// Against other implementations. `./dev test` installs them where it can.

#include <geometry_msgs/msg/pose_stamped.hpp>
#include <rehearse/message/cdr.hpp>
#include <test_msgs/msg/multi_nested.hpp>
#include <test_msgs/msg/strings.hpp>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

const std::string python = INTEROP_TOOLS "/rosbags/bin/python";
const std::string node_modules = INTEROP_SCRIPTS "/node_modules";

Ran rosbags(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {python, "-I", INTEROP_SCRIPTS "/peer.py"});
  return run_command(arguments);
}

Ran mcap_core(std::vector<std::string> arguments) {
  return run_node(INTEROP_SCRIPTS "/peer.mjs", std::move(arguments));
}

std::vector<Entry> varied_entries() {
  std::vector<Entry> entries{{0s, "/nested", test_msgs::msg::MultiNested(), Qos::latched()},
                             {1ns, "/strings", test_msgs::msg::Strings()},
                             {2ns, "/large", text(std::string(1 << 21, 'x'))}};
  for (int i = 1; i < 200; ++i) {
    geometry_msgs::msg::PoseStamped pose;
    pose.header.frame_id = "größe";
    pose.pose.position.x = i / 3.0;
    entries.emplace_back(i * 30ms, "/pose", pose, Qos::sensor_data());
  }
  return entries;
}

TEST(Interop, RosbagsDecodesOurFilesAndFolders) {
  SKIP_UNLESS_THERE_IS(python);
  const Scratch folder;
  std::vector<Entry> entries = varied_entries();
  for (const Compression compression : compressions) {
    for (const std::string& path :
         {make_bag(folder / "a.mcap", entries, {.compression = compression}),
          make_bag(folder / "b", entries, {.compression = compression, .split_duration = 2s})}) {
      const std::vector<Json> theirs = json_lines(rosbags({"cat", path}));
      const std::vector<Json> ours = cat(path);
      ASSERT_EQ(theirs.size(), entries.size());
      for (size_t i = 0; i < ours.size(); ++i)
        ASSERT_EQ(Json::diff(theirs[i], ours[i]), Json::array());
    }
  }
}

TEST(Interop, RosbagsDecodesOurCallsAndActions) {
  SKIP_UNLESS_THERE_IS(python);
  const Scratch folder;
  run_to_end(specimens("Recorded.DoesEverything", {{"REHEARSE_RECORD", folder.path()}}));
  const std::string path = folder / "Recorded.DoesEverything.mcap";
  EXPECT_THAT(json_lines(rosbags({"cat", path})), testing::UnorderedElementsAreArray(cat(path)));
}

TEST(Interop, WeDecodeEveryKindThatRosbagsWrites) {
  SKIP_UNLESS_THERE_IS(python);
  for (const auto& [storage, compression] :
       std::vector<std::pair<const char*, const char*>>{{"MCAP", "NONE"},
                                                        {"MCAP", "STORAGE"},
                                                        {"MCAP", "FILE"},
                                                        {"MCAP", "MESSAGE"},
                                                        {"SQLITE3", "NONE"},
                                                        {"SQLITE3", "FILE"},
                                                        {"SQLITE3", "MESSAGE"}}) {
    const Scratch folder;
    ASSERT_EQ(rosbags({"write", folder / "bag", storage, compression}).err, "");
    const std::vector<Json> ours = cat(folder / "bag");
    ASSERT_EQ(ours.size(), 300);
    EXPECT_TRUE(ours == json_lines(rosbags({"cat", folder / "bag"}))) << storage << compression;
  }
}

TEST(Interop, BothReadersOfMcapCoreReadOurFiles) {
  SKIP_UNLESS_THERE_IS(node_modules);
  const Scratch folder;
  std::string listing;
  for (const Entry& entry : varied_entries()) {
    listing += entry.topic + " " + std::to_string((epoch + entry.time).count()) + " " +
               hex_of(serialize(entry.message)) + "\n";
  }
  for (const Compression compression : compressions) {
    const std::string path =
        make_bag(folder / "a.mcap", varied_entries(), {.compression = compression});
    for (const char* reader : {"indexed", "streamed"}) {
      const Ran ran = mcap_core({"list", path, reader});
      EXPECT_EQ(ran.code, 0) << ran.err;
      EXPECT_TRUE(ran.out == listing) << reader << static_cast<int>(compression);
    }
  }
}

TEST(Interop, WeReadEveryKindThatMcapCoreWrites) {
  SKIP_UNLESS_THERE_IS(node_modules);
  const Scratch folder;
  for (const char* compression : {"unchunked", "none", "zstd", "lz4"}) {
    const Ran ran = mcap_core({"write", folder / "a.mcap", compression});
    ASSERT_EQ(ran.code, 0) << ran.err;
    EXPECT_EQ(numbers_in(Bag(folder / "a.mcap")), up_to(1000)) << compression;
  }
}

}  // namespace
}  // namespace rehearse::test
