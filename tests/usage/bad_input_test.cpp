// Each of these must fail at once. Their timeout is an hour, which the live world would not
// survive.

#include <std_srvs/srv/trigger.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

#define REFUSED(name, ...) FAILING_SCENARIO(BadInput, name, SAYS(__VA_ARGS__), .timeout = 1h)

REFUSED(AnInvalidName, "\"/a b\" is not a valid name") { watch<Int32>("/a b"); }

REFUSED(AnInvalidNamespace, "\"/9\" is not a valid namespace") {
  publish("a", number(1), {.ns = "/9"});
}

REFUSED(AnInvalidNodeName, "\"a/b\" is not a valid node name") { node("a/b"); }

REFUSED(AnUnknownTopic, "\"/robot/stat\" is not known. Did you mean \"/robot/state\"?") {
  watch<RobotState>("/robot/state");
  expect("/robot/stat");
}

REFUSED(AnUnknownService, "service \"/check\" is not known", "mock_service") {
  expect_sequence({service_call("/check")});
}

REFUSED(AnUnknownAction, "action \"/navigat\" is not known. Did you mean \"/navigate\"?") {
  mock_action<Navigate>("/navigate", Navigate::Result());
  expect_result("/navigat");
}

REFUSED(AnUnknownField, "has no field \"sped\". Did you mean \"speed\"?") {
  refute_message<RobotState>("/state", matches({{"sped", 0}}));
}

REFUSED(AnUnknownFieldInALaterStep, "has no field \"dat\"") {
  expect_sequence<Int32>("/n", {any(), matches({{"dat", 0}})});
}

REFUSED(AValueOfTheWrongType, "needs a string, but field \"mode\" is a uint8") {
  expect<RobotState>("/state", matches({{"mode", "cleaning"}}));
}

REFUSED(AMatcherForAFieldGivenTheWholeMessage, "as in matches({{\"data\", ...}})") {
  expect<Int32>("/n", gt(0));
}

REFUSED(ALambdaForAnotherType,
        "takes a std_msgs/msg/String, but the payload is a std_msgs/msg/Int32") {
  watch<Int32>("/n");
  expect("/n", [](const String& /*message*/) { return true; });
}

REFUSED(ASecondTypeForATopic,
        "already uses that topic with type std_msgs/msg/Int32, not std_msgs/msg/String") {
  watch<Int32>("/n");
  publish("/n", text("one"));
}

REFUSED(ATypeThatANodeDoesNotUse, "node /doubler uses that topic with type std_msgs/msg/Int32") {
  launch<Doubler>();
  refute_message<String>("/out");
}

REFUSED(AServiceTypeThatANodeDoesNotUse,
        "type cleaner_msgs/srv/SafetyCheck, not std_srvs/srv/Trigger") {
  launch<Cleaner>();
  mock_service<std_srvs::srv::Trigger>("/safety/check", std_srvs::srv::Trigger::Response());
}

REFUSED(AnEventReadAsAnotherType,
        "the payload is a std_msgs/msg/Int32, not a std_msgs/msg/String") {
  feed("/n", {1});
  (void)expect("/n").as<String>();
}

REFUSED(ANegativeTimeout, "the timeout is negative: -1 s") {
  expect<Int32>("/n", {.timeout = -1s});
}

REFUSED(ANegativeWindow, "the timeout is negative") {
  refute_message<Int32>("/n", {.timeout = -1ms});
}

REFUSED(ANegativeSleep, "the duration is negative") { advance_time(-1s); }

REFUSED(APeriodOfZero, "the period must be above zero") { mock_publisher("/n", 0s, number(1)); }

REFUSED(ACountOfZero, "use refute_message") { expect_count<Int32>("/n", 0); }

REFUSED(ADepthOfZero, "depth is 0") { watch<Int32>("/n", {.qos = Qos{.depth = 0}}); }

REFUSED(NoSteps, "there are no steps") { expect_workflow({}); }

FAILING_SCENARIO(BadInput, ANegativeScenarioTimeout, SAYS("scenario's timeout is negative"),
                 .timeout = -1s) {}

FAILING_SCENARIO(BadInput, AStartTimeWithExternalTime, SAYS(".start_time needs"),
                 .use_sim_time = SimTime::External, .start_time = 1s) {}

FAILING_SCENARIO(BadInput, AProcessInTheSimWorld, SAYS(".world = World::Live"),
                 .world = World::Sim) {
  launch_process({"true"});
}

TEST(BadInput, AVerbOutsideAScenario) { EXPECT_THROW(Scenario::now(), UsageError); }

FAILING_SCENARIO(Limits, AZeroTimeLoopNamesItsTopics,
                 SAYS("a zero-time loop", "/ping, in node /a", "/pong, in node /b"),
                 .world = World::Sim) {
  const auto echo = [](const std::string& name, const char* from, const char* to) {
    const auto unit = node(name);
    unit->create_subscription<Int32>(
        from, [out = unit->create_publisher<Int32>(to)](const Int32& in) { out.publish(in); });
  };
  echo("a", "/ping", "/pong");
  echo("b", "/pong", "/ping");
  publish("/ping", number(0));
}

FAILING_SCENARIO(Limits, ALoopThatMultipliesIsCaughtToo, SAYS("a zero-time loop", "/n, in node /a"),
                 .world = World::Sim) {
  const auto unit = node("a");
  unit->create_subscription<Int32>("/n",
                                   [out = unit->create_publisher<Int32>("/n")](const Int32& in) {
                                     out.publish(in);
                                     out.publish(in);
                                   },
                                   {.depth = Qos::keep_all});
  publish("/n", number(0));
}

SCENARIO(Limits, ABurstIsNotALoop, .world = World::Sim, .zero_time_limit = 100) {
  launch<Doubler>({}, Qos{.depth = Qos::keep_all});
  watch<Int32>("/out");
  for (int i = 0; i < 5000; ++i) publish("/in", number(i), {.settle = false});
  expect_count("/out", 5000);
}

FAILING_SCENARIO(Limits, TheLogBudgetNamesTheLargestStream,
                 SAYS("over its memory budget of 1 MiB", "largest stream is \"/big\""),
                 .log_budget = 1 << 20) {
  feed("/small", {1, 2, 3});
  watch<String>("/big");
  for (int i = 0; i < 11; ++i) publish("/big", text(std::string(100'000, 'x')));
}

void flood_unwatched() {
  const auto publisher = node("flood")->create_publisher<Int32>("/n");
  for (int i = 0; i <= 10'000; ++i) publisher.publish(number(i));
}

FAILING_SCENARIO(Limits, ABacklogThatOverflowedIsAnError,
                 SAYS("the backlog of \"/n\" overflowed")) {
  flood_unwatched();
  refute_message<Int32>("/n", data(0));
}

FAILING_SCENARIO(Limits, AnOverflowFailsMessages, SAYS("overflowed")) {
  flood_unwatched();
  messages<Int32>("/n");
}

FAILING_SCENARIO(Limits, AnOverflowFailsAnOrder, SAYS("overflowed")) {
  flood_unwatched();
  expect_before(message<Int32>("/n", data(gt(0))), message<Int32>("/n", data(10'000)));
}

FAILING_SCENARIO(Limits, AnOverflowFailsAProperty, SAYS("overflowed")) {
  flood_unwatched();
  always(message<Int32>("/n", data(gt(0))));
}

SCENARIO(Limits, AnOverflowDoesNotMatterToWhatLooksOnlyAtTheEnd, .log_budget = 4 << 20) {
  flood_unwatched();
  EXPECT_EQ(latest<Int32>("/n").data, 10'000);
  refute_message("/n", {.timeout = briefly, .since = mark()});
}

}  // namespace
}  // namespace rehearse::test
