#include <random>

#include <geometry_msgs/msg/pose_stamped.hpp>
#include <rehearse/bus/stamp.hpp>
#include <std_msgs/msg/float64.hpp>

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

using geometry_msgs::msg::PoseStamped;
using std_msgs::msg::Float64;
using std_msgs::msg::Header;

PoseStamped stamped(int milliseconds) {
  PoseStamped pose;
  pose.header.stamp = to_stamp(milliseconds * 1ms);
  pose.pose.position.x = milliseconds;
  return pose;
}

std::string label(const PoseStamped* pose) {
  return pose == nullptr ? "-" : std::to_string(static_cast<int>(pose->pose.position.x));
}

/// Publishes the stamps that it was given: of "a", of "b", and of the optional "c".
struct Joiner : Unit {
  explicit Joiner(const HandlerOptions& options, const InputOptions& a = {},
                  const InputOptions& b = {})
      : Unit("joiner"),
        handler(create_handler("join", options,
                               Ports(Input<PoseStamped>("a", a), Input<PoseStamped>("b", b),
                                     OptionalInput<PoseStamped>("c"), Output<String>("out")),
                               [](const PoseStamped& x, const PoseStamped& y, const PoseStamped* z,
                                  std::optional<String>& out) {
                                 out = text(label(&x) + " " + label(&y) + " " + label(z));
                               })) {}

  Handler handler;
};

using Sets = std::vector<std::string>;

Sets sets_in(const TopicMap& outputs) {
  Sets sets;
  for (const String& set : outputs.all<String>("out")) sets.push_back(set.data);
  return sets;
}

Sets give(Harness<Joiner>& joiner, const std::vector<std::pair<const char*, int>>& inputs) {
  Sets sets;
  for (const auto& [topic, stamp] : inputs) {
    std::ranges::copy(sets_in(joiner.inject(topic, stamped(stamp))), std::back_inserter(sets));
  }
  return sets;
}

TEST(SyncAll, RunsWithTheNewestOfEachAndCountsThoseReplaced) {
  Harness<Joiner> joiner({}, HandlerOptions{});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"a", 2}, {"c", 3}, {"b", 4}, {"b", 5}, {"a", 6}}),
            (Sets{"2 4 3", "6 5 -"}));
  EXPECT_EQ(joiner->handler.runs(), 2);
  EXPECT_EQ(joiner->handler.dropped("a"), 1);
  EXPECT_EQ(joiner->handler.dropped(), 1);
  EXPECT_ERROR((void)joiner->handler.dropped("out"), "has no input \"/out\"");
}

TEST(SyncAll, KeepsACachedInputForLaterRuns) {
  Harness<Joiner> joiner({}, HandlerOptions{}, InputOptions{}, InputOptions{.cached = true});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"b", 2}, {"a", 3}, {"b", 4}, {"a", 5}}),
            (Sets{"1 2 -", "3 2 -", "5 4 -"}));
  EXPECT_EQ(joiner->handler.dropped(), 0);
}

TEST(SyncAll, RunsOnceForEachMessageIfAllAreCached) {
  Harness<Joiner> joiner({}, HandlerOptions{}, InputOptions{.cached = true},
                         InputOptions{.cached = true});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"b", 2}, {"a", 3}}), (Sets{"1 2 -", "3 2 -"}));
  EXPECT_TRUE(joiner.update(1s).empty());
}

TEST(SyncEqual, PairsEqualStampsAndDropsThoseItPassed) {
  Harness<Joiner> joiner({}, HandlerOptions{Sync::equal()});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"a", 2}, {"a", 3}, {"c", 3}, {"b", 2}, {"b", 1}, {"b", 3}}),
            (Sets{"2 2 -", "3 3 3"}));
  EXPECT_EQ(joiner->handler.dropped("a"), 1);
  EXPECT_EQ(joiner->handler.dropped("b"), 1);
}

TEST(SyncEqual, ForgetsWhatFallsOutOfItsBuffer) {
  Harness<Joiner> joiner({}, HandlerOptions{Sync::equal()}, InputOptions{.buffer = 2});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"a", 2}, {"a", 3}, {"b", 1}, {"b", 2}}), (Sets{"2 2 -"}));
  EXPECT_EQ(joiner->handler.dropped("a"), 1);
}

TEST(SyncEqual, WaitsForACachedInputWithoutMatchingIt) {
  Harness<Joiner> joiner({}, HandlerOptions{Sync::equal()}, InputOptions{},
                         InputOptions{.cached = true});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"a", 2}, {"b", 9}, {"a", 3}}),
            (Sets{"1 9 -", "2 9 -", "3 9 -"}));
}

TEST(SyncEqual, MatchesOnAStringThatIsUnderTwoPaths) {
  Harness<Blank> unit;
  unit->create_handler("frames", {Sync::equal("header.frame_id")},
                       Ports(Input<PoseStamped>("pose"),
                             Input<Header>("header", {.field = "frame_id"}), Output<String>("out")),
                       [](const auto& pose, const auto& /*header*/, auto& out) {
                         out = text(pose.header.frame_id);
                       });
  unit.inject("pose", PoseStamped().set__header(Header().set__frame_id("map")));
  EXPECT_TRUE(unit.inject("header", Header().set__frame_id("odom")).empty());
  EXPECT_EQ(unit.inject("header", Header().set__frame_id("map")).get<String>("out").data, "map");
}

TEST(SyncApproximate, PicksTheNearestSetAndNotTheFirstOrTheNewest) {
  Harness<Joiner> joiner({}, HandlerOptions{Sync::approximate(10ms)});
  EXPECT_EQ(give(joiner, {{"b", 92},
                          {"b", 99},
                          {"b", 108},
                          {"c", 95},
                          {"c", 101},
                          {"a", 100},
                          {"a", 118},
                          {"a", 130},
                          {"b", 141}}),
            (Sets{"100 99 101", "118 108 -"}));
  EXPECT_EQ(joiner->handler.dropped("b"), 1);
}

TEST(SyncApproximate, AgreesWithTryingEveryPair) {
  std::mt19937 random(1);
  Harness<Joiner> joiner({}, HandlerOptions{Sync::approximate(20ms)}, InputOptions{.buffer = 1000},
                         InputOptions{.buffer = 1000});
  std::array<std::vector<int>, 2> held;
  size_t sets = 0;
  for (int i = 0; i < 1000; ++i) {
    const size_t side = random() % 2;
    const int stamp = (3 * i) + static_cast<int>(random() % 200);
    int nearest = 21;
    for (const int other : held.at(1 - side)) nearest = std::min(nearest, std::abs(other - stamp));
    held.at(side).push_back(stamp);
    const Sets made = give(joiner, {{side == 0 ? "a" : "b", stamp}});
    ASSERT_EQ(made.size(), nearest <= 20 ? 1 : 0) << i;
    if (made.empty()) continue;
    std::array<int, 2> pair{};
    std::istringstream(made.front()) >> pair[0] >> pair[1];
    ASSERT_EQ(std::abs(pair[0] - pair[1]), nearest) << i;
    for (const size_t each : {0, 1}) {
      held.at(each).erase(held.at(each).begin(),
                          std::ranges::find(held.at(each), pair.at(each)) + 1);
    }
    ++sets;
  }
  EXPECT_EQ((2 * sets) + joiner->handler.dropped() + held[0].size() + held[1].size(), 1000);
}

TEST(SyncApproximate, MatchesNumbersAndDropsNaN) {
  Harness<Blank> unit;
  const Handler handler = unit->create_handler("near", {Sync::approximate(0.5, "data")},
                                               Ports(Input<Float64>("a"), Input<Int32>("b")),
                                               [](const Float64& /*a*/, const Int32& /*b*/) {});
  for (const double value : {1.4, std::nan(""), 2.5}) unit.inject("a", Float64().set__data(value));
  unit.inject("b", number(2));
  EXPECT_EQ(handler.runs(), 1);
  EXPECT_EQ(handler.dropped("a"), 2);
}

TEST(SyncRate, RunsOnItsTicksOnlyWithItsRequiredInputs) {
  Harness<Joiner> joiner({}, HandlerOptions{Sync::rate(100ms)}, InputOptions{},
                         InputOptions{.cached = true});
  EXPECT_EQ(give(joiner, {{"a", 1}, {"a", 2}, {"b", 3}}), Sets{});
  EXPECT_EQ(sets_in(joiner.update(99ms)), Sets{});
  EXPECT_EQ(sets_in(joiner.update(1s)), Sets{"2 3 -"});
  give(joiner, {{"a", 4}});
  EXPECT_EQ(sets_in(joiner.update(1ms)), Sets{"4 3 -"});
}

TEST(SyncRate, NeedsNoInput) {
  Harness<Blank> unit;
  unit->create_handler("count", {Sync::rate(100ms)}, Ports(Output<Int32>("n")),
                       [n = 0](std::optional<Int32>& out) mutable { out = number(++n); });
  EXPECT_THAT(values(unit.update(300ms).all<Int32>("n")), ElementsAre(1, 2, 3));
}

TEST(Inputs, AccumulateUpToTheirBuffer) {
  Harness<Blank> unit;
  std::vector<std::vector<int>> runs;
  const Handler handler = unit->create_handler(
      "gather", {},
      Ports(AccumulatedInput<Int32>("many", {.buffer = 3}), OptionalAccumulatedInput<Int32>("some"),
            Input<String>("go")),
      [&](const std::vector<Int32>& many, const std::vector<Int32>& some, const String& /*go*/) {
        runs.push_back(values(many));
        runs.push_back(values(some));
      });
  for (int i = 0; i < 5; ++i) unit.inject("many", number(i));
  unit.inject("go", text(""));
  unit.inject("go", text(""));
  unit.inject("some", number(7));
  unit.inject("many", number(5));
  EXPECT_EQ(runs, (std::vector<std::vector<int>>{{2, 3, 4}, {}, {5}, {7}}));
  EXPECT_EQ(handler.dropped(), 2);
}

void split_by_sign(Unit& unit) {
  unit.create_handler(
      "split", {},
      Ports(Input<Int32>("in"), OptionalOutput<Int32>("odd"), Output<Int32>("positive")),
      [](const Int32& in, std::optional<Int32>& odd, std::optional<Int32>& positive) {
        if (in.data % 2 != 0) odd = in;
        if (in.data > 0) positive = in;
      });
}

TEST(Outputs, MayBeLeftOutOnlyIfOptional) {
  Harness<Blank> unit;
  split_by_sign(*unit);
  EXPECT_THAT(unit.inject("in", number(1)).topics(), ElementsAre("/odd", "/positive"));
  EXPECT_THAT(unit.inject("in", number(2)).topics(), ElementsAre("/positive"));
  EXPECT_THROW(unit.inject("in", number(-1)), UnitFailure);
}

FAILING_SCENARIO(MissingOutput, FailsTheScenario,
                 SAYS("node /n",
                      R"(handler "split" did not set its required output "/positive")")) {
  split_by_sign(*node("n"));
  publish("/in", number(-1));
}

/// Takes 250 ms for each message.
Handler work_slowly(Unit& unit) {
  return unit.create_handler("slow", {.duration = 250ms},
                             Ports(Input<Int32>("in", {.qos = {.depth = 1}}), Output<Int32>("out")),
                             [](const Int32& in, std::optional<Int32>& out) { out = in; });
}

SCENARIO(Duration, DelaysTheOutputsAndOverflowsTheQueue, .world = World::Sim) {
  const Handler handler = work_slowly(*node("n"));
  watch<Int32>("/out");
  for (int i = 0; i < 10; ++i) {
    publish("/in", number(i));
    sleep_for(70ms);
  }
  sleep_for(1s);
  EXPECT_THAT(values(messages("/out")), ElementsAre(0, 3, 7, 9));
  EXPECT_EQ(messages("/out").back().time, 1s);
  EXPECT_EQ(handler.dropped(), 6);
}

SCENARIO(Duration, HoldsUpItsWholeUnitAndNoOther, .world = World::Sim) {
  const auto busy = node("busy");
  const Handler handler = work_slowly(*busy);
  std::vector<Duration> ticks;
  busy->create_timer(100ms, [&] { ticks.push_back(now()); });
  launch<Metronome>();
  publish("/in", number(1));
  expect<Int32>("/tick");
  EXPECT_EQ(now(), 100ms);
  sleep_for(200ms);
  EXPECT_THAT(ticks, ElementsAre(250ms, 300ms));

  publish("/in", number(2));
  handler.close();
  sleep_for(100ms);
  EXPECT_EQ(ticks.back(), 400ms);
}

SCENARIO(Duration, IsNotAddedInRealTime, .world = World::Live) {
  node("n")->create_handler("slow", {.duration = 1h},
                            Ports(Input<Int32>("in"), Output<Int32>("out")),
                            [](const Int32& in, auto& out) { out = in; });
  publish("/in", number(4));
  expect<Int32>("/out", number(4));
}

TEST(Inject, WaitsForTheDuration) {
  Harness<Blank> unit;
  work_slowly(*unit);
  const Duration start = unit->now();
  EXPECT_EQ(unit.inject("in", number(3)).get<Int32>("out").data, 3);
  EXPECT_EQ(unit->now() - start, 250ms);
}

TEST(Handlers, ThatCouldNeverWorkAreRefused) {
  const auto make = [](const Sync& sync, const InputOptions& options = {}) {
    Harness<Joiner>({}, HandlerOptions{sync}, options, options);
  };
  EXPECT_ERROR(make(Sync::equal("header.stmp")), "handler \"join\"", "input \"a\"",
               "Did you mean \"stamp\"");
  EXPECT_ERROR(make(Sync::equal("pose")), "must be a stamp, a number or a string");
  EXPECT_ERROR(make(Sync::approximate(1ms, "pose.position.x")), "its tolerance is a duration");
  EXPECT_ERROR(make(Sync::approximate(0.1, "header.stamp")), "must be a number");
  EXPECT_ERROR(make(Sync::approximate(-1ms)), "negative");
  EXPECT_ERROR(make(Sync::equal(), {.cached = true}), "nothing to match");
  EXPECT_ERROR(make(Sync::equal(), {.buffer = 0}), "above zero");
  EXPECT_ERROR(make(Sync::all(), {.buffer = 5}), "takes no .buffer");
  EXPECT_ERROR(make(Sync::rate(0s)), "above zero");
  Harness<Blank> unit;
  EXPECT_ERROR(unit->create_handler("idle", {}, Ports(Output<Int32>("n")), [](auto& /*out*/) {}),
               "would never run");
}

FAILING_SCENARIO(Report, SaysWhyAHandlerDidNotRun,
                 SAYS("Handler \"join\" of node /joiner has had 0 runs",
                      "/a: 10 waiting, 0 lost to its .qos depth, 2 unmatched", "/b: 1 waiting")) {
  launch<Joiner>({}, HandlerOptions{Sync::equal()});
  for (int i = 0; i < 12; ++i) publish("/a", stamped(i));
  publish("/b", stamped(0));
  expect<String>("/out", {.timeout = briefly});
}

}  // namespace
}  // namespace rehearse::test
