#include <thread>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

SCENARIO(Expect, TakesTheFirstMatchAndMovesTheCursorPastIt) {
  feed("/n", {1, 5, 2, 7});
  EXPECT_EQ(expect<Int32>("/n", data(gt(3))).data, 5);
  EXPECT_EQ(expect<Int32>("/n").data, 2);
  EXPECT_EQ(expect("/n").as<Int32>().data, 7);
}

SCENARIO(Expect, TakesEveryKindOfTest) {
  feed("/n", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  EXPECT_EQ(expect<Int32>("/n", [](const auto& message) { return message.data > 1; }).data, 2);
  EXPECT_EQ(expect<Int32>("/n", number(4)).data, 4);
  EXPECT_EQ(expect<Int32>("/n", testing::Field(&Int32::data, testing::Gt(5))).data, 6);
  const Int32 eight = expect("/n", [](const Int32& message) { return message.data == 8; });
  EXPECT_EQ(eight.data, 8);
  EXPECT_EQ(expect("/n", number(10)).as<Int32>().data, 10);
}

FAILING_SCENARIO(Expect, DoesNotTakeOneMessageTwice,
                 SAYS("expect \"/n\" timed out", "There was no new message",
                      "An earlier one matches"),
                 .timeout = briefly) {
  feed("/n", {1});
  expect("/n", data(1));
  expect("/n", data(1));
}

FAILING_SCENARIO(Expect, FailsWhenALambdaRejectsAll, SAYS("is not accepted by the predicate")) {
  feed("/n", {1});
  expect<Int32>("/n", [](const auto& message) { return message.data == 2; }, {.timeout = briefly});
}

FAILING_SCENARIO(Expect, FailsWhenAGmockMatcherRejectsAll, SAYS("is > 5", "does not match")) {
  feed("/n", {1});
  expect<Int32>("/n", testing::Field(&Int32::data, testing::Gt(5)), {.timeout = briefly});
}

FAILING_SCENARIO(Expect, OffersTheNearestPublishedTopic,
                 SAYS("has no publisher. Did you mean \"/out\"?")) {
  launch<Doubler>();
  expect<Int32>("/oot", {.timeout = briefly});
}

SCENARIO(Expect, SinceIgnoresWhatCameEarlier) {
  feed("/n", {1});
  const Mark then = mark();
  feed("/n", {2});
  EXPECT_EQ(expect<Int32>("/n", {.since = then}).data, 2);
  EXPECT_THAT(values(messages("/n", {.since = then})), ElementsAre(2));
}

FAILING_SCENARIO(Expect, SinceHidesAnEarlierMatch, SAYS("before the cursor or .since")) {
  feed("/n", {1});
  expect("/n", {.timeout = briefly, .since = mark()});
}

SCENARIO(Expect, SeesWhatAUnitSentBeforeTheWatchBegan) {
  launch<Doubler>();
  publish("/in", number(4));
  settle();
  EXPECT_EQ(expect<Int32>("/out").data, 8);
}

SCENARIO(ExpectNext, TakesTheVeryNextMessage) {
  feed("/n", {1, 2});
  EXPECT_EQ(expect_next<Int32>("/n", data(1)).data, 1);
  EXPECT_EQ(expect_next("/n", data(2)).as<Int32>().data, 2);
}

FAILING_SCENARIO(ExpectNext, DoesNotSkipAhead,
                 SAYS("the next message does not match", "is not 2")) {
  feed("/n", {1, 2});
  expect_next("/n", data(2));
}

FAILING_SCENARIO(ExpectNext, NeedsAMessage, SAYS("expect_next \"/n\" timed out")) {
  expect_next<Int32>("/n", any(), {.timeout = briefly});
}

SCENARIO(ExpectSequence, SkipsWhatLiesBetweenItsSteps) {
  feed("/n", {1, 9, 2, 9, 3, 4});
  EXPECT_THAT(values(expect_sequence("/n", {data(1), data(2)})), ElementsAre(1, 2));
  const auto is_three = [](const auto& message) { return message.data == 3; };
  EXPECT_THAT(values(expect_sequence<Int32>("/n", {is_three, number(4)}, {.strict = true})),
              ElementsAre(3, 4));
}

FAILING_SCENARIO(ExpectSequence, NeedsItsStepsInOrder, SAYS("At step 2 of 2", "data = 1")) {
  feed("/n", {1, 2});
  expect_sequence("/n", {data(2), data(1)}, {.timeout = briefly});
}

FAILING_SCENARIO(ExpectSequence, StrictAllowsNothingInBetween,
                 SAYS("the next message does not match", "At step 2 of 2")) {
  feed("/n", {1, 9, 2});
  expect_sequence("/n", {data(1), data(2)}, {.strict = true});
}

SCENARIO(ExpectCount, ReturnsTheNextMessages) {
  feed("/n", {1, 2, 3, 4, 5});
  EXPECT_THAT(values(expect_count<Int32>("/n", 2)), ElementsAre(1, 2));
  EXPECT_THAT(values(expect_count("/n", 3, {.exactly = true})), ElementsAre(3, 4, 5));
}

FAILING_SCENARIO(ExpectCount, FailsWithTooFew, SAYS("Expected: 3 messages", "Only 2 came")) {
  feed("/n", {1, 2});
  expect_count("/n", 3, {.timeout = briefly});
}

FAILING_SCENARIO(ExpectCount, ExactlyFailsWhenOneMoreComes, SAYS("more than 2 messages")) {
  mock_publisher("/n", 10ms, number(1));
  expect_count("/n", 2, {.exactly = true});
}

SCENARIO(Refute, IgnoresWhatDoesNotMatchOrWasConsumed) {
  feed("/n", {1, 2});
  refute_message("/n", data(3), {.timeout = briefly});
  expect("/n", data(2));
  refute_message<Int32>("/n", {.timeout = briefly});
}

FAILING_SCENARIO(Refute, SeesWhatIsAheadOfTheCursor, SAYS("there was a message", "{data: 2}")) {
  feed("/n", {1, 2});
  refute_message("/n", data(2));
}

FAILING_SCENARIO(Refute, SeesWhatComesWithinItsWindow, SAYS("there was a message")) {
  mock_publisher("/n", 150ms, number(1));
  refute_message<Int32>("/n");
}

FAILING_SCENARIO(Refute, NeedsAPublisher, SAYS("never had a publisher. Did you mean \"/out\"?")) {
  launch<Doubler>();
  refute_message<Int32>("/outt", {.timeout = briefly});
}

SCENARIO(Refute, AllowAbsentNeedsNoPublisher) {
  refute_message<Int32>("/nobody", {.timeout = briefly, .allow_absent = true});
  EXPECT_TRUE(messages("/nobody", {.allow_absent = true}).empty());
}

FAILING_SCENARIO(Messages, NoneFromNobodyProvesNothing,
                 SAYS("never had a publisher. Did you mean \"/out\"?")) {
  launch<Doubler>();
  EXPECT_TRUE(messages<Int32>("/outt").empty());
}

SCENARIO(Messages, MayBeReadBeforeThePublisherComes) {
  EXPECT_TRUE(messages<Int32>("/out").empty());
  launch<Doubler>();
}

FAILING_SCENARIO(Refute, NeedsToHearEveryPublisher,
                 SAYS("could not have heard", "reliability: node /sloppy offers best_effort")) {
  node("careful")->create_publisher<Int32>("/n");
  node("sloppy")->create_publisher<Int32>("/n", Qos::sensor_data());
  refute_message<Int32>("/n", {.timeout = briefly, .qos = Qos{}, .allow_absent = true});
}

FAILING_SCENARIO(Count, ExactlyNeedsToHearEveryPublisher, SAYS("could not have heard")) {
  watch<Int32>("/n", {.qos = Qos{}});
  node("careful")->create_publisher<Int32>("/n").publish(number(1));
  node("sloppy")->create_publisher<Int32>("/n", Qos::sensor_data()).publish(number(2));
  expect_count("/n", 1, {.exactly = true, .window = briefly});
}

FAILING_SCENARIO(Latest, HonoursSince, SAYS("latest \"/n\" timed out")) {
  feed("/n", {1});
  latest("/n", {.timeout = briefly, .since = mark()});
}

FAILING_SCENARIO(Refute, NeedsTheTypeOfALaterPublisher,
                 SAYS("type mismatch: node /late publishes std_msgs/msg/String"),
                 .world = World::Sim) {
  watch<Int32>("/n");
  node("late")->create_publisher<String>("/n");
  refute_message("/n");
}

SCENARIO(Messages, ReturnsAllWhateverTheCursor) {
  feed("/n", {1, 2, 3});
  expect("/n", data(2));
  EXPECT_THAT(values(messages<Int32>("/n")), ElementsAre(1, 2, 3));
  EXPECT_EQ(latest<Int32>("/n").data, 3);
  EXPECT_EQ(latest("/n").as<Int32>().data, 3);
  EXPECT_EQ(expect<Int32>("/n").data, 3);
}

FAILING_SCENARIO(Messages, LatestNeedsOne, SAYS("latest \"/n\" timed out", "no publisher")) {
  latest<Int32>("/n", {.timeout = briefly});
}

SCENARIO(Watch, LosesNothingWhateverTheDepth) {
  watch<Int32>("/n", {.qos = Qos{.depth = 1}});
  const auto publisher = node("burst")->create_publisher<Int32>("/n", {.depth = 1});
  for (int i = 0; i < 500; ++i) publisher.publish(number(i));
  EXPECT_EQ(expect_count<Int32>("/n", 500).back().data, 499);
}

SCENARIO(Watch, HearsEveryKindOfPublisherOnce) {
  const auto source = node("source");
  source->create_publisher<Int32>("/n", Qos::latched()).publish(number(1));
  watch<Int32>("/n");
  watch<Int32>("/n");
  watch("/n", {.qos = Qos{}});
  source->create_publisher<Int32>("/n").publish(number(2));
  source->create_publisher<Int32>("/n", Qos::sensor_data()).publish(number(3));
  EXPECT_THAT(values(expect_count("/n", 3, {.exactly = true})), ElementsAre(1, 2, 3));
}

SCENARIO(Watch, CountsAsASubscriber) {
  const auto publisher = node("lazy")->create_publisher<Int32>("/n");
  EXPECT_EQ(publisher.subscription_count(), 0U);
  watch<Int32>("/n");
  EXPECT_EQ(publisher.subscription_count(), 1U);
}

SCENARIO(Publish, SatisfiesTheSubscribersPresent) {
  watch<Int32>("/out");
  launch<Doubler>();
  publish("/in", number(1));
  expect("/out", data(2));
  const Qos demanding{.durability = Durability::TransientLocal,
                      .deadline = 10s,
                      .liveliness = Liveliness::ManualByTopic,
                      .lease_duration = 20s};
  launch<Doubler>({.name = "demanding"}, demanding);
  publish("/in", number(5), {.subscribers = 2});
  EXPECT_THAT(values(expect_count("/out", 2, {.exactly = true})), ElementsAre(10, 10));
}

SCENARIO(Publish, WaitsForALateSubscriber) {
  const auto late = node("late");
  int heard = 0;
  const Timer timer = late->create_wall_timer(100ms, [&] {
    late->create_subscription<Int32>("/n", [&](const Int32& message) { heard = message.data; });
  });
  publish("/n", number(7));
  timer.cancel();
  eventually([&] { return heard == 7; });
}

FAILING_SCENARIO(Publish, FailsIfNobodyCanHearIt,
                 SAYS("publish \"/inn\" timed out", "Did you mean \"/in\"?")) {
  launch<Doubler>();
  publish("/inn", number(1), {.timeout = briefly});
}

FAILING_SCENARIO(Publish, FailsWithTooFewSubscribers, SAYS("only 1 of 2 subscribers")) {
  launch<Doubler>();
  publish("/in", number(1), {.timeout = briefly, .subscribers = 2});
}

FAILING_SCENARIO(Publish, IsNotSatisfiedByItsOwnWatchWhenANodeIsShutOut,
                 SAYS("nobody can hear it",
                      "the scenario offers best_effort, but node /doubler requests reliable")) {
  launch<Doubler>();
  watch<Int32>("/in");
  publish("/in", number(1), {.timeout = briefly, .qos = Qos::sensor_data()});
}

SCENARIO(Publish, NeedsNoSubscriberWhenLatchedOrToldSo) {
  publish("/in", number(3), {.qos = Qos::latched()});
  publish("/elsewhere", number(1), {.subscribers = 0});
  launch<Doubler>({}, Qos::latched());
  expect<Int32>("/out", data(6));
}

SCENARIO(Publish, WorksFromACallbackAndFromAThread) {
  watch<Int32>("/out");
  launch<Doubler>();
  mock_service<SafetyCheck>("/check", [](const SafetyCheck::Request& /*request*/) {
    publish("/in", number(1));
    std::thread([] { publish("/in", number(2)); }).join();
    return SafetyCheck::Response();
  });
  call_service<SafetyCheck>("/check");
  EXPECT_THAT(values(expect_count("/out", 2)), ElementsAre(2, 4));
}

FAILING_SCENARIO(Publish, FromACallbackStillFailsIfNobodyHears,
                 SAYS("publish \"/typo\" was still held when the scenario ended")) {
  mock_service<SafetyCheck>("/check", [](const SafetyCheck::Request& /*request*/) {
    publish("/typo", number(1));
    return SafetyCheck::Response();
  });
  call_service<SafetyCheck>("/check");
}

SCENARIO(MockPublisher, PublishesUntilItIsStopped) {
  const Mock counter = mock_publisher("/n", 5ms, [next = 0]() mutable { return number(++next); });
  EXPECT_THAT(values(expect_count("/n", 3)), ElementsAre(1, 2, 3));
  counter.stop();
  refute_message("/n", {.timeout = briefly, .since = mark()});
}

FAILING_SCENARIO(MockPublisher, FailsWhenItsGeneratorThrows,
                 SAYS("mock_publisher \"/n\"", "threw std::out_of_range: dry")) {
  mock_publisher("/n", 5ms, []() -> Int32 { throw std::out_of_range("dry"); });
  expect("/n");
}

SCENARIO(Namespaces, ApplyPerScenarioAndPerVerb, .ns = "/robot1") {
  launch<Doubler>();
  launch<Doubler>({.ns = "robot2", .remap = {{"out", "/both"}}});
  publish("in", number(1));
  publish("in", number(2), {.ns = "/robot2"});
  expect<Int32>("/robot1/out", data(2));
  expect<Int32>("both", data(4), {.ns = "/"});
  refute_message("out", {.timeout = briefly});
}

FAILING_SCENARIO(ScenarioQos, AppliesToVerbsThatNameNone, SAYS("the scenario offers best_effort"),
                 .timeout = briefly, .qos = Qos::sensor_data()) {
  launch<Doubler>();
  publish("/in", number(1));
}

FAILING_SCENARIO(MockPublisher, NeedsAnAudience,
                 SAYS("mock_publisher \"/inn\": nobody could hear it", "Did you mean \"/in\"?")) {
  launch<Doubler>();
  mock_publisher("/inn", 10ms, number(1));
  refute_message<Int32>("/out", {.timeout = briefly});
}

FAILING_SCENARIO(MockPublisher, NeedsAQosThatFits,
                 SAYS("nobody could hear it", "incompatible QoS policy reliability")) {
  launch<Doubler>();
  watch<Int32>("/in");
  mock_publisher("/in", 10ms, number(1), {.qos = Qos::sensor_data()});
  refute_message<Int32>("/out", {.timeout = briefly});
}

SCENARIO(MockPublisher, MayBeUnusedOrOutliveItsSubscriber) {
  const auto doubler = launch<Doubler>();
  mock_publisher("/in", 10ms, number(1));
  mock_publisher("/spare", 10ms, number(1), {.allow_unused = true});
  expect<Int32>("/out");
  doubler.stop();
}

FAILING_SCENARIO(MockPublisher, ASlipInItsNameShowsInAReport,
                 SAYS("/inn: the scenario publishes it, and nothing subscribes. Did you mean")) {
  launch<Doubler>();
  mock_publisher("/inn", 10ms, number(1));
  expect<Int32>("/out", {}, {.timeout = briefly});
}

}  // namespace
}  // namespace rehearse::test
