#include <cmath>
#include <limits>

#include <geometry_msgs/msg/pose.hpp>
#include <gmock/gmock.h>
#include <rehearse/events/matchers.hpp>
#include <rehearse/kernel/error.hpp>
#include <rehearse/message/print.hpp>
#include <test_msgs/msg/arrays.hpp>
#include <test_msgs/msg/basic_types.hpp>
#include <test_msgs/msg/unbounded_sequences.hpp>
#include <test_msgs/msg/w_strings.hpp>

namespace rehearse {
namespace {

using test_msgs::msg::Arrays;
using test_msgs::msg::BasicTypes;
using Lists = test_msgs::msg::UnboundedSequences;
using testing::HasSubstr;

template <class T>
bool holds(const T& message, const std::string& path, const Condition& condition) {
  const Condition whole = matches({{path, condition}});
  whole->check(Shape(type_of<T>()), "");
  const AnyMessage payload(message);
  std::vector<Finding> findings;
  whole->explain(FieldValue(payload), "", findings);
  const bool outcome = whole->test(FieldValue(payload));
  const bool is_faultless = std::ranges::all_of(
      findings, [](const Finding& finding) { return finding.complaint.empty(); });
  EXPECT_EQ(is_faultless, outcome) << "the explanation disagrees, for " << whole->describe("");
  return outcome;
}

bool on_double(double value, const Condition& condition) {
  return holds(BasicTypes().set__float64_value(value), "float64_value", condition);
}

bool on_list(const std::vector<int32_t>& values, const Condition& condition) {
  return holds(Lists().set__int32_values(values), "int32_values", condition);
}

bool on_text(const std::string& value, const Condition& condition) {
  return holds(Lists().set__string_values({value}), "string_values[0]", condition);
}

/// Which of 1, 2 and 3 meet the condition.
std::string verdicts(const Condition& condition) {
  std::string met;
  for (const int value : {1, 2, 3}) met += on_double(value, condition) ? std::to_string(value) : "";
  return met;
}

TEST(Matchers, CompareNumbers) {
  EXPECT_EQ(verdicts(2), "2");
  EXPECT_EQ(verdicts(gt(2)), "3");
  EXPECT_EQ(verdicts(gte(2)), "23");
  EXPECT_EQ(verdicts(lt(2)), "1");
  EXPECT_EQ(verdicts(lte(2)), "12");
  EXPECT_EQ(verdicts(between(1, 2)), "12");
  EXPECT_EQ(verdicts(between(2, 3)), "23");
  EXPECT_EQ(verdicts(approx(2.5, 0.5)), "23");
  EXPECT_EQ(verdicts(approx(2.0000001)), "2");
  EXPECT_EQ(verdicts(approx(2.001)), "");
}

TEST(Matchers, Combine) {
  EXPECT_EQ(verdicts(one_of(1, gt(2))), "13");
  EXPECT_EQ(verdicts(none_of({1, 3})), "2");
  EXPECT_EQ(verdicts(all_of(gt(1), lt(3))), "2");
  EXPECT_EQ(verdicts(negate(2)), "13");
  EXPECT_EQ(verdicts(any()), "123");
  EXPECT_EQ(verdicts(satisfies([](double value) { return value != 2; }, "odd")), "13");
}

TEST(Matchers, CompareByValueAcrossTypes) {
  constexpr uint64_t largest = std::numeric_limits<uint64_t>::max();
  EXPECT_TRUE(holds(BasicTypes(), "uint64_value", gt(-1)));
  EXPECT_FALSE(holds(BasicTypes().set__uint64_value(largest), "uint64_value", -1));
  EXPECT_FALSE(holds(BasicTypes().set__uint64_value(largest), "uint64_value", largest - 1));
  EXPECT_FALSE(holds(BasicTypes().set__uint8_value(1), "uint8_value", 257));
  EXPECT_FALSE(holds(BasicTypes().set__int32_value(1), "int32_value", 1.5));
}

TEST(Matchers, TakeADecimalAsAFloat32FieldWouldStoreIt) {
  const auto tenth = BasicTypes().set__float32_value(0.1F);
  EXPECT_TRUE(holds(tenth, "float32_value", 0.1));
  EXPECT_TRUE(holds(tenth, "float32_value", lte(0.1)));
  EXPECT_FALSE(holds(tenth, "float32_value", gt(0.1)));
}

TEST(Matchers, NanSatisfiesNoComparison) {
  const double nan = std::nan("");
  for (const Condition& condition : {Condition(0), Condition(nan), gt(0), gte(0), lt(0), lte(0),
                                     between(-1, 1), approx(0, 1e300), one_of(0), none_of(0)}) {
    EXPECT_FALSE(on_double(nan, condition)) << condition->phrase();
  }
  EXPECT_TRUE(on_double(std::numeric_limits<double>::infinity(), gt(1e300)));
}

TEST(Matchers, TestBooleans) {
  for (const bool value : {false, true}) {
    EXPECT_EQ(holds(BasicTypes().set__bool_value(value), "bool_value", is_true()), value);
    EXPECT_EQ(holds(Lists().set__bool_values({!value, value}), "bool_values[1]", is_false()),
              !value);
  }
}

TEST(Matchers, TestStrings) {
  EXPECT_TRUE(on_text("abc", "abc"));
  EXPECT_FALSE(on_text("abc", "ab"));
  EXPECT_TRUE(on_text("abc", contains("bc")));
  EXPECT_FALSE(on_text("abc", contains("cb")));
  EXPECT_TRUE(on_text("", empty()));
  EXPECT_FALSE(on_text("a", empty()));
  EXPECT_TRUE(on_text("a", one_of("a", "b")));
  EXPECT_FALSE(on_text("a", [](const std::string& value) { return value.size() == 2; }));
  EXPECT_TRUE(holds(test_msgs::msg::WStrings(), "wstring_value_default3", "ハローワールド"));
}

TEST(Matchers, TestLists) {
  EXPECT_TRUE(on_list({1, 2}, std::vector{1, 2}));
  EXPECT_FALSE(on_list({1, 2}, std::vector{1, 3}));
  EXPECT_FALSE(on_list({1, 2}, std::vector{1}));
  EXPECT_TRUE(on_list({1, 2}, contains(2)));
  EXPECT_FALSE(on_list({1, 2}, contains(3)));
  EXPECT_TRUE(on_list({1, 2}, any(gt(1))));
  EXPECT_FALSE(on_list({1, 2}, all(gt(1))));
  EXPECT_TRUE(on_list({2, 3}, all(gt(1))));
  EXPECT_FALSE(on_list({}, all(gt(1))));
  EXPECT_TRUE(on_list({1}, not_empty()));
  EXPECT_FALSE(on_list({}, not_empty()));
  EXPECT_TRUE(on_list({1, 2}, [](const std::vector<int>& list) { return list.back() == 2; }));
  EXPECT_FALSE(holds(Lists().set__string_values({"abc"}), "string_values", contains("b")));
  EXPECT_FALSE(holds(Lists(), "int32_values[0]", any()));
}

TEST(Matchers, ReachIntoNestedMessages) {
  Arrays arrays;
  arrays.basic_types_values[2].int16_value = 7;
  EXPECT_TRUE(holds(arrays, "basic_types_values[2].int16_value", 7));
  EXPECT_FALSE(holds(arrays, "basic_types_values[1]", BasicTypes().set__int16_value(7)));
  EXPECT_TRUE(holds(arrays, "basic_types_values", any(matches({{"int16_value", 7}}))));
}

TEST(Matchers, RefuseWhatMakesNoSense) {
  const auto refusal = [](const std::string& path, const Condition& condition) -> std::string {
    try {
      holds(Arrays(), path, condition);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "accepted";
  };
  for (const char* path : {"", ".a", "a.", "a[", "a[-1]", "a[1]b", "a[1][2]", "a[]"}) {
    EXPECT_THAT(refusal(path, any()), HasSubstr("is not a path")) << path;
  }
  EXPECT_THAT(refusal("int8_values[3]", any()), HasSubstr("past the end of a list of at most 3"));
  EXPECT_THAT(refusal("alignment_check[0]", any()), HasSubstr("no list"));
  EXPECT_THAT(refusal("basic_types_values.x", any()), HasSubstr("has no fields"));
  EXPECT_THAT(refusal("int8_values", gt(0)), HasSubstr("needs a number"));
  EXPECT_THAT(refusal("int8_values", contains("a")), HasSubstr("needs a string"));
  EXPECT_THAT(refusal("alignment_check", is_true()), HasSubstr("needs a bool"));
  EXPECT_THAT(refusal("alignment_check", empty()), HasSubstr("needs a string or a list"));
  EXPECT_THAT(refusal("alignment_check", between(2, 1)), HasSubstr("no number is between 2 and 1"));
  EXPECT_THAT(refusal("alignment_check", approx(0, -1)), HasSubstr("no number is"));
  EXPECT_THAT(refusal("alignment_check", one_of({})), HasSubstr("at least one"));
  EXPECT_THAT(refusal("alignment_check", [](uint8_t) { return true; }), HasSubstr("from 0 to 255"));
  EXPECT_THAT(refusal("float64_values[0]", [](int) { return true; }), HasSubstr("is a float64"));
  EXPECT_THAT(refusal("basic_types_values[0]", geometry_msgs::msg::Pose()),
              HasSubstr("needs a geometry_msgs"));
}

TEST(Printing, EscapesAndAbbreviatesText) {
  EXPECT_EQ(quote("a\"\n\x1b"), R"("a\"\n\x1b")");
  EXPECT_EQ(quote(std::string(199, 'x') + "é!"),
            '"' + std::string(199, 'x') + "\"... 202 bytes in all");
}

TEST(Matchers, AWholeMessageMustAgreeInEveryKindOfField) {
  const auto base = [] {
    return Lists().set__bool_values({false}).set__string_values({"a"}).set__int32_values({1, 2});
  };
  const Condition whole = base();
  EXPECT_TRUE(whole->test(FieldValue(AnyMessage(base()))));
  for (const Lists& other : {base().set__bool_values({true}), base().set__string_values({"b"}),
                             base().set__int32_values({1, 3}), base().set__int32_values({1}),
                             base().set__int32_values({1, 2, 3})}) {
    EXPECT_FALSE(whole->test(FieldValue(AnyMessage(other))))
        << to_text(FieldValue(AnyMessage(other)));
  }
}

TEST(Matchers, MatchesNeedsAField) {
  EXPECT_THROW(matches({})->check(Shape(type_of<Lists>()), ""), UsageError);
}

}  // namespace
}  // namespace rehearse
