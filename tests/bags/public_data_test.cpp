// The MCAP conformance suite and rosbag2's test bags, which are not part of this repository.

#include <rcl_interfaces/msg/log.hpp>
#include <test_msgs/msg/arrays.hpp>
#include <test_msgs/msg/basic_types.hpp>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

const std::string public_bags = PUBLIC_DATA "/bags/";

std::string bytes_in(const Json& list) {
  std::string bytes;
  for (const Json& byte : list) bytes += static_cast<char>(std::stoi(byte.get<std::string>()));
  return bytes;
}

/// What a case's JSON says of the topics, messages, metadata and attachments.
Json stated_contents(const Json& records) {
  Json contents{{"topics", Json::object()},
                {"messages", Json::array()},
                {"metadata", Json::object()},
                {"attachments", Json::array()}};
  std::map<Json, Json> schemas{{"0", {"", "", ""}}};
  std::map<Json, std::string> topics;
  for (const Json& record : records) {
    std::map<std::string, Json> field;
    for (const Json& pair : record["fields"]) field[pair[0]] = pair[1];
    if (record["type"] == "Schema") {
      schemas[field["id"]] = {field["name"], field["encoding"], bytes_in(field["data"])};
    } else if (record["type"] == "Channel") {
      topics[field["id"]] = field["topic"];
      contents["topics"][topics[field["id"]]] = {field["message_encoding"],
                                                 schemas.at(field["schema_id"])};
    } else if (record["type"] == "Message") {
      contents["messages"].push_back({topics.at(field["channel_id"]), field["log_time"],
                                      field["publish_time"], field["sequence"],
                                      bytes_in(field["data"])});
    } else if (record["type"] == "Metadata") {
      contents["metadata"][field["name"].get<std::string>()] = field["metadata"];
    } else if (record["type"] == "Attachment") {
      contents["attachments"].push_back({field["name"], field["media_type"], field["data"].size()});
    }
  }
  auto& messages = contents["messages"].get_ref<Json::array_t&>();
  std::ranges::stable_sort(
      messages, {}, [](const Json& message) { return std::stoll(message[1].get<std::string>()); });
  return contents;
}

Json contents_of(const Bag& bag) {
  Json contents{{"topics", Json::object()},
                {"messages", Json::array()},
                {"metadata", bag.files().front().metadata},
                {"attachments", Json::array()}};
  for (const BagTopic& topic : bag.topics()) {
    contents["topics"][topic.name] = {topic.encoding,
                                      {topic.type, topic.schema_encoding, topic.schema}};
  }
  for (const BagMessage& message : bag.messages()) {
    contents["messages"].push_back({message.topic->name, std::to_string(message.time.count()),
                                    std::to_string(message.publish_time.count()),
                                    std::to_string(message.sequence),
                                    std::string(message.bytes.begin(), message.bytes.end())});
  }
  for (const BagAttachment& each : bag.files().front().attachments) {
    contents["attachments"].push_back({each.name, each.media_type, each.size});
  }
  return contents;
}

TEST(PublicData, EveryConformanceFileReadsAsItsJsonSays) {
  const std::string suite = PUBLIC_DATA "/mcap-conformance";
  SKIP_UNLESS_THERE_IS(suite);
  int cases = 0;
  for (std::filesystem::path path : std::filesystem::recursive_directory_iterator(suite)) {
    if (path.extension() != ".mcap") continue;
    SCOPED_TRACE(path);
    const Bag bag(path);
    const Json stated =
        stated_contents(Json::parse(read_file(path.replace_extension(".json")))["records"]);
    ASSERT_EQ(contents_of(bag), stated);
    ASSERT_EQ(bag.count(), stated["messages"].size());
    ASSERT_EQ(bag.truncation(), std::nullopt);
    ++cases;
  }
  EXPECT_EQ(cases, 416);
}

TEST(PublicData, ADamagedMessageIsCaughtByTheChecksumOfTheData) {
  const std::string path = PUBLIC_DATA "/mcap-conformance/OneMessage/OneMessage.mcap";
  SKIP_UNLESS_THERE_IS(path);
  std::string bytes = read_file(path);
  ++bytes.at(bytes.find("\x01\x02\x03"));
  EXPECT_ERROR(Bag(write_file(Scratch() / "bad.mcap", bytes)), "bad.mcap", "checksum");
}

TEST(PublicData, EveryBagDecodesWithTheCountsThatItsSourceGives) {
  SKIP_UNLESS_THERE_IS(public_bags);
  using Counts = std::map<std::string, int>;
  const Counts talker{{"/topic", 10}, {"/rosout", 10}};
  const Counts cdr{{"/test_topic", 3}, {"/array_topic", 4}};
  const std::map<std::string, Counts> stated{
      {"talker-mcap", talker},
      {"talker-sqlite3", talker},
      {"cdr-test-mcap", cdr},
      {"cdr-test-sqlite3", cdr},
      {"service-events-mcap",
       {{"/test_topic1", 1},
        {"/test_topic2", 1},
        {"/test_service1/_service_event", 4},
        {"/test_service2/_service_event", 4}}},
      {"split-no-metadata-mcap", {{"/chatter", 1324 + 1324 + 529}}},
      {"empty-sqlite3", {}},
      {"cmd_vel_only.mcap", {{"/vehicle/cmd_vel", 51}}}};
  for (const auto& [name, wanted] : stated) {
    Counts counts;
    Duration last{};
    for (const BagMessage& message : Bag(public_bags + name).messages()) {
      EXPECT_EQ(message.decode().type().name(), message.topic->type);
      EXPECT_GE(message.time, std::exchange(last, message.time));
      ++counts[message.topic->name];
    }
    EXPECT_EQ(counts, wanted) << name;
  }
}

TEST(PublicData, SchemasAndCompiledTypesGiveTheSameValues) {
  SKIP_UNLESS_THERE_IS(public_bags);
  for (const char* name : {"cdr-test-mcap", "cdr-test-sqlite3"}) {
    for (const BagMessage& message : Bag(public_bags + name).messages()) {
      const bool is_basic = message.topic->name == "/test_topic";
      const MessageType& type =
          is_basic ? type_of<test_msgs::msg::BasicTypes>() : type_of<test_msgs::msg::Arrays>();
      EXPECT_EQ(to_text(FieldValue(message.decode())),
                to_text(FieldValue(message.decode_as(type))));
      EXPECT_EQ(is_basic ? message.as<test_msgs::msg::BasicTypes>().int32_value : 123, 123);
    }
  }
}

// The SQLite one stores "uint8 level" as the whole schema of its log messages.
TEST(PublicData, BothTalkersSayTheSame) {
  SKIP_UNLESS_THERE_IS(public_bags);
  const std::vector<Json> lines = cat(public_bags + "talker-sqlite3");
  EXPECT_EQ(lines, cat(public_bags + "talker-mcap"));
  EXPECT_EQ(lines.at(0)["data"]["msg"], "Publishing: 'Hello, world! 0'");
  EXPECT_EQ(lines.at(19)["data"]["data"], "Hello, world! 9");
  const Bag bag(public_bags + "talker-sqlite3");
  EXPECT_EQ(
      bag.topics().front().offers,
      (std::vector{Qos{.depth = 10, .durability = Durability::TransientLocal, .lifespan = 10s}}));
  EXPECT_ERROR((void)bag.messages().next()->as<rcl_interfaces::msg::Log>(),
               "field \"stamp\" is in the compiled type");
}

TEST(PublicData, AServiceEventGetsItsWrapper) {
  SKIP_UNLESS_THERE_IS(public_bags);
  const std::vector<Json> lines = cat(public_bags + "service-events-mcap");
  EXPECT_EQ(lines.at(0)["data"]["request"].size(), 1);
  EXPECT_EQ(lines.at(1)["data"]["info"]["event_type"], 3);
  EXPECT_EQ(lines.at(1)["data"]["response"][0]["string_value"], "");
}

SCENARIO(PublicBag, Replays) {
  SKIP_UNLESS_THERE_IS(public_bags);
  replay(public_bags + "talker-sqlite3");
  expect("/topic", data("Hello, world! 9"));
  expect("/rosout", matches({{"name", "minimal_publisher"}}));
  replay(public_bags + "service-events-mcap");
  expect("/test_topic2", matches({{"string_value_default1", "Hello world!"}}));
}

}  // namespace
}  // namespace rehearse::test
