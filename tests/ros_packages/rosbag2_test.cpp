// Against the `ros2 bag` of the ROS 2 that is installed.

#include <geometry_msgs/msg/pose_stamped.hpp>

#include "support/installed.hpp"
#include "support/program.hpp"

#define NEEDS_ROS2_BAG() \
  NEEDS("ros2bag");      \
  NEEDS("rosbag2_storage_mcap")

namespace rehearse::test {
namespace {

std::vector<Entry> poses_and_a_map() {
  std::vector<Entry> entries{{0s, "/map", text(std::string(1 << 20, 'x')), Qos::latched()}};
  for (int i = 1; i < 100; ++i) {
    geometry_msgs::msg::PoseStamped pose;
    pose.header.frame_id = "größe";
    pose.pose.position.x = i / 3.0;
    entries.emplace_back(i * 30ms, "/pose", pose, Qos::sensor_data());
  }
  return entries;
}

/// Has rosbag2 read `from` and write it again, once for each of `outputs`, which are options in
/// YAML. Returns the new bags.
std::vector<std::string> convert(const Scratch& folder, const std::string& from,
                                 const std::vector<std::string>& outputs) {
  // Each distribution ignores the keys that it does not know.
  const char* const everything =
      "all: true, all_topics: true, all_services: true, all_actions: true, "
      "include_hidden_topics: true";
  std::vector<std::string> bags;
  std::string options = "output_bags:\n";
  for (const std::string& output : outputs) {
    bags.push_back(folder / ("converted" + std::to_string(bags.size())));
    options += "- {uri: " + bags.back() + ", " + everything + ", " + output + "}\n";
  }
  const Ran ran = run_command(
      {"ros2", "bag", "convert", "-i", from, "-o", write_file(folder / "options.yaml", options)});
  EXPECT_EQ(ran.code, 0) << ran.err;
  return bags;
}

void expect_same_bags(const std::string& path, const std::string& original) {
  EXPECT_TRUE(cat(path) == cat(original)) << path;
  EXPECT_EQ(Bag(path).start(), Bag(original).start()) << path;
  const auto offers = [](const Bag& bag) {
    std::map<std::string, std::vector<Qos>> by_topic;
    for (const BagTopic& topic : bag.topics()) by_topic[topic.name] = topic.offers;
    return by_topic;
  };
  EXPECT_EQ(offers(Bag(path)), offers(Bag(original))) << path;
}

TEST(Program, Ros2BagReadsOurFilesAndFolders) {
  NEEDS_ROS2_BAG();
  for (const auto& [name, options] : std::map<std::string, RecorderOptions>{
           {"plain.mcap", {.compression = Compression::None}},
           {"lz4.mcap", {.compression = Compression::Lz4}},
           {"split", {.compression = Compression::Zstd, .split_duration = 1s}}}) {
    const Scratch folder;
    const std::string ours = make_bag(folder / name, poses_and_a_map(), options);
    EXPECT_THAT(run_command({"ros2", "bag", "info", ours}).out,
                testing::ContainsRegex("Messages: +100\n.*Topic: /pose [^\n]*Count: 99 "))
        << name;
    expect_same_bags(convert(folder, ours, {"storage_id: sqlite3"}).at(0), ours);
  }
}

TEST(Program, WeReadEveryKindThatRos2BagWrites) {
  NEEDS_ROS2_BAG();
  const Scratch folder;
  const std::string ours = make_bag(folder / "ours", poses_and_a_map());
  const std::string keeping_order = ", compression_queue_size: 0, compression_threads: 1";
  const std::vector<std::string> kinds{
      "storage_id: mcap",
      "storage_id: mcap, max_bagfile_duration: 1",
      "storage_id: mcap, storage_preset_profile: fastwrite",
      "storage_id: mcap, storage_preset_profile: zstd_small",
      "storage_id: mcap, compression_format: zstd, compression_mode: file",
      "storage_id: sqlite3, compression_format: zstd, compression_mode: file",
      "storage_id: sqlite3, compression_format: zstd, compression_mode: message" + keeping_order};
  for (const std::string& theirs : convert(folder, ours, kinds)) expect_same_bags(theirs, ours);
}

TEST(Program, Ros2BagOpensTheRecordingOfAScenario) {
  NEEDS_ROS2_BAG();
  const Scratch folder;
  run_to_end(specimens("Recorded.DoesEverything", {{"REHEARSE_RECORD", folder.path()}}));
  const std::string ours = folder / "Recorded.DoesEverything.mcap";
  const Ran info = run_command({"ros2", "bag", "info", ours});
  EXPECT_EQ(info.code, 0) << info.err;
  EXPECT_THAT(info.out, HasSubstr("/rehearse/graph"));
  EXPECT_EQ(Bag(convert(folder, ours, {"storage_id: mcap"}).at(0)).count(), Bag(ours).count());
}

LIVE(Ros2Bag, PlaysOurRecordingWithItsQos) {
  NEEDS_ROS2_BAG();
  const Scratch folder;
  const std::string ours =
      make_bag(folder / "ours", {{0s, "/map", number(7), Qos::latched()}, {1h, "/end", number(0)}});
  const Process player =
      launch_process({"ros2", "bag", "play", ours, "--disable-keyboard-controls"},
                     {.allow_unclean_exit = true, .shutdown_timeout = 100ms});
  watch<Int32>("/map", {.qos = Qos::latched()});
  expect("/map", data(7), {.timeout = 60s});
}

}  // namespace
}  // namespace rehearse::test
