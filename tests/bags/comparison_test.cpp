// Differences that a comparison must not pass over.

#include <cmath>

#include <rehearse/bag/compare.hpp>
#include <test_msgs/msg/basic_types.hpp>
#include <test_msgs/msg/unbounded_sequences.hpp>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

class Differences : public testing::Test {
 protected:
  std::string between(const std::vector<Entry>& expected, const std::vector<Entry>& actual,
                      const Tolerances& tolerances = {}) {
    return between(make_bag(path("a"), expected), make_bag(path("b"), actual), tolerances);
  }

  static std::string between(const std::string& expected, const std::string& actual,
                             const Tolerances& tolerances = {}) {
    const std::map<std::string, std::string> topics{{"/m", "/m"}, {"/n", "/n"}};
    return compare({Bag(expected), "A", topics}, {Bag(actual), "B", topics}, tolerances).report;
  }

  std::string path(const std::string& name) { return folder_ / (name + ".mcap"); }

 private:
  Scratch folder_;
};

TEST_F(Differences, OfABool) {
  using test_msgs::msg::BasicTypes;
  SAYS("bool_value")(
      between({{0s, "/n", BasicTypes()}}, {{0s, "/n", BasicTypes().set__bool_value(true)}}));
}

TEST_F(Differences, OfANumberFromNan) {
  using test_msgs::msg::BasicTypes;
  SAYS("float64_value")(between({{0s, "/n", BasicTypes()}},
                                {{0s, "/n", BasicTypes().set__float64_value(NAN)}},
                                {.tolerance = 1}));
}

TEST_F(Differences, OfALength) {
  using Lists = test_msgs::msg::UnboundedSequences;
  SAYS("length 1", "length 2")(between({{0s, "/n", Lists().set__int32_values({1})}},
                                       {{0s, "/n", Lists().set__int32_values({1, 2})}}));
}

TEST_F(Differences, OfIntegersWithinTheToleranceForFloats) {
  SAYS("\"data\" differs")(
      between({{0s, "/n", number(1)}}, {{0s, "/n", number(2)}}, {.tolerance = 5}));
}

TEST_F(Differences, OnAnotherTopicThanTheOneThatIsIgnored) {
  SAYS("First divergence: \"/n\"")(between({{0s, "/m", number(1)}, {0s, "/n", number(1)}},
                                           {{0s, "/m", number(2)}, {0s, "/n", number(2)}},
                                           {.ignore = {"/m:data"}}));
}

TEST_F(Differences, OfAMessageThatIsEarly) {
  SAYS("1 s earlier in B")(between({{2s, "/n", number(1)}}, {{1s, "/n", number(1)}}));
}

TEST_F(Differences, OfDefinitionsWhoseBytesAgree) {
  const auto bag_of = [this](const std::string& field) {
    return make_raw_bag(path(field), {"/n", "robot/msg/Pose", "cdr", "ros2msg", "int32 " + field},
                        {0, 1, 0, 0, 5, 0, 0, 0});
  };
  SAYS("metres", "feet")(between(bag_of("metres"), bag_of("feet")));
}

}  // namespace
}  // namespace rehearse::test
