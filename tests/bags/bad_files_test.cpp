#include <sys/stat.h>

#include <rehearse/bag/internal/mcap_format.hpp>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

using bag::FieldWriter;
using bag::Op;

void read_all(const std::string& path) {
  for (const BagMessage& message : Bag(path).messages()) (void)message.decode();
}

TEST(Truncated, AtAnyByteAFileYieldsEveryCompleteMessageAndSaysSo) {
  const Scratch folder;
  for (const Compression compression : compressions) {
    // The size of the file once each message was in it.
    std::vector<size_t> ends;
    Recorder recorder(folder / "a.mcap", {.compression = compression});
    for (int i = 0; i < 12; ++i) {
      recorder.write("/n", number(i), epoch + (i * 300ms));
      ends.push_back(std::filesystem::file_size(folder / "a.mcap"));
    }
    recorder.close();
    for (size_t size = std::filesystem::file_size(folder / "a.mcap") - 1; size > 0; --size) {
      std::filesystem::resize_file(folder / "a.mcap", size);
      const Bag bag(folder / "a.mcap");
      ASSERT_TRUE(bag.truncation()) << size;
      ASSERT_EQ(numbers_in(bag), up_to(std::ranges::upper_bound(ends, size) - ends.begin()))
          << size;
    }
    std::filesystem::remove(folder / "a.mcap");
  }
}

TEST(Truncated, ZerosAtTheEndAreNotMessages) {
  const Scratch folder;
  const std::string whole = read_file(make_bag(folder / "a.mcap", counting("/n", 3, 1s)));
  const size_t cut = whole.find("rosbag2") - 13;
  const Bag bag(write_file(folder / "b.mcap", whole.substr(0, cut) + std::string(4096, '\0')));
  EXPECT_EQ(numbers_in(bag), up_to(3));
  EXPECT_TRUE(bag.truncation());
}

TEST(Corrupt, NoChangedByteGivesOtherMessagesInSilence) {
  const Scratch folder;
  const auto summarize = [](const Bag& bag) {
    std::string text;
    for (const BagMessage& message : bag.messages()) {
      text +=
          message.topic->name + format_span(message.time) + to_text(FieldValue(message.decode()));
    }
    return text;
  };
  for (const Compression compression : compressions) {
    const std::string whole = read_file(make_bag(
        folder / "a.mcap", {{0s, "/a", number(1)}, {0s, "/b", text("x")}, {2s, "/a", number(2)}},
        {.compression = compression}));
    const std::string right = summarize(Bag(folder / "a.mcap"));
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string changed = whole;
      changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
      try {
        const Bag bag(write_file(folder / "b.mcap", changed));
        ASSERT_EQ(summarize(bag), right) << at;
      } catch (const BagError& error) {
        ASSERT_THAT(error.what(), HasSubstr("b.mcap: ")) << at;
      }
    }
  }
}

std::string mcap_with(const FieldWriter& records) {
  return std::string(bag::mcap_magic)
      .append(bag::as_text(FieldWriter().record(Op::Header, "", "").bytes()))
      .append(bag::as_text(records.bytes()));
}

FieldWriter chunk_claiming(uint64_t size, std::string_view compression) {
  return FieldWriter().record(Op::Chunk, 0ns, 0ns, size, uint32_t{0}, compression, uint64_t{0});
}

TEST(BadFile, AChunkWithNoMessagesMayStartAtTheGreatestTime) {
  const Scratch folder;
  FieldWriter records;
  records.record(Op::Chunk, UINT64_MAX, 0ns, uint64_t{0}, uint32_t{0}, "", uint64_t{0});
  records.record(Op::Channel, uint16_t{1}, uint16_t{0}, "/a", "cdr", uint32_t{0});
  records.record(Op::Message, uint16_t{1}, uint32_t{0}, epoch, epoch);
  const Bag bag(write_file(folder / "a.mcap", mcap_with(records)));
  EXPECT_EQ(bag.count(), 1U);
  EXPECT_EQ(bag.start(), epoch);
}

TEST(BadFile, IsRefusedWithItsNameAndTheCause) {
  const Scratch folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "the file is empty"},
      {"#ROSBAG V2.0\n", "ROS 1 bag"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"},
      {"<!DOCTYPE html>", "not a bag"},
      {"\x28\xB5\x2F\xFD garbage that is no frame", "zstd"},
      {mcap_with(FieldWriter().put(Op::Message, UINT64_MAX)), "impossible length"},
      {mcap_with(FieldWriter().record(Op::Schema, uint16_t{1}, UINT32_MAX)), "impossible length"},
      {mcap_with(chunk_claiming(uint64_t{1} << 40, "zstd")), "impossible length"},
      {mcap_with(chunk_claiming(1 << 29, "zstd")), "claims a length"},
      {mcap_with(chunk_claiming(0, "brotli")), "\"brotli\""},
      {mcap_with(FieldWriter().record(Op::Message, uint16_t{9}, uint32_t{0}, 0ns, 0ns)),
       "channel 9"},
      {"SQLite format 3" + std::string(65536 - 15, '\x01'), "no rosbag2 database"}};
  for (const auto& each : cases) {
    EXPECT_ERROR(read_all(write_file(folder / "bad.mcap", each.first)), "bad.mcap: ", each.second);
  }
  EXPECT_ERROR(read_all(folder / "none.mcap"), "none.mcap", "No such file");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_ERROR(read_all(folder / "pipe"), "not a regular file");
}

TEST(BadFile, ABadSchemaOrPayloadSpoilsOnlyItsTopic) {
  const Scratch folder;
  const auto read = [&](const BagTopic& topic) {
    EXPECT_EQ(
        Bag(make_raw_bag(folder / "a.mcap", topic, {0, 1, 0, 0, 0xFF, 0xFF, 0xFF, 0x7F})).count(),
        1);
    read_all(folder / "a.mcap");
  };
  EXPECT_ERROR(read({"/t", "p/msg/Tree", "cdr", "ros2msg", "Tree[] children"}), "a.mcap", "\"/t\"",
               "recursive");
  EXPECT_ERROR(read({"/t", "p/msg/List", "cdr", "ros2msg", "float64[] x"}), "a.mcap",
               "field \"x\" claims length");
  EXPECT_ERROR(read({"/t", "foxglove.Log", "protobuf", "protobuf", "x"}), "\"protobuf\", not CDR");
}

TEST(BadFolder, IsRefusedWithTheCause) {
  const Scratch folder;
  EXPECT_ERROR(read_all(folder.path()), "has no metadata.yaml, .mcap or .db3");
  make_bag(folder / "a.mcap", {});
  make_bag(folder / "b.mcap", {});
  EXPECT_ERROR(read_all(folder.path()), "several bags");
  const std::string path = make_bag(folder / "run", counting("/n", 3, 1s), {.split_duration = 1s});
  std::filesystem::remove(path + "/run_1.mcap");
  EXPECT_ERROR(read_all(path), "run_1.mcap", "No such file");
  write_file(path + "/metadata.yaml", "{");
  EXPECT_ERROR(read_all(path), "metadata.yaml", "can be read without it");
  std::filesystem::remove(path + "/metadata.yaml");
  EXPECT_ERROR(read_all(path), "missing, between run_0.mcap and run_2.mcap");
}

TEST(Folder, ReadsAsWindowsOrMacOsOrACrashLeftIt) {
  const Scratch folder;
  const std::string path = make_bag(folder / "run", counting("/n", 2, 1s), {.split_duration = 1s});
  write_file(path + "/metadata.yaml",
             "\xEF\xBB\xBFrosbag2_bagfile_information:\r\n  relative_file_paths:\r\n    - "
             "run\\run_0.mcap\r\n    - run/run_1.mcap\r\n");
  EXPECT_EQ(numbers_in(Bag(path)), up_to(2));
  std::filesystem::remove(path + "/metadata.yaml");
  write_file(path + "/._run_0.mcap", "resource fork");
  write_file(path + "/run_2.mcap", "");
  EXPECT_EQ(numbers_in(Bag(path)), up_to(2));
  EXPECT_THAT(Bag(path).truncation().value_or(""), HasSubstr("run_2.mcap"));
}

}  // namespace
}  // namespace rehearse::test
