#include <rehearse/message/cdr.hpp>
#include <rehearse/message/convert.hpp>
#include <rehearse/schema/library.hpp>
#include <test_msgs_types.hpp>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

namespace fs = std::filesystem;

const std::string rule = "\n" + std::string(80, '=') + "\n";

template <class... T>
std::vector<const MessageType*> types_in(testing::Types<T...> /*list*/) {
  return {&type_of<T>()...};
}

/// The schema is equal in every detail, bounds included, and reads the same bytes.
void expect_same(const MessageType& parsed, const MessageType& compiled) {
  EXPECT_EQ(write_schema(parsed), write_schema(compiled));
  const AnyMessage defaults(compiled, compiled.create());
  const AnyMessage read = deserialize(parsed, serialize(defaults));
  EXPECT_EQ(to_text(FieldValue(read)), to_text(FieldValue(defaults)));
  EXPECT_EQ(serialize(read), serialize(defaults));
}

TEST(Schema, OfEveryTestInterfaceIsReadBack) {
  for (const MessageType* type : types_in(TestMsgsTypes())) {
    expect_same(parse_schema(type->name(), "ros2msg", write_schema(*type)), *type);
  }
}

TEST(Schema, FromTheSourceFilesAgreesWithRosidl) {
  const Scratch folder;
  fs::copy(TEST_INTERFACE_FILES, folder / "test_msgs", fs::copy_options::recursive);
  const TypeLibrary library({folder.path()});
  for (const MessageType* type : types_in(TestMsgsTypes())) {
    EXPECT_FALSE(library.get(type->name()).is_compiled());
    expect_same(library.get(type->name()), *type);
  }
}

TEST(Schema, FromTheIdlThatRosidlWroteAgreesWithIt) {
  std::string joined;
  for (const fs::path& path : fs::recursive_directory_iterator(TEST_MSGS_BUILD)) {
    if (path.extension() == ".idl")
      joined += rule + "IDL: test_msgs/x/" + path.stem().string() + "\n" + read_file(path);
  }
  for (const MessageType* type : types_in(TestMsgsTypes())) {
    expect_same(parse_schema(type->name(), "ros2idl", joined), *type);
  }
}

TEST(Schema, IdlAsPeopleWriteIt) {
  const MessageType& type = parse_schema("p/msg/A", "ros2idl", R"(
      #include "p/msg/B.idl"
      module p { module msg {
        struct B { unsigned long long n; };  /* a comment; } */
        @verbatim (language="comment", text="a ) and a \" and a ;" "more")
        struct A {
          @key long x, y[2];  // two
          sequence<string<4>, 3> names;
          ::p::msg::B far; B near;
        };
      }; };)");
  EXPECT_EQ(write_schema(type), "int32 x\nint32[2] y\nstring<=4[<=3] names\np/B far\np/B near" +
                                    rule + "MSG: p/B\nuint64 n\n");
}

TEST(Schema, OfAServiceMayBeginWithARule) {
  const MessageType& type = parse_schema("p/srv/Add_Event", "ros2msg",
                                         rule.substr(1) + "SRV: p/srv/Add\nTerm a\n---\nint64 sum" +
                                             rule + "MSG: p/msg/Term\nint64 value\n");
  EXPECT_EQ(Shape(*type.find("request")->message->find("a")).name(), "p/msg/Term");
}

TEST(Schema, OfAServiceThatRosbag2CallsUnknownIsRead) {
  const Scratch folder;
  const BagTopic events{"/add/_service_event", "p/srv/Add_Event", "cdr", "unknown",
                        rule.substr(1) + "SRV: p/srv/Add\nint64 a\n---\nint64 sum\n"};
  const Bag bag(make_raw_bag(folder / "a.mcap", events, {0, 1, 0, 0}));
  EXPECT_NE(bag.definition(bag.topics().at(0)).find("request")->message->find("a"), nullptr);
}

TEST(Schema, IsWrittenWithTheNamesOfAMsgFile) {
  const MessageType& type = type_of<Navigate::Impl::FeedbackMessage>();
  const std::string schema = write_schema(type);
  EXPECT_THAT(schema, testing::HasSubstr("\ncleaner_msgs/Navigate_Feedback feedback\n"));
  EXPECT_EQ(parse_schema(type.name(), "ros2msg", schema).find("feedback")->message->name(),
            "cleaner_msgs/action/Navigate_Feedback");
}

TEST(Schema, ThatIsInvalidSaysWhy) {
  const auto parse = [](const std::string& text, const char* encoding = "ros2msg") {
    parse_schema("p/msg/A", encoding, text);
  };
  EXPECT_ERROR(parse("B b" + rule + "MSG: p/B\nA[] a"),
               "recursive: p/msg/A holds p/msg/B holds p/msg/A");
  EXPECT_ERROR(parse("q/B b"), "no definition of q/msg/B");
  EXPECT_ERROR(parse("int32"), "line \"int32\"");
  EXPECT_ERROR(parse("int32 a\nint8 a"), "two fields named a");
  EXPECT_ERROR(parse("int32[-1] a"), "not a possible length");
  EXPECT_ERROR(parse("string[4000000000] a"), "256 MiB");
  EXPECT_ERROR(parse("module p { module msg { union A", "ros2idl"), "\"union\"");
  EXPECT_ERROR(parse("module p {", "ros2idl"), "its end");
  EXPECT_ERROR(parse("", "ros1msg"), "\"ros1msg\"");
}

/// Each type holds the next one twice.
std::string doubling(int depth, const std::string& brackets, const std::string& leaf) {
  std::string text;
  for (int i = 1; i < depth; ++i) {
    const std::string type = "T" + std::to_string(i);
    text.append(type)
        .append(brackets)
        .append(" a\n")
        .append(type)
        .append(brackets)
        .append(" b")
        .append(rule)
        .append("MSG: p/")
        .append(type)
        .append("\n");
  }
  return text + leaf;
}

TEST(Schema, ThatDoublesAtEachLevelTakesNoTime) {
  const MessageType& first = parse_schema("p/msg/A", "ros2msg", doubling(64, "[]", "string x"));
  const MessageType& second = parse_schema("p/msg/A", "ros2msg", doubling(64, "[]", "string<=9 x"));
  EXPECT_EQ(find_type_difference({first, "a"}, {second, "b"}), std::nullopt);
  EXPECT_ERROR(parse_schema("p/msg/A", "ros2msg", doubling(65, "[]", "")),
               "more than 64 types deep");
  EXPECT_ERROR(parse_schema("p/msg/A", "ros2msg", doubling(60, "", "")), "256 MiB");
}

TEST(Schema, ADifferenceNamesItsField) {
  const auto difference = [](const std::string& inner) {
    const auto with = [](const std::string& text) -> const MessageType& {
      return parse_schema("p/msg/A", "ros2msg", "B b" + rule + "MSG: p/B\n" + text);
    };
    return find_type_difference({with("int32 x\nint32[2] y"), "old"}, {with(inner), "new"})
        .value_or("");
  };
  EXPECT_EQ(difference("int32 x 5\nint32 K=1\nint32[2] y"), "");
  EXPECT_EQ(difference("int32 x"), R"(field "b.y" is in old, but not in new)");
  EXPECT_EQ(difference("int32 w\nint32 x\nint32[2] y"), R"(field "b.w" is in new, but not in old)");
  EXPECT_EQ(difference("int32[2] y\nint32 x"), R"(old has field "b.x" where new has "b.y")");
  EXPECT_EQ(difference("int32 x\nint32[3] y"),
            R"(field "b.y" has type int32[2] in old, and int32[3] in new)");
}

}  // namespace
}  // namespace rehearse::test
