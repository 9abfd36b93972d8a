#include <sys/resource.h>

#include <csignal>
#include <random>
#include <thread>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

namespace fs = std::filesystem;

TEST(Recorder, KeepsTimesTypesAndQosInEachCompression) {
  const Scratch folder;
  const Qos odd{.depth = 3,
                .reliability = Reliability::BestEffort,
                .durability = Durability::TransientLocal,
                .deadline = 1500ms,
                .lifespan = 2s,
                .liveliness = Liveliness::ManualByTopic,
                .lease_duration = 3ns};
  for (const Compression compression : compressions) {
    const Bag bag(make_bag(folder / "a.mcap",
                           {{1s, "/n", number(1), odd},
                            {5s, "/s", text(std::string(3 << 20, 'x')), {.depth = Qos::keep_all}}},
                           {.compression = compression}));
    ASSERT_EQ(bag.topics().size(), 2);
    EXPECT_EQ(bag.topics()[0].offers, std::vector{odd});
    EXPECT_EQ(bag.topics()[1].offers, std::vector{Qos{.depth = Qos::keep_all}});
    EXPECT_EQ(bag.topics()[1].schema, "string data\n");
    EXPECT_EQ(bag.start(), epoch + 1s);
    EXPECT_EQ(bag.messages({.from = epoch + 2s}).next()->as<String>().data.size(), 3 << 20);
    EXPECT_EQ(bag.files().front().size < (1 << 20), compression != Compression::None);
  }
}

TEST(Recorder, MessagesComeBackInTheOrderOfTheirTimes) {
  const Scratch folder;
  std::mt19937 random(1);
  std::vector<Entry> entries;
  entries.reserve(3000);
  for (int i = 0; i < 3000; ++i)
    entries.emplace_back(((i / 100) + (random() % 8)) * 500ms, i % 3 == 0 ? "/a" : "/b", number(i));
  const Bag bag(make_bag(folder / "bag", entries, {.split_size = 20'000}));
  EXPECT_GT(bag.files().size(), 2);

  std::ranges::stable_sort(entries, {}, &Entry::time);
  std::vector<int> all;
  std::vector<int> some;
  for (const Entry& entry : entries) {
    all.push_back(entry.message.as<Int32>().data);
    if (entry.topic == "/a" && entry.time >= 3s && entry.time <= 9s) some.push_back(all.back());
  }
  EXPECT_EQ(numbers_in(bag), all);
  EXPECT_EQ(numbers_in(bag, {{{"/a"}}, epoch + 3s, epoch + 9s}), some);
}

TEST(Recorder, MoreOverlapThanFitsInMemoryStillComesBackInOrder) {
  const Scratch folder;
  {
    Recorder recorder(folder / "a.mcap", {.compression = Compression::Lz4});
    const AnyMessage filler(text(std::string(1 << 20, 'x')));
    for (int i = 0; i < 150; ++i) {
      recorder.write("/n", number(i), epoch + (i * 1ms));
      recorder.write("/n", number(150 + i), epoch + ((150 + i) * 1ms));
      recorder.write("/filler", filler, epoch);
    }
  }
  EXPECT_EQ(numbers_in(Bag(folder / "a.mcap"), {{{"/n"}}}), up_to(300));
}

TEST(Recorder, TakesTopicPatterns) {
  const Scratch folder;
  const Bag bag(make_bag(folder / "a.mcap",
                         {{0s, "/cam/left/raw", number(0)},
                          {0s, "/cam/debug", number(0)},
                          {0s, "/imu", number(0)},
                          {0s, "/imu2", number(0)}},
                         {.topics = {"/cam/*", "imu"}, .exclude = {"*debug"}}));
  EXPECT_THAT(topic_names(bag), ElementsAre("/cam/left/raw", "/imu"));
}

TEST(Recorder, SplitsByTimeIntoAFolderThatReadsWithOrWithoutItsMetadata) {
  const Scratch folder;
  const std::string path =
      make_bag(folder / "run/", counting("/n", 25, 1s), {.split_duration = 2s});
  EXPECT_THAT(numbers_in(Bag(path + "run_11.mcap")), ElementsAre(22, 23));
  EXPECT_THAT(read_file(path + "metadata.yaml"), HasSubstr("\n  message_count: 25\n"));
  EXPECT_EQ(numbers_in(Bag(path + "metadata.yaml")), up_to(25));
  fs::remove(path + "metadata.yaml");
  EXPECT_EQ(Bag(path).files().back().path, path + "run_12.mcap");
  EXPECT_EQ(numbers_in(Bag(path)), up_to(25));

  make_bag(path, counting("/n", 1, 1s));
  EXPECT_EQ(std::distance(fs::directory_iterator(path), {}), 2);
  EXPECT_ERROR(Recorder(folder / "one.mcap", {.split_size = 1}), "name a folder");
}

TEST(Recorder, AnAsynchronousOneDrainsOnCloseAndWritesTheSameBytes) {
  const Scratch folder;
  const std::vector<Entry> entries = counting("/n", 5000, 1ms);
  const std::string bytes = read_file(make_bag(folder / "a.mcap", entries));
  for (const size_t queue_bytes : {0, 1000, 1 << 30}) {
    EXPECT_TRUE(read_file(make_bag(folder / "b.mcap", entries,
                                   {.asynchronous = true, .queue_bytes = queue_bytes})) == bytes);
  }
}

TEST(Recorder, AFullQueueMakesTheWriterWait) {
  const Scratch folder;
  Recorder recorder(
      folder / "a.mcap",
      {.compression = Compression::None, .asynchronous = true, .queue_bytes = 3 << 20});
  const AnyMessage large(text(std::string(1 << 20, 'x')));
  for (int written = 1; written <= 40; ++written) {
    recorder.write("/s", large, epoch);
    ASSERT_GE(static_cast<int>(fs::file_size(folder / "a.mcap") >> 20), written - 3);
  }
}

TEST(Recorder, IsSafeFromSeveralThreads) {
  const Scratch folder;
  for (const bool asynchronous : {false, true}) {
    Recorder recorder(folder / "a.mcap", {.asynchronous = asynchronous, .queue_bytes = 500});
    const auto write = [&](const char* topic) {
      for (int i = 0; i < 2000; ++i) recorder.write(topic, number(i), epoch);
    };
    std::thread other(write, "/a");
    write("/b");
    other.join();
    recorder.close();
    for (const char* topic : {"/a", "/b"})
      EXPECT_EQ(numbers_in(Bag(folder / "a.mcap"), {{{topic}}}), up_to(2000));
    EXPECT_ERROR(write("/a"), "closed");
  }
}

TEST(Recorder, NeverWritesOverWhatIsNotItsOwn) {
  const Scratch folder;
  std::string theirs = read_file(make_bag(folder / "ours.mcap", counting("/n", 1, 0s)));
  theirs.replace(theirs.find("rehearse"), 8, "libmcap1");
  for (const auto& [name, bytes] :
       std::map<std::string, std::string>{{"theirs.mcap", theirs},
                                          {"notes.mcap", "notes"},
                                          {"empty.mcap", ""},
                                          {"plain", "x"},
                                          {"a/a_0.mcap", theirs},
                                          {"b/metadata.yaml", "rosbag2_bagfile_information:"}}) {
    write_file(folder / name, bytes);
    EXPECT_ERROR(Recorder(folder / name.substr(0, name.find('/'))), name,
                 "Rehearse did not write it");
    EXPECT_EQ(read_file(folder / name), bytes);
  }
  fs::create_symlink(folder / "nowhere", folder / "link.mcap");
  EXPECT_ERROR(Recorder(folder / "link.mcap"), "Rehearse did not write it");
  make_bag(folder / "c/kept.mcap", {});
  EXPECT_ERROR(Recorder(folder / "c"), "holds another recording");
  EXPECT_ERROR(Recorder(folder / "ours.mcap", {.replace = false}), "exists there already");
  EXPECT_EQ(Bag(folder / "ours.mcap").count(), 1);
}

/// From now on this process cannot make a file longer than this.
void fill_disk_at(rlim_t bytes) {
  (void)std::signal(SIGXFSZ, SIG_IGN);
  const rlimit limit{bytes, bytes};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

SCENARIO(FullDisk, FailsEitherRecorder) {
  const Scratch folder;
  fill_disk_at(10'000);
  for (const bool asynchronous : {false, true}) {
    EXPECT_ERROR(make_bag(folder / "a.mcap", counting("/n", 1000, 0s),
                          {.compression = Compression::None, .asynchronous = asynchronous}),
                 "a.mcap: cannot write");
    EXPECT_TRUE(Bag(folder / "a.mcap").truncation());
  }
  // These fit, and their index does not.
  EXPECT_ERROR(
      make_bag(folder / "a.mcap", counting("/n", 220, 0s), {.compression = Compression::None}),
      "cannot write");
}

FAILING_SCENARIO(FullDisk, FailsTheScenario, SAYS("the recording failed", "a.mcap: cannot write")) {
  const Scratch folder;
  record(folder / "a.mcap", {.compression = Compression::None});
  fill_disk_at(10'000);
  feed("/n", up_to(1000));
}

TEST(Recorder, KilledLosesNothingThatItHadWritten) {
  const Scratch folder;
  for (const Compression compression : compressions) {
    for (const bool asynchronous : {false, true}) {
      const std::string path =
          folder / (std::to_string(static_cast<int>(compression)) + (asynchronous ? "a" : "s"));
      const auto record_and_die = [&] {
        Recorder recorder(
            path, {.compression = compression, .split_duration = 2s, .asynchronous = asynchronous});
        for (int i = 0; i < 3333; ++i) recorder.write("/n", number(i), epoch + (i * 1ms));
        // It must get there with no further call.
        while (asynchronous && error_of([&] {
                                 if (Bag(path).count() < 3333) throw BagError("");
                               }) != "no error") {
          std::this_thread::yield();
        }
        (void)raise(SIGKILL);
      };
      EXPECT_EXIT(record_and_die(), testing::KilledBySignal(SIGKILL), "");
      EXPECT_EQ(numbers_in(Bag(path)), up_to(3333));
      EXPECT_THAT(Bag(path).truncation().value_or(""), HasSubstr("_1.mcap is truncated"));
    }
  }
}

TEST(Recorder, ReplacesAProtectedRecordingOnlyWithAnother) {
  const Scratch folder;
  const std::string path = make_bag(folder / "a.mcap", counting("/n", 2, 1s), {.protect = true});
  EXPECT_ERROR(make_bag(path, {}), "a robot's recording");
  EXPECT_EQ(Bag(path).count(), 2);
  EXPECT_EQ(Bag(make_bag(path, {}, {.protect = true})).count(), 0);
}

TEST(Recorder, KeepsTwoSchemasOfOneTopicApart) {
  const Scratch folder;
  const std::vector<uint8_t> bytes{0, 1, 0, 0, 1, 2};
  {
    Recorder recorder(folder / "a.mcap");
    for (const char* schema : {"int8 x\nint8 y", "int8 y\nint8 x"}) {
      const BagTopic topic{"/p", "p/msg/P", "cdr", "ros2msg", schema};
      recorder.write({.topic = &topic, .time = epoch, .bytes = bytes});
    }
  }
  const std::vector<Json> lines = cat(folder / "a.mcap");
  EXPECT_EQ(lines.at(0)["data"]["x"], 1);
  EXPECT_EQ(lines.at(1)["data"]["x"], 2);
}

TEST(Recorder, KeepsTheSendTimeOfAMessageThatItCopies) {
  const Scratch folder;
  const BagTopic topic{"/n", "std_msgs/msg/Int32"};
  const std::vector<uint8_t> bytes{0, 1, 0, 0, 1, 0, 0, 0};
  for (const bool asynchronous : {false, true}) {
    Recorder recorder(folder / "a.mcap", {.asynchronous = asynchronous});
    recorder.write({.topic = &topic, .time = epoch, .publish_time = epoch - 1s, .bytes = bytes});
    recorder.write({.topic = &topic, .time = epoch + 1s, .bytes = bytes});
    recorder.close();
    const Bag bag(folder / "a.mcap");
    std::vector<Duration> times;
    for (const BagMessage& message : bag.messages()) times.push_back(message.publish_time);
    EXPECT_THAT(times, ElementsAre(epoch - 1s, epoch + 1s));
  }
}

}  // namespace
}  // namespace rehearse::test
