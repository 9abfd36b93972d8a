#include "support/common.hpp"

namespace rehearse::test {
namespace {

SCENARIO(Sequence, ReturnsItsEventsAndNeedsNewOnesNextTime) {
  feed("/a", {1});
  feed("/b", {2});
  feed("/a", {3});
  feed("/b", {4});
  const std::vector steps{message("/a"), message("/b")};
  const std::vector<Event> first = expect_sequence(steps);
  EXPECT_THAT(values(first), ElementsAre(1, 2));
  EXPECT_EQ(first[1].name, "/b");
  EXPECT_THAT(values(expect_sequence(steps)), ElementsAre(3, 4));
  EXPECT_EQ(expect<Int32>("/a").data, 1) << "the streams' own cursors are apart";
}

FAILING_SCENARIO(Sequence, NeedsItsOrder, SAYS("expect_sequence timed out", "At step 2 of 2")) {
  feed("/a", {1});
  feed("/b", {2});
  expect_sequence({message("/b"), message("/a")}, {.timeout = briefly});
}

FAILING_SCENARIO(Sequence, DoesNotUseOneEventForTwoSteps, SAYS("At step 2 of 2")) {
  feed("/a", {1});
  expect_sequence({message("/a"), message("/a")}, {.timeout = briefly});
}

FAILING_SCENARIO(Sequence, SharesItsCursorWithTogether,
                 SAYS("expect_workflow timed out", "missing  given")) {
  feed("/a", {1});
  expect_together({message("/a")});
  expect_workflow({given(message("/a"))}, {.timeout = briefly});
}

FAILING_SCENARIO(Sequence, HonoursSince, SAYS("At step 1 of 1")) {
  feed("/a", {1});
  expect_sequence({message("/a")}, {.timeout = briefly, .since = mark()});
}

SCENARIO(Sequence, TypedDescriptorsStartWatching, .ns = "/robot1") {
  launch<Doubler>();
  publish("in", number(2));
  const auto events = expect_workflow(
      {given(message<Int32>("in")),
       then(message<Int32>("out", [](const auto& message) { return message.data > 2; }))});
  EXPECT_THAT(values(events), ElementsAre(2, 4));
}

SCENARIO(Before, ReturnsBothInOrderAndConsumesNothing) {
  feed("/a", {1});
  feed("/b", {2});
  const auto [a, b] = expect_before(message("/a"), message("/b"));
  EXPECT_THAT(values(std::vector{a, b}), ElementsAre(1, 2));
  const auto [earlier, later] = expect_after(message("/b"), message("/a"));
  EXPECT_THAT(values(std::vector{earlier, later}), ElementsAre(1, 2));
  expect_sequence({message("/a"), message("/b")});
  expect_before(message("/a"), message("/b"));
}

FAILING_SCENARIO(Before, ComparesTheFirstMatches,
                 SAYS("expect_before: the later event came first")) {
  feed("/move", {1});
  feed("/check", {1});
  feed("/move", {2});
  expect_before(message("/check"), message("/move"));
}

FAILING_SCENARIO(Before, AfterFailsTheOtherWayRound,
                 SAYS("expect_after: the later event came first")) {
  feed("/a", {1});
  feed("/b", {2});
  expect_after(message("/a"), message("/b"));
}

FAILING_SCENARIO(Before, NeedsTheEarlierEvent, SAYS("the later event came first")) {
  feed("/b", {2});
  expect_before(message<Int32>("/a"), message("/b"));
}

FAILING_SCENARIO(Before, NeedsTheLaterEvent, SAYS("timed out", "missing  then message on \"/b\"")) {
  feed("/a", {1});
  expect_before(message("/a"), message<Int32>("/b"), {.timeout = briefly});
}

FAILING_SCENARIO(Before, NoEventIsBeforeItself, SAYS("one event is the first match of both")) {
  feed("/a", {1, 2});
  expect_before(message("/a"), message("/a"));
}

SCENARIO(Before, SinceStartsAfresh) {
  feed("/b", {1});
  const Mark fresh = mark();
  feed("/a", {2});
  feed("/b", {3});
  EXPECT_EQ(expect_before(message("/a"), message("/b"), {.since = fresh}).second.as<Int32>().data,
            3);
}

SCENARIO(Together, TakesAnyOrderAndPrefersTheGreedyChoice) {
  feed("/a", {1, 2, 3});
  feed("/b", {4});
  EXPECT_THAT(values(expect_together({message("/b"), message("/a"), message("/a")})),
              ElementsAre(4, 1, 2));
}

SCENARIO(Together, FindsAnAssignmentWhereTheGreedyOneFails) {
  feed("/a", {1, 2, 3});
  EXPECT_THAT(
      values(expect_together({message("/a"), message("/a", data(lte(2))), message("/a", data(1))})),
      ElementsAre(3, 2, 1));
}

FAILING_SCENARIO(Together, UsesEachEventOnce,
                 SAYS("expect_together timed out", "needed for another")) {
  feed("/a", {1});
  expect_together({message("/a"), message("/a", data(1))}, {.timeout = briefly});
}

FAILING_SCENARIO(Together, NeedsEveryDescriptor, SAYS("missing  message on \"/a\": data = 2")) {
  feed("/a", {1, 1});
  expect_together({message("/a"), message("/a", data(2))}, {.timeout = briefly});
}

FAILING_SCENARIO(Together, AResultMustHaveSucceeded, SAYS("missing  result", "goal succeeded")) {
  mock_action<Navigate>("/go", [](const auto& /*goal*/, auto& handle) { return handle.abort(); });
  send_goal<Navigate>("/go");
  expect_before(goal("/go"), result("/go", any(), GoalStatus::Aborted));
  expect_together({result("/go")}, {.timeout = briefly});
}

FAILING_SCENARIO(Together, HonoursSince, SAYS("missing  message on \"/a\"")) {
  feed("/a", {1});
  expect_together({message("/a")}, {.timeout = briefly, .since = mark()});
}

FAILING_SCENARIO(Before, HidesTheEarlierEventBehindSince, SAYS("the later event came first")) {
  feed("/a", {1});
  const Mark since = mark();
  feed("/b", {1});
  expect_before(message("/a"), message("/b"), {.since = since});
}

FAILING_SCENARIO(Before, NeedsToHearEveryPublisherOfTheLater, SAYS("could not have heard")) {
  watch<Int32>("/b", {.qos = Qos{}});
  node("sloppy")->create_publisher<Int32>("/b", Qos::sensor_data()).publish(number(1));
  feed("/a", {1});
  node("careful")->create_publisher<Int32>("/b").publish(number(2));
  expect_before(message("/a"), message("/b"));
}

}  // namespace
}  // namespace rehearse::test
