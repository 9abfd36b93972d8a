#include "support/common.hpp"

namespace rehearse::test {
namespace {

/// Subscribes to "/n", and returns where the numbers go.
std::shared_ptr<std::vector<int>> listen(Unit& unit, const Qos& qos) {
  auto heard = std::make_shared<std::vector<int>>();
  unit.create_subscription<Int32>(
      "/n", [heard](const Int32& in) { heard->push_back(in.data); }, qos);
  return heard;
}

SCENARIO(Units, ASubscriptionKeepsOnlyItsDepth) {
  const auto shallow = listen(*node("shallow"), {.depth = 2});
  const auto deep = listen(*node("deep"), {.depth = Qos::keep_all});
  const auto publisher = node("burst")->create_publisher<Int32>("/n");
  for (int i = 1; i <= 5; ++i) publisher.publish(number(i));
  eventually([&] { return deep->size() == 5 && shallow->size() == 2; });
  EXPECT_THAT(*shallow, ElementsAre(4, 5));
  EXPECT_THAT(*deep, ElementsAre(1, 2, 3, 4, 5));
}

SCENARIO(Units, IncompatibleEndpointsDoNotMatch) {
  const auto publisher = node("sloppy")->create_publisher<Int32>("/n", Qos::sensor_data());
  const auto reliable = listen(*node("a"), {});
  const auto durable = listen(*node("b"), {.reliability = Reliability::BestEffort,
                                           .durability = Durability::TransientLocal});
  const auto punctual =
      listen(*node("c"), {.reliability = Reliability::BestEffort, .deadline = 1s});
  const auto easy = listen(*node("d"), Qos::sensor_data());
  EXPECT_EQ(publisher.subscription_count(), 1U);
  publisher.publish(number(1));
  settle();
  EXPECT_THAT(*easy, ElementsAre(1));
  EXPECT_EQ(reliable->size() + durable->size() + punctual->size(), 0U);
}

SCENARIO(Units, LatchedHistoryExpiresAndDiesWithItsPublisher, .world = World::Sim) {
  const auto source = node("source");
  const auto publisher = source->create_publisher<Int32>(
      "/n", {.durability = Durability::TransientLocal, .lifespan = 1s});
  publisher.publish(number(1));
  sleep_for(600ms);
  publisher.publish(number(2));
  sleep_for(600ms);
  const auto in_time = listen(*node("a"), Qos::latched(10));
  source.stop();
  const auto too_late = listen(*node("b"), Qos::latched(10));
  settle();
  EXPECT_THAT(*in_time, ElementsAre(2));
  EXPECT_TRUE(too_late->empty());
}

SCENARIO(Units, ATimerIsCanceledAndReset, .world = World::Sim) {
  std::vector<Duration> ticks;
  const Timer timer = node("a")->create_wall_timer(1s, [&] { ticks.push_back(now()); });
  sleep_for(1.5s);
  timer.cancel();
  sleep_for(2s);
  timer.reset();
  sleep_for(2s);
  EXPECT_THAT(ticks, ElementsAre(1s, 4500ms, 5500ms));
}

SCENARIO(Units, ACallbackClosesItsOwnSubscription) {
  int calls = 0;
  Subscription once;
  const auto unit = node("once");
  once = unit->create_subscription<Int32>("/n", [&](const Int32& /*message*/) {
    ++calls;
    once.close();
  });
  const auto publisher = unit->create_publisher<Int32>("/n");
  publisher.publish(number(1));
  publisher.publish(number(2));
  settle();
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(publisher.subscription_count(), 0U);
}

SCENARIO(Units, AStoppedUnitIsSilentAndItsHandlesAreInert) {
  const auto unit = node("mortal");
  const auto publisher = unit->create_publisher<Int32>("/n");
  unit->create_wall_timer(5ms, [&] {
    publisher.publish(number(1));
    unit.stop();
  });
  expect<Int32>("/n");
  publisher.publish(number(2));
  refute_message("/n", {.timeout = briefly});
  EXPECT_THROW((void)unit->name(), UsageError);
}

SCENARIO(Units, AServiceAnswersLaterAndARequestWaitsForIt) {
  const auto client = node("caller")->create_client<SafetyCheck>("/check");
  bool allowed = false;
  client.call(SafetyCheck::Request(), [&](const auto& response) { allowed = response.allowed; });
  EXPECT_FALSE(client.is_ready());

  Responder<SafetyCheck> pending;
  node("guard")->create_service<SafetyCheck>(
      "/check", [&](const auto& /*request*/, Responder<SafetyCheck> respond) {
        pending = std::move(respond);
      });
  eventually([&] { return pending != nullptr; });
  pending(SafetyCheck::Response().set__allowed(true));
  eventually([&] { return allowed; });
}

SCENARIO(Units, ARequestThatTimedOutIsNeverSent) {
  bool timed_out = false;
  node("caller")->create_client<SafetyCheck>("/check").call(
      SafetyCheck::Request(), 10ms, [&](const auto& response) { timed_out = !response; });
  eventually([&] { return timed_out; });
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  refute_service_call("/check", {.timeout = briefly});
}

SCENARIO(Units, AnActionClientHearsAllOfAGoalInOrder) {
  std::vector<std::string> heard;
  node("driver")
      ->create_action_client<Navigate>("/navigate")
      .send_goal(
          to(1),
          {.on_response = [&](bool accepted) { heard.emplace_back(accepted ? "yes" : "no"); },
           .on_feedback =
               [&](const auto& update) { heard.push_back(std::to_string(update.progress)); },
           .on_result = [&](GoalStatus status,
                            const auto& /*result*/) { heard.emplace_back(to_text(status)); }});
  launch<Navigator>();
  eventually([&] { return heard.size() == 4; });
  EXPECT_THAT(heard, ElementsAre("yes", "50", "100", "succeeded"));
}

FAILING_SCENARIO(Units, AGoalCannotEndTwice, SAYS("node /eager", "has already ended")) {
  node("eager")->create_action_server<Navigate>("/navigate", {.on_goal = [](const auto& goal) {
                                                  goal.succeed(arrived());
                                                  goal.succeed(arrived());
                                                }});
  send_goal<Navigate>("/navigate");
  settle();
}

FAILING_SCENARIO(Units, ACallbackThatThrowsIsNamed,
                 SAYS("node /fragile, handling /n: threw std::logic_error: oops")) {
  node("fragile")->create_subscription<Int32>(
      "/n", [](const Int32& /*message*/) { throw std::logic_error("oops"); });
  publish("/n", number(1));
  settle();
}

struct Stillborn : Unit {
  Stillborn() : Unit("stillborn") { create_publisher<Int32>("bad name"); }
};

FAILING_SCENARIO(Units, AConstructorThatThrowsFailsTheLaunch,
                 SAYS("unit_test.cpp:", "Stillborn\": \"bad name\" is not a valid name")) {
  launch<Stillborn>();
}

TEST(Units, CannotBeMadeWithoutAWorld) { EXPECT_THROW(Blank(), UsageError); }

}  // namespace
}  // namespace rehearse::test
