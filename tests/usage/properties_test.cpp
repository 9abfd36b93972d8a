#include "support/common.hpp"

namespace rehearse::test {
namespace {

SCENARIO(Properties, HoldAndMoveNoCursor) {
  always(message<Int32>("/out", data(gt(0))));
  never(message<Int32>("/out", data(6)));
  whenever(message<Int32>("/in"), message("/out"), 1min);
  launch<Doubler>();
  for (const int value : {1, 2}) {
    publish("/in", number(value));
    expect_next("/out", data(2 * value));
  }
}

FAILING_SCENARIO(Properties, AlwaysFailsAsTheEventComes,
                 SAYS("properties_test.cpp:20: always \"/out\" does not hold", "Expected: data > 0",
                      "data  -2   is not > 0")) {
  always(message<Int32>("/out", data(gt(0))));
  launch<Doubler>();
  feed("/in", {1, -1});
  sleep_for(1h);
}

FAILING_SCENARIO(Properties, NeverCoversWhatHasComeAlready,
                 SAYS("never \"/n\" does not hold: there was a message", "{data: 2}")) {
  feed("/n", {1, 2});
  expect("/n", data(2));
  never(message("/n", data(2)));
}

SCENARIO(Properties, BeginAtTheirMarkAndEndWhenStopped) {
  feed("/n", {-1});
  const Property positive = always(message("/n", data(gt(0))), {.since = mark()});
  feed("/n", {1});
  positive.stop();
  feed("/n", {-1});
  expect_count("/n", 3);
}

FAILING_SCENARIO(Properties, WheneverNamesTheTriggerThatHadNoAnswer,
                 SAYS("whenever \"/in\" does not hold: there was no answer within 50 ms",
                      "{data: 2}", "Expected: message on \"/out\": data = 2")) {
  launch<Doubler>();
  whenever(message<Int32>("/in", data(2)), message<Int32>("/out", data(2)), briefly);
  publish("/in", number(1));
  expect("/out");
  publish("/in", number(2));
  sleep_for(1h);
}

FAILING_SCENARIO(Properties, AnEventDoesNotAnswerItself, SAYS("there was no answer within 50 ms")) {
  whenever(message<Int32>("/n"), message("/n"), briefly);
  feed("/n", {1});
  sleep_for(1h);
}

FAILING_SCENARIO(
    Properties, AWheneverThatNothingTriggeredFails,
    SAYS("whenever \"/in\" was never exercised. There was no message on \"/in\": data = 9.")) {
  launch<Doubler>();
  whenever(message<Int32>("/in", data(9)), message<Int32>("/out"), 1s);
  publish("/in", number(1));
}

FAILING_SCENARIO(Properties, AnAlwaysWithNoEventFails,
                 SAYS("always \"/outt\" was never exercised", "Did you mean \"/out\"?")) {
  launch<Doubler>();
  always(message<Int32>("/outt", data(0)));
}

FAILING_SCENARIO(Properties, ANeverThatCouldNotHearFails, SAYS("never \"/alarm\" cannot tell")) {
  never(message<Int32>("/alarm"));
}

FAILING_SCENARIO(Properties, AnAlwaysNeedsACondition, SAYS("could never fail")) {
  always(message<Int32>("/n"));
}

FAILING_SCENARIO(Properties, APredicateThatThrowsFails,
                 SAYS("always \"/n\": its predicate threw")) {
  always(message<Int32>("/n", [](const Int32& n) { return std::string().at(n.data) == 'x'; }));
  feed("/n", {1});
}

FAILING_SCENARIO(Properties, OfAnotherFailureAreMentionedIfIdle,
                 SAYS("Note: always \"/n\", at line ", "had not been exercised")) {
  always(message<Int32>("/n", data(0)));
  expect("/n", {}, {.timeout = briefly});
}

/// Asks, and is answered after `delay`.
void ask_with_answer_after(Duration delay) {
  Scenario::publish("/ask", number(1));
  Scenario::sleep_for(delay);
  Scenario::publish("/answer", number(1));
}

SCENARIO(Sim, AnAnswerAtTheLimitIsInTime) {
  whenever(message<Int32>("/ask"), message<Int32>("/answer"), 1s);
  ask_with_answer_after(1s);
}

FAILING_SCENARIO(Sim, AnAnswerPastTheLimitIsNot, SAYS("no answer within 1 s")) {
  whenever(message<Int32>("/ask"), message<Int32>("/answer"), 1s);
  ask_with_answer_after(1s + 1ns);
}

FAILING_SCENARIO(Sim, ALaterTriggerDoesNotExtendTheLimit, SAYS("no answer within 1 s", "[seq 1]")) {
  whenever(message<Int32>("/ask"), message<Int32>("/answer"), 1s);
  publish("/ask", number(1));
  sleep_for(600ms);
  ask_with_answer_after(600ms);
}

FAILING_SCENARIO(Sim, ALateAnswerInThePastIsFound, SAYS("It came too late, [seq 2] at 2.000 s")) {
  watch<Int32>("/ask");
  watch<Int32>("/answer");
  ask_with_answer_after(2s);
  whenever(message("/ask"), message("/answer"), 1s);
}

FAILING_SCENARIO(Sim, AScenarioMayNotEndWhileAnAnswerIsDue,
                 SAYS("whenever \"/ask\" cannot tell. The scenario ended while a message on "
                      "\"/answer\" was still due")) {
  whenever(message<Int32>("/ask"), message<Int32>("/answer"), 1s);
  ask_with_answer_after(0s);
  publish("/ask", number(2));
}

SCENARIO(Sim, PropertiesCoverCallsGoalsAndLifecycles) {
  const auto navigator = launch<Navigator>();
  never(crashed(navigator));
  always(result<Navigate>("/navigate"));
  whenever(goal<Navigate>("/navigate"), feedback("/navigate"), 0s);
  expect_result(send_goal<Navigate>("/navigate", to(1)));
}

FAILING_SCENARIO(Sim, AlwaysOnResultsAsksForTheirStatus, SAYS("aborted   is not succeeded")) {
  launch<Navigator>();
  always(result<Navigate>("/navigate"));
  send_goal<Navigate>("/navigate", to(13));
}

SCENARIO(Sim, ASteadyStreamKeepsItsRateAndItsGap) {
  never_silent(message<Int32>("/tick"), 100ms);
  always_at_rate(message("/tick"), 10, {.tolerance = 0});
  launch<Metronome>();
  sleep_for(3s);
  EXPECT_EQ(messages("/tick").size(), 30U);
}

FAILING_SCENARIO(
    Sim, AGapFailsWhenItHasGrownTooLong,
    SAYS("never_silent \"/tick\" does not hold: no message came in the 150 ms after 1.000 s")) {
  const auto metronome = launch<Metronome>();
  never_silent(message<Int32>("/tick"), 150ms);
  sleep_for(1s);
  metronome.inject(Fault::stall());
  sleep_for(150ms);
}

FAILING_SCENARIO(Sim, AGapCountsFromTheStart, SAYS("no message came in the 50 ms after 0.000 s")) {
  launch<Metronome>();
  never_silent(message<Int32>("/tick"), 50ms);
  sleep_for(1s);
}

FAILING_SCENARIO(Sim, ARateMayBeTooSlow,
                 SAYS("only 9 messages came in the ", "12 Hz, give or take 10%")) {
  launch<Metronome>();
  always_at_rate(message<Int32>("/tick"), 12);
  sleep_for(3s);
}

FAILING_SCENARIO(Sim, ARateMayBeTooFast, SAYS("it is too fast", "10 intervals took 1 s")) {
  launch<Metronome>();
  always_at_rate(message<Int32>("/tick"), 9);
  sleep_for(3s);
}

FAILING_SCENARIO(Sim, ARateNeedsEnoughEvents,
                 SAYS("always_at_rate \"/tick\" was never exercised")) {
  launch<Metronome>();
  always_at_rate(message<Int32>("/tick"), 10);
  sleep_for(500ms);
}

FAILING_SCENARIO(Sim, OtherMessagesDoNotFillAGap, SAYS("no message came in the 250 ms")) {
  launch<Metronome>();
  never_silent(message<Int32>("/tick", data(-1)), 250ms);
  sleep_for(1s);
}

Process doubling_process() {
  Scenario::watch<Int32>("/out");
  Process process = Scenario::launch_process({PEER_PROGRAM, "doubler"});
  Scenario::publish("/in", number(1), {.timeout = 30s});
  Scenario::expect("/out");
  return process;
}

// The run listens for 200 ms after the body, which is longer than these limits.
LIVE(Properties, AreNotJudgedByTheSilenceAfterTheMocksHaveStopped) {
  doubling_process();
  mock_publisher("/in", 10ms, number(1));
  const Mark start = mark();
  never_silent(message("/in"), 190ms, {.allow_inconclusive = true});
  whenever(message("/out"), message("/in"), 150ms, {.since = start, .allow_inconclusive = true});
  publish("/in", number(2));
}

LIVE_FAILURE(Properties, AnAnswerThatNeedsNoMockIsStillDueAfterTheBody, "no answer within") {
  doubling_process();
  whenever(message("/in", data(2)), message("/out", data(5)), briefly);
  publish("/in", number(2));
}

}  // namespace
}  // namespace rehearse::test
