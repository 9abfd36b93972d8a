#include "support/bags.hpp"

namespace rehearse::test {
namespace {

TEST(Harness, InjectsByTopicNameWithNoSubscribers) {
  Harness<Doubler> doubler({.create_subscribers = false});
  EXPECT_EQ(doubler->create_publisher<Int32>("in").subscription_count(), 0);
  const TopicMap outputs = doubler.inject("/in", number(21));
  EXPECT_EQ(outputs.get<Int32>("/out").data, 42);
  EXPECT_ERROR(doubler.publish("in", number(1)), "without subscribers");
}

TEST(Harness, RunsWhatWasPublishedOnlyOnUpdate) {
  Harness<Blank> unit;
  std::vector<int> heard;
  const Subscription in = unit->create_subscription<Int32>(
      "in", [&](const Int32& message) { heard.push_back(message.data); }, {.depth = 2});
  for (int i = 0; i < 3; ++i) unit.publish("in", number(i));
  EXPECT_THAT(heard, ElementsAre());
  unit.update();
  EXPECT_THAT(heard, ElementsAre(1, 2));
  EXPECT_EQ(in.dropped(), 1);
}

TEST(Harness, GetNeedsExactlyOneMessage) {
  Harness<Doubler> doubler;
  EXPECT_ERROR((void)doubler.update().get<Int32>("out"), "not one");
  for (int i = 0; i < 2; ++i) doubler.publish("in", number(i));
  EXPECT_ERROR((void)doubler.update().get<Int32>("out"), "published 2 messages");
}

TEST(Harness, GivesTheOutputsToARecorderEitherWay) {
  const Scratch folder;
  Recorder recorder(folder / "out.mcap");
  Harness<Doubler> doubler({.recorder = &recorder, .ns = "/robot", .remap = {{"out", "twice"}}});
  doubler.inject("in", number(1));
  doubler.update(2s);
  doubler.publish("/robot/in", number(2));
  EXPECT_EQ(doubler.update().get<Int32>("twice").data, 4);
  recorder.close();

  const Bag bag(folder / "out.mcap");
  EXPECT_THAT(topic_names(bag), ElementsAre("/robot/twice"));
  EXPECT_THAT(numbers_in(bag), ElementsAre(2, 4));
  EXPECT_EQ(bag.end() - bag.start(), 2s);
}

TEST(Harness, CanBeChainedAndFedFromABag) {
  const Scratch folder;
  const BagTopic topic{"/in", "std_msgs/msg/Int32", "cdr", "ros2msg", "int32 data"};
  Harness<Doubler> first;
  Harness<Doubler> second;
  std::vector<int> results;
  for (const BagMessage& message :
       Bag(make_raw_bag(folder / "a.mcap", topic, {0, 1, 0, 0, 5, 0, 0, 0})).messages()) {
    const TopicMap middle = first.inject(message.topic->name, message.decode());
    results.push_back(second.inject("in", middle.get<Int32>("out")).get<Int32>("out").data);
  }
  EXPECT_THAT(results, ElementsAre(20));
}

SCENARIO(HarnessInAScenario, LeavesItsWorldAlone) {
  launch<Metronome>();
  EXPECT_EQ(Harness<Metronome>().update(1s).all<Int32>("tick").size(), 10);
  expect<Int32>("/tick");
}

TEST(Harness, NamesEveryMistake) {
  Harness<Doubler> doubler;
  EXPECT_ERROR(doubler.inject("inn", number(1)), "has no input \"/inn\"", "Did you mean \"/in\"");
  EXPECT_ERROR(doubler.publish("in", text("")), "as std_msgs/msg/Int32, not std_msgs/msg/String");
  const TopicMap none = doubler.update();
  EXPECT_FALSE(none.contains("out"));
  EXPECT_ERROR((void)none.contains("outt"), "does not publish \"/outt\"", "Did you mean \"/out\"");
  EXPECT_ERROR((void)none.get<Int32>("out"), "published 0 messages");
}

TEST(Harness, ThrowsWhatACallbackThrewFromThenOn) {
  Harness<Blank> unit;
  unit->create_subscription<Int32>("in",
                                   [](const Int32& /*in*/) { throw std::runtime_error("oops"); });
  EXPECT_ERROR(unit.inject("in", number(1)), "node /blank", "/in", "oops");
  EXPECT_THROW(unit.update(), UnitFailure);
}

TEST(Harness, EndsALoopThatTakesNoTime) {
  Harness<Doubler> doubler({.remap = {{"out", "in"}}});
  EXPECT_THROW(doubler.inject("in", number(0)), UnitFailure);
}

}  // namespace
}  // namespace rehearse::test
