#include <rosgraph_msgs/msg/clock.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using rosgraph_msgs::msg::Clock;

Clock clock_at(int seconds) {
  Clock message;
  message.clock.sec = seconds;
  return message;
}

SCENARIO(ManualTime, StandsStillUntilItIsAdvanced, .use_sim_time = SimTime::Manual) {
  launch<Metronome>();
  refute_message<Int32>("/tick");
  EXPECT_EQ(sim_time(), 0s);
  advance_time(1s);
  EXPECT_EQ(sim_time(), 1s);
  EXPECT_THAT(values(expect_count("/tick", 10, {.exactly = true})),
              ElementsAre(100, 200, 300, 400, 500, 600, 700, 800, 900, 1000));
}

SCENARIO(ManualTime, StartsWhereItIsTold, .use_sim_time = SimTime::Manual, .start_time = 50s) {
  const auto metronome = launch<Metronome>();
  EXPECT_EQ(metronome->now(), 50s);
  EXPECT_EQ(expect<Clock>("/clock").clock.sec, 50);
  advance_time(0.125s);
  EXPECT_EQ(stamp().sec, 50);
  EXPECT_EQ(stamp().nanosec, 125'000'000U);
  expect_next<Int32>("/tick", data(50'100));
}

SCENARIO(ManualTime, JumpsBothWays, .use_sim_time = SimTime::Manual) {
  launch<Metronome>();
  set_time(5s);
  set_time(1s);
  advance_time(100ms);
  EXPECT_THAT(values(expect_count<Int32>("/tick", 2, {.exactly = true})), ElementsAre(5000, 1100));
}

SCENARIO(ManualTime, DrivesMockPublishers, .use_sim_time = SimTime::Manual) {
  mock_publisher("/n", 50ms, number(1));
  advance_time(200ms);
  expect_count("/n", 4, {.exactly = true});
}

FAILING_SCENARIO(ManualTime, TimeoutsStillRunOnSteadyTime, SAYS("timed out after 150 ms"),
                 .use_sim_time = SimTime::Manual) {
  launch<Metronome>();
  expect<Int32>("/tick", {.timeout = 150ms});
}

FAILING_SCENARIO(ManualTime, OwnsTheClockTopic, SAYS("Use set_time"),
                 .use_sim_time = SimTime::Manual) {
  publish("/clock", clock_at(1));
}

SCENARIO(ExternalTime, FollowsTheClockTopic, .use_sim_time = SimTime::External) {
  const auto metronome = launch<Metronome>();
  EXPECT_EQ(sim_time(), 0s);
  node("gazebo")->create_publisher<Clock>("/clock").publish(clock_at(7));
  expect<Int32>("/tick", data(7000));
  EXPECT_EQ(sim_time(), 7s);
  EXPECT_EQ(metronome->stamp().sec, 7);
}

FAILING_SCENARIO(ExternalTime, CannotBeAdvanced, SAYS("advance_time: with SimTime::External"),
                 .use_sim_time = SimTime::External) {
  advance_time(1s);
}

FAILING_SCENARIO(SystemTime, CannotBeSet, SAYS("set_time: it needs .use_sim_time")) {
  set_time(1s);
}

SCENARIO(SystemTime, IsARealisticDateThatFollowsSteadyTime) {
  const Duration before = sim_time();
  EXPECT_GT(stamp().sec, 1'700'000'000);
  advance_time(20ms);
  sleep_for(20ms);
  EXPECT_GE(sim_time() - before, 39ms);
  EXPECT_GE(now(), 40ms);
}

SCENARIO(VirtualTime, JumpsToTheNextDeadline, .world = World::Sim) {
  mock_publisher("/n", 24h, number(1));
  EXPECT_EQ(expect("/n", {.timeout = std::chrono::hours::max()}).time, 24h);
  EXPECT_EQ(expect("/n", {.timeout = 24h}).time, 48h) << "the deadline's own instant counts";
  refute_message("/n");
  EXPECT_EQ(now(), 48h + 200ms);
}

SCENARIO(VirtualTime, PublishReturnsOnceTheWorldHasSettled, .world = World::Sim) {
  launch<Doubler>();
  publish("/in", number(1));
  EXPECT_EQ(messages<Int32>("/out").size(), 1U);
  publish("/in", number(2), {.settle = false});
  EXPECT_EQ(messages("/out").size(), 1U);
  settle();
  EXPECT_EQ(messages("/out").size(), 2U);
  EXPECT_EQ(now(), 0s);
}

SCENARIO(Eventually, RunsTheWorldUntilThePredicateHolds) {
  mock_publisher("/n", 5ms, number(1));
  eventually([] { return messages("/n").size() >= 10; });
  EXPECT_GE(messages("/n").size(), 10U);
  const Duration soon = now() + 70ms;
  eventually([&] { return now() >= soon; });
}

FAILING_SCENARIO(Eventually, FailsIfItNeverHolds, SAYS("eventually timed out", "never held")) {
  mock_publisher("/n", 5ms, number(1));
  eventually([] { return false; }, {.timeout = briefly});
}

FAILING_SCENARIO(Eventually, EndsThoughThePredicateStirsTheWorld, SAYS("eventually timed out")) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  eventually(
      [] {
        return call_service<SafetyCheck>("/check", SafetyCheck::Request(), {.settle = false})
            .allowed;
      },
      {.timeout = briefly});
}

FAILING_SCENARIO(Settle, FailsInALiveWorldThatIsNeverQuiet, SAYS("Events never paused for 1 s"),
                 .world = World::Live) {
  mock_publisher("/n", 1ms, number(1));
  settle({.timeout = briefly, .quiet = 1s});
}

}  // namespace
}  // namespace rehearse::test
