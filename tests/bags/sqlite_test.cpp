// Bags as Humble writes them: SQLite, with no schemas, and compressed by file or by message.

#include <zstd.h>

#include <rehearse/message/cdr.hpp>
#include <sqlite3.h>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

namespace fs = std::filesystem;

std::string zstd(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
  return frame;
}

std::string cdr_of(const AnyMessage& message) {
  const std::vector<uint8_t> bytes = serialize(message);
  return {bytes.begin(), bytes.end()};
}

class HumbleBag {
 public:
  HumbleBag(const std::string& path, const std::string& type, const std::string& pragmas = "") {
    sqlite3_open(path.c_str(), &database_);
    run("PRAGMA synchronous = OFF;" + pragmas +
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format "
        "TEXT);"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data "
        "BLOB);"
        "INSERT INTO topics VALUES (1, '/in', '" +
        type + "', 'cdr');");
  }
  HumbleBag(const HumbleBag&) = delete;
  HumbleBag& operator=(const HumbleBag&) = delete;
  ~HumbleBag() { sqlite3_close(database_); }

  void add(Duration time, const std::string& bytes) {
    run("INSERT INTO messages VALUES (NULL, 1, " + std::to_string((epoch + time).count()) + ", x'" +
        hex_of(bytes) + "')");
  }

  void run(const std::string& sql) {
    ASSERT_EQ(sqlite3_exec(database_, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  }

 private:
  sqlite3* database_ = nullptr;
};

std::string make_humble_bag(const std::string& path, int count, bool compresses_messages = false) {
  HumbleBag bag(path, "std_msgs/msg/Int32");
  for (int i = count; i-- > 0;) {
    const std::string bytes = cdr_of(AnyMessage(number(i)));
    bag.add(i * 1ms, compresses_messages ? zstd(bytes) : bytes);
  }
  return path;
}

std::vector<std::string> names_in(const Scratch& folder) {
  std::vector<std::string> names;
  for (const fs::path& path : fs::directory_iterator(folder.path()))
    names.push_back(path.filename());
  std::ranges::sort(names);
  return names;
}

SCENARIO(HumbleBag, ReplaysWithTheCompiledTypes) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_humble_bag(folder / "what? 100% #1.db3", 3));
  EXPECT_THAT(values(messages<Int32>("/out")), ElementsAre(0, 2, 4));
  EXPECT_THAT(names_in(folder), ElementsAre("what? 100% #1.db3"));
}

TEST(Sqlite, ReadsEitherKindOfCompression) {
  const Scratch folder;
  EXPECT_EQ(numbers_in(Bag(make_humble_bag(folder / "m.db3", 50, true))), up_to(50));
  write_file(folder / "f/f_0.db3.zstd", zstd(read_file(make_humble_bag(folder / "f.db3", 50))));
  EXPECT_EQ(numbers_in(Bag(folder / "f")), up_to(50));
  EXPECT_EQ(Bag(folder / "f").truncation(), std::nullopt);
  write_file(folder / "g.mcap.zstd",
             zstd(read_file(make_bag(folder / "g.mcap", counting("/n", 50, 1s)))));
  EXPECT_EQ(numbers_in(Bag(folder / "g.mcap.zstd")), up_to(50));
}

TEST(Sqlite, FindsATypeInAFolderOrAnInstallAndOtherwiseNamesIt) {
  const Scratch folder;
  const std::string path = folder / "a.db3";
  HumbleBag(path, "exotic/msg/Wheel").add(0s, std::string("\0\1\0\0\7\0\0\0\x09", 9));
  const Ran lost = program({"cat", path});
  EXPECT_EQ(lost.code, 2);
  EXPECT_THAT(lost.err, HasSubstr("no definition of exotic/msg/Wheel"));

  write_file(folder / "ws/share/exotic/msg/Wheel.msg",
             "\xEF\xBB\xBF# A wheel\r\nstd_msgs/Int32\tspeed\r\nHub hub");
  EXPECT_THAT(program({"cat", path, "--types", folder / "ws"}).err,
              HasSubstr("no definition of exotic/msg/Hub, which exotic/msg/Wheel holds"));
  write_file(folder / "ws/share/exotic/msg/Hub.idl",
             "module exotic { module msg { struct Hub { octet size; }; }; };");
  write_file(folder / "ws/share/other/msg/Hub.msg", "string wrong");
  const Json wheel{{"speed", {{"data", 7}}}, {"hub", {{"size", 9}}}};
  for (const char* types : {"ws", "ws/share/exotic", "ws/share/exotic/msg"}) {
    EXPECT_EQ(json_lines(program({"cat", "--types", folder / types, path})).at(0)["data"], wheel)
        << types;
  }
  fs::copy(folder / "ws/share/exotic/msg", folder / "loose");
  EXPECT_EQ(json_lines(program({"cat", path, "--types", folder / "loose"})).at(0)["data"], wheel);
  EXPECT_EQ(json_lines(run_command({"env", "AMENT_PREFIX_PATH=/none:" + folder / "ws",
                                    REHEARSE_PROGRAM, "cat", path}))
                .at(0)["data"],
            wheel);
}

TEST(Sqlite, ReadsTheLogThatACrashLeftAndDoesNotTouchIt) {
  const Scratch live;
  const Scratch folder;
  HumbleBag writer(live / "a.db3", "std_msgs/msg/Int32", "PRAGMA journal_mode = WAL;");
  for (int i = 0; i < 20; ++i) writer.add(i * 1ms, cdr_of(AnyMessage(number(i))));
  for (const char* name : {"a.db3", "a.db3-wal"}) fs::copy(live / name, folder / name);
  const Bag bag(folder.path());
  EXPECT_EQ(numbers_in(bag), up_to(20));
  EXPECT_TRUE(bag.truncation());
  EXPECT_THAT(names_in(folder), ElementsAre("a.db3", "a.db3-wal"));
  EXPECT_TRUE(read_file(folder / "a.db3") == read_file(live / "a.db3"));
}

TEST(Sqlite, ATruncatedFileYieldsItsCompleteMessages) {
  const Scratch folder;
  const std::string path = folder / "a.db3";
  {
    HumbleBag writer(path, "std_msgs/msg/String");
    for (int i = 0; i < 100; ++i)
      writer.add(i * 1ms, cdr_of(AnyMessage(text(std::string(10'000, 'x')))));
  }
  const size_t whole = fs::file_size(path);
  for (size_t size = whole - 1; size > 20'000; size -= 18'431) {
    fs::resize_file(path, size);
    const Bag bag(path);
    ASSERT_TRUE(bag.truncation());
    ASSERT_GE(bag.count() + 3, size * 100 / whole) << size;
    for (const BagMessage& message : bag.messages())
      ASSERT_TRUE(message.as<String>().data == std::string(10'000, 'x'));
  }
}

TEST(Sqlite, AWriterThatDiedInATransactionLeavesATruncatedFile) {
  const Scratch folder;
  HumbleBag writer(folder / "a.db3", "std_msgs/msg/String",
                   "PRAGMA journal_mode = MEMORY; PRAGMA cache_size = 10;");
  for (int i = 0; i < 400; ++i) {
    if (i == 100) writer.run("BEGIN");
    writer.add(i * 1ms, cdr_of(AnyMessage(text(std::string(1000, 'x')))));
  }
  const Bag bag(write_file(folder / "left.db3", read_file(folder / "a.db3")));
  EXPECT_TRUE(bag.truncation());
  EXPECT_GE(bag.count(), 100);
  for (const BagMessage& message : bag.messages())
    ASSERT_EQ(message.as<String>().data.size(), 1000);
}

}  // namespace
TEST(Sqlite, FindsTheSchemaOfAServicesEventsUnderTheService) {
  const Scratch folder;
  HumbleBag(folder / "a.db3", "p/srv/Add_Event")
      .run(
          "CREATE TABLE message_definitions(topic_type, encoding, encoded_message_definition);"
          "INSERT INTO message_definitions VALUES ('p/srv/Add', 'ros2msg', 'int64 a\n---\n');");
  const Bag bag(folder / "a.db3");
  EXPECT_NE(bag.definition(bag.topics().at(0)).find("request")->message->find("a"), nullptr);
}

}  // namespace rehearse::test
