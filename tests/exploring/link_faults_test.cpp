#include <cmath>
#include <numeric>

#include <geometry_msgs/msg/twist.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using geometry_msgs::msg::Twist;
using sensor_msgs::msg::LaserScan;
using testing::IsEmpty;

/// What a node hears on a topic. It lasts as long as the scenario.
template <class T = Int32>
const std::vector<T>& ear(const std::string& name, const std::string& topic,
                          const Qos& qos = {.depth = Qos::keep_all}) {
  const auto heard = std::make_shared<std::vector<T>>();
  node(name)->create_subscription<T>(
      topic, [heard](const T& each) { heard->push_back(each); }, qos);
  return *heard;
}

SCENARIO(LinkFaults, DropWithinAWindow) {
  const auto& heard = ear("a", "/n");
  const InjectedFault fault = inject("/n", LinkFault::drop(), {.after = 25ms, .lasting = 20ms});
  mock_publisher<Int32>("/n", 10ms, [count = 0]() mutable { return number(++count); });
  sleep_for(60ms);
  EXPECT_THAT(values(heard), ElementsAre(1, 2, 5, 6));
  EXPECT_EQ(fault.strikes(), 2U);
  expect_sequence({message("/n", data(3)), link_fault("/n"), message("/n", data(4))});
}

SCENARIO(LinkFaults, StrikeOnlyTheLinksThatAreNamed) {
  const auto& first = ear("a", "/camera/left");
  const auto& second = ear("b", "/camera/left");
  const auto other = node("c")->create_publisher<Int32>("/camera/left");
  const InjectedFault fault = inject("/camera/*", LinkFault::drop(), {.from = "c", .to = "/b"});
  other.publish(number(1));
  publish("/camera/left", number(2));
  fault.heal();
  other.publish(number(3));
  settle();
  EXPECT_THAT(values(first), ElementsAre(1, 2, 3));
  EXPECT_THAT(values(second), ElementsAre(2, 3));
}

SCENARIO(LinkFaults, StrikeByChanceAndAllReceiversAlike, .seeds = 5) {
  const auto& first = ear("a", "/n");
  const auto& second = ear("b", "/n");
  const InjectedFault fault = inject("/n", LinkFault::drop(), {.chance = 0.25});
  for (int i = 0; i < 1000; ++i) publish("/n", number(i));
  EXPECT_NEAR(fault.strikes(), 250, 60);
  EXPECT_EQ(first.size(), 1000 - fault.strikes());
  EXPECT_EQ(first, second);
}

SCENARIO(LinkFaults, DelayKeepsTheOrder, .seeds = 10) {
  const auto& heard = ear("a", "/n");
  inject("/n", LinkFault::delay(100ms), {.times = 1});
  feed("/n", {1, 2});
  sleep_for(99ms);
  EXPECT_THAT(heard, IsEmpty());
  sleep_for(1ms);
  EXPECT_THAT(values(heard), ElementsAre(1, 2));
}

SCENARIO(LinkFaults, DuplicateAndReorder) {
  const auto& twice = ear("a", "/twice");
  const auto& swapped = ear("b", "/swapped");
  inject("/twice", LinkFault::duplicate());
  inject("/swapped", LinkFault::reorder(50ms));
  feed("/twice", {1, 2});
  feed("/swapped", {1, 2, 3, 4, 5});
  EXPECT_THAT(values(twice), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(values(swapped), ElementsAre(2, 1, 4, 3));
  sleep_for(50ms);
  EXPECT_THAT(values(swapped), ElementsAre(2, 1, 4, 3, 5));
}

SCENARIO(LinkFaults, EditFieldsOfWhatIsDeliveredAndNotOfWhatWasSent) {
  const auto& heard = ear<Twist>("a", "/cmd");
  inject("/cmd", LinkFault::bias("linear.x", 0.5));
  inject("/cmd", LinkFault::freeze("angular"));
  inject("/cmd", LinkFault::not_a_number("linear.y"));
  inject("/cmd", LinkFault::edit<Twist>([](Twist& twist) { twist.linear.z = -twist.linear.x; }));
  Twist twist;
  for (const double value : {1, 2}) {
    twist.linear.x = twist.angular.z = value;
    publish("/cmd", twist);
  }
  EXPECT_EQ(heard.at(1).linear.x, 2.5);
  EXPECT_TRUE(std::isnan(heard.at(1).linear.y));
  EXPECT_EQ(heard.at(1).linear.z, -2.5);
  EXPECT_EQ(heard.at(1).angular.z, 1);
  EXPECT_EQ(latest<Twist>("/cmd"), twist);
}

SCENARIO(LinkFaults, NoiseIsGaussianOnEachElement) {
  const auto& heard = ear<LaserScan>("a", "/scan");
  inject("/scan", LinkFault::noise("ranges", 2));
  publish("/scan", LaserScan().set__ranges(std::vector<float>(10'000, 5)));
  const std::vector<float>& ranges = heard.at(0).ranges;
  const double mean = std::accumulate(ranges.begin(), ranges.end(), 0.0) / 10'000;
  EXPECT_NEAR(mean, 5, 0.1);
  EXPECT_NEAR(std::ranges::count_if(ranges, [](float range) { return std::abs(range - 5) < 2; }),
              6827, 200);
}

SCENARIO(LinkFaults, IntegersAreRoundedAndStayInRange) {
  const auto& heard = ear("a", "/n");
  inject("/n", LinkFault::bias("data", 1.6));
  feed("/n", {1, INT32_MAX});
  EXPECT_THAT(values(heard), ElementsAre(3, INT32_MAX));
}

// ros-navigation/navigation2#6556
SCENARIO(LinkFaults, DropOnlyTheResponseOrOnlyTheRequest) {
  int served = 0;
  int timeouts = 0;
  mock_service<SafetyCheck>("/check", [&](const SafetyCheck::Request& /*request*/) {
    ++served;
    return SafetyCheck::Response();
  });
  const auto client = node("client")->create_client<SafetyCheck>("/check");
  const auto call = [&] {
    client.call(SafetyCheck::Request(), 1s,
                [&](const auto& response) { timeouts += response ? 0 : 1; });
    sleep_for(2s);
    return std::pair(served, timeouts);
  };
  inject("/check", LinkFault::drop_response(), {.times = 1});
  EXPECT_EQ(call(), std::pair(1, 1));
  inject("/check", LinkFault::drop(), {.times = 1});
  EXPECT_EQ(call(), std::pair(1, 2));
  EXPECT_EQ(call(), std::pair(2, 2));
}

SCENARIO(LinkFaults, CoverThePartsOfAnAction) {
  launch<Navigator>();
  inject("/navigate", LinkFault::delay(1s), {.responses = true});
  std::optional<Duration> answered;
  node("driver")
      ->create_action_client<Navigate>("/navigate")
      .send_goal(to(1), {.on_response = [&](bool /*accepted*/) { answered = now(); }});
  sleep_for(5s);
  EXPECT_EQ(answered, 1s);
  expect_event(link_fault("/navigate"));
}

SCENARIO(LinkFaults, CountTheCallsOfEachClientApart) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  inject("/check", LinkFault::drop_response(), {.times = 1});
  const auto caller = node("caller");
  int answers = 0;
  for (int attempt = 0; attempt < 3; ++attempt)
    caller->create_client<SafetyCheck>("/check").call(SafetyCheck::Request(),
                                                      [&](const auto& /*response*/) { ++answers; });
  settle();
  EXPECT_EQ(answers, 2);
}

FAILING_SCENARIO(LinkFaults, AreNotRefutedWhereNoneWasInjected,
                 SAYS("no link fault has been injected there")) {
  refute_event(link_fault("/in"));
}

SCENARIO(LinkFaults, SlowDiscoveryLosesWhatIsNotLatched) {
  inject("*", LinkFault::slow_discovery(100ms));
  const auto& plain = ear("a", "/plain");
  const auto& latched = ear("b", "/latched", Qos::latched());
  const auto talker = node("talker");
  const auto out = talker->create_publisher<Int32>("/plain");
  out.publish(number(1));
  talker->create_publisher<Int32>("/latched", Qos::latched()).publish(number(1));
  EXPECT_EQ(out.subscription_count(), 0U);
  publish("/plain", number(2));
  EXPECT_EQ(now(), 100ms);
  EXPECT_EQ(out.subscription_count(), 1U);
  EXPECT_THAT(values(plain), ElementsAre(2));
  EXPECT_THAT(values(latched), ElementsAre(1));
}

SCENARIO(LinkFaults, SlowDiscoveryHoldsUpACall) {
  inject("/check", LinkFault::slow_discovery(1s));
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  call_service<SafetyCheck>("/check", SafetyCheck::Request());
  EXPECT_EQ(now(), 1s);
}

SCENARIO(LinkFaults, APartitionHoldsWhatIsReliableUntilItHeals, .seeds = 10) {
  const auto& reliable = ear("far", "/n");
  const auto& lossy = ear("farther", "/n", Qos::sensor_data());
  const auto& near = ear("near", "/n");
  const auto out = node("talker")->create_publisher<Int32>("/n", Qos{.depth = 2});
  const InjectedFault cut = partition({"talker"}, {"far", "farther"});
  for (const int value : {1, 2, 3}) out.publish(number(value));
  sleep_for(1s);
  EXPECT_THAT(values(near), ElementsAre(1, 2, 3));
  EXPECT_THAT(reliable, IsEmpty());
  cut.heal();
  out.publish(number(4));
  settle();
  EXPECT_THAT(values(reliable), ElementsAre(2, 3, 4));
  EXPECT_THAT(values(lossy), ElementsAre(4));
}

SCENARIO(LinkFaults, APublisherThatHasGoneSendsNothingAgain) {
  const auto& heard = ear("far", "/n");
  const auto crasher = node("crasher");
  const auto quitter = node("quitter");
  const auto first = crasher->create_publisher<Int32>("/n");
  const auto second = quitter->create_publisher<Int32>("/n");
  const InjectedFault cut = partition({"far"});
  first.publish(number(1));
  second.publish(number(2));
  crasher.inject(Fault::crash());
  quitter.stop();
  cut.heal();
  EXPECT_EQ(cut.strikes(), 2U);
  EXPECT_THAT(heard, IsEmpty());
}

SCENARIO(LinkFaults, APartitionPastTheLeaseLosesAllThatIsNotLatched) {
  const auto& plain = ear("far", "/plain");
  const auto& latched = ear("farther", "/latched", Qos::latched());
  const auto talker = node("talker");
  const auto out = talker->create_publisher<Int32>("/plain");
  const auto map = talker->create_publisher<Int32>("/latched", Qos::latched());
  const InjectedFault cut = partition({"talker"});
  out.publish(number(1));
  map.publish(number(1));
  sleep_for(1min);
  cut.heal();
  out.publish(number(2));
  sleep_for(10s);
  out.publish(number(3));
  settle();
  EXPECT_THAT(values(plain), ElementsAre(3));
  EXPECT_THAT(values(latched), ElementsAre(1));
}

SCENARIO(LinkFaults, AnEndpointThatIsMadeDuringAPartitionIsNotFoundAcrossIt) {
  const auto& heard = ear("far", "/n");
  const InjectedFault cut = partition({"far"});
  const auto out = node("talker")->create_publisher<Int32>("/n");
  out.publish(number(1));
  cut.heal();
  out.publish(number(2));
  settle();
  EXPECT_THAT(values(heard), ElementsAre(2));
}

SCENARIO(LinkFaults, AUnitDoesNotGetAMessageThatHasExpired) {
  const auto& heard = ear("a", "/n");
  inject("/n", LinkFault::delay(2s), {.times = 1});
  publish("/n", number(1), {.qos = Qos{.lifespan = 1s}});
  sleep_for(3s);
  const auto doubler = launch<Doubler>({.remap = {{"in", "n"}}});
  doubler.inject(Fault::stall());
  publish("/n", number(2));
  sleep_for(1s);
  publish("/n", number(3));
  doubler.clear_fault();
  EXPECT_THAT(values(heard), ElementsAre(2, 3));
  EXPECT_THAT(values(messages<Int32>("/out")), ElementsAre(6));
}

SCENARIO(LinkFaults, APartitionFromAllOthersHealsByItself) {
  launch<Doubler>();
  partition({"/doubler"}, {}, {.lasting = 1s});
  publish("/in", number(1));
  EXPECT_EQ(expect_event(message<Int32>("/out")).time, 1s);
}

SCENARIO(LinkFaults, WhatIsUnderWayOutlivesItsSenderButNotItsReceiver) {
  const auto& heard = ear("a", "/n");
  const auto doubler = launch<Doubler>({.remap = {{"in", "n"}}});
  const auto talker = node("talker");
  inject("/n", LinkFault::delay(1s));
  talker->create_publisher<Int32>("/n").publish(number(1));
  talker.stop();
  doubler.stop();
  refute_message<Int32>("/out", {.timeout = 2s});
  EXPECT_THAT(values(heard), ElementsAre(1));
}

FAILING_SCENARIO(LinkFaults, ShowInTheReport,
                 SAYS("fault    /in       injected: drop",
                      "fault    /in       drop, from the scenario to node /doubler")) {
  launch<Doubler>();
  inject("/in", LinkFault::drop());
  publish("/in", number(1));
  expect<Int32>("/out");
}

FAILING_SCENARIO(LinkFaults, ThatStrikeNothingFail,
                 SAYS("the drop on \"/inn\" never had anything to strike",
                      "Did you mean \"/in\"?")) {
  launch<Doubler>();
  inject("/inn", LinkFault::drop());
  publish("/in", number(1));
}

SCENARIO(LinkFaults, MayBeAllowedToStrikeNothing) {
  EXPECT_EQ(inject("/in", LinkFault::drop(), {.allow_unused = true}).strikes(), 0U);
}

FAILING_SCENARIO(LinkFaults, WithAnUnknownNodeFail,
                 SAYS("There was no node \"/dubler\"", "/doubler")) {
  launch<Doubler>();
  ear("a", "/in");
  partition({"a", "dubler"});
  publish("/in", number(1));
}

FAILING_SCENARIO(LinkFaults, NameAnUnknownField,
                 SAYS("has no field \"dta\"", "Did you mean \"data\"?")) {
  launch<Doubler>();
  inject("/in", LinkFault::bias("dta", 1));
}

FAILING_SCENARIO(LinkFaults, PutNoNaNInAnInteger,
                 SAYS("the NaN in data on \"/in\"", "has no float")) {
  inject("/in", LinkFault::not_a_number("data"));
  launch<Doubler>();
  publish("/in", number(1));
}

FAILING_SCENARIO(LinkFaults, RefuseAChanceInPercent, SAYS("the chance is 30, but must be")) {
  inject("/in", LinkFault::drop(), {.chance = 30});
}

LIVE_FAILURE(LinkFaults, NeedSim, "link faults need the sim world") {
  inject("/in", LinkFault::drop());
}

}  // namespace
}  // namespace rehearse::test
