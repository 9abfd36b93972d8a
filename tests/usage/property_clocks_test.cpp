// Which clock properties measure with under sim time, and what they keep.

#include <rehearse/bus/stamp.hpp>
#include <rosgraph_msgs/msg/clock.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

#define MANUAL(name) SCENARIO(Sim, name, .use_sim_time = SimTime::Manual)
#define MANUAL_FAILURE(name, ...) \
  FAILING_SCENARIO(Sim, name, SAYS(__VA_ARGS__), .use_sim_time = SimTime::Manual)

void ask_for_an_answer_within_100_ms() {
  Scenario::whenever(message<Int32>("/ask"), message<Int32>("/answer"), 100ms);
  Scenario::publish("/ask", number(1));
}

MANUAL_FAILURE(AnAnswerIsLateInSimTime, "no answer within 100 ms") {
  ask_for_an_answer_within_100_ms();
  advance_time(101ms);
  publish("/answer", number(1));
}

MANUAL(AnAnswerIsInTimeHoweverLongSimTimeStoodStill) {
  ask_for_an_answer_within_100_ms();
  sleep_for(1min);
  advance_time(100ms);
  publish("/answer", number(1));
}

MANUAL_FAILURE(AnAnswerOnAWallTimerIsLateInSteadyTime, "no answer within 100 ms") {
  ask_for_an_answer_within_100_ms();
  advance_time(1ms);
  sleep_for(101ms);
  publish("/answer", number(1));
}

MANUAL_FAILURE(AnAnswerThatCameBeforeThePropertyIsLateToo, "It came too late") {
  feed("/ask", {1});
  advance_time(1s);
  feed("/answer", {1});
  whenever(message("/ask"), message("/answer"), 100ms);
}

MANUAL(ARateAndAGapAreInSimTime) {
  mock_publisher("/n", 100ms, number(1));
  always_at_rate(message("/n"), 10);
  never_silent(message("/n"), 100ms);
  advance_time(1s);
  sleep_for(1s);
  advance_time(1s);
  sleep_for(1s);
}

MANUAL_FAILURE(ASilenceInSimTimeFails, "no message came in the 150 ms after 1.000 s of sim time") {
  const Mock source = mock_publisher("/n", 100ms, number(1));
  never_silent(message("/n"), 150ms);
  advance_time(1s);
  source.stop();
  advance_time(1s);
}

MANUAL_FAILURE(ASilenceFailsIfSimTimeNeverMoves, "no message came in the 150 ms") {
  never_silent(message<Int32>("/n"), 150ms);
  publish("/n", number(1));
  sleep_for(1s);
}

MANUAL_FAILURE(ARateInSimTimeCanBeTooFast, "too fast") {
  mock_publisher("/n", 50ms, number(1));
  always_at_rate(message("/n"), 10);
  advance_time(2s);
}

FAILING_SCENARIO(Sim, ExternalTimeCountsFromItsFirstValue,
                 SAYS("no answer within 100 ms", "{data: 2}"), .use_sim_time = SimTime::External) {
  const auto set_clock = [](Duration time) {
    publish("/clock", rosgraph_msgs::msg::Clock().set__clock(to_stamp(time)), {.subscribers = 0});
  };
  ask_for_an_answer_within_100_ms();
  set_clock(5000s);
  set_clock(5000s + 100ms);
  publish("/answer", number(1));
  publish("/ask", number(2));
  set_clock(5001s);
}

SCENARIO(Sim, APropertyKeepsNoPayloads, .log_budget = 1'000'000) {
  using sensor_msgs::msg::LaserScan;
  int checked = 0;
  always(message<LaserScan>("/scan",
                            [&](const LaserScan& scan) { return ++checked, scan.range_max > 1; }));
  mock_publisher("/scan", 1s,
                 LaserScan().set__range_max(8).set__ranges(std::vector<float>(2'000'000)));
  sleep_for(200s);
  EXPECT_EQ(checked, 200);
}

SCENARIO(Sim, SmallMessagesUnderAPropertyCanStillBeRead) {
  always(message<Int32>("/n", data(1)));
  mock_publisher("/n", 1ms, number(1));
  sleep_for(20s);
  EXPECT_EQ(messages("/n").size(), 20'000U);
}

}  // namespace
}  // namespace rehearse::test
