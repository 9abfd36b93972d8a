#include <thread>

#include <rehearse/bus/stamp.hpp>
#include <rosgraph_msgs/msg/clock.hpp>

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

using rosgraph_msgs::msg::Clock;

/// Notes the ROS time, from `epoch`, at which each number comes.
struct Timekeeping : Unit {
  Timekeeping() : Unit("timekeeping") {
    create_subscription<Int32>("in",
                               [this](const Int32& /*in*/) { times.push_back(now() - epoch); });
  }
  std::vector<Duration> times;
};

const std::vector<Entry>& uneven() {
  static const std::vector<Entry> entries{
      {0s, "/in", number(0)}, {1234567ns, "/in", number(1)}, {60s, "/in", number(2)}};
  return entries;
}

SCENARIO(Replay, FeedsANodeAndLeavesOutWhatItPublishes) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "a.mcap",
                  {{0ms, "/in", number(1)}, {1ms, "/out", number(99)}, {20ms, "/in", number(2)}}));
  EXPECT_THAT(values(expect_count("/out", 2, {.exactly = true})), ElementsAre(2, 4));
}

SCENARIO(Replay, PlaysANodesTopicTooIfAsked) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "a.mcap", {{0ms, "/out", number(99)}, {1ms, "/in", number(1)}}),
         {.even_if_published = {"/out"}});
  EXPECT_THAT(values(expect_count("/out", 2)), ElementsAre(99, 2));
}

SCENARIO(Replay, FiltersRemapsAndLoops) {
  const Scratch folder;
  launch<Doubler>();
  watch<Int32>("/skip/b");
  const std::string bag = make_bag(folder / "a.mcap", {{0ms, "/keep/a", number(1)},
                                                       {1ms, "/skip/b", number(7)},
                                                       {2ms, "/keep/c", number(8)},
                                                       {3ms, "/keep/a", number(2)}});
  replay(bag,
         {.topics = {"/keep/*"}, .exclude = {"*/c"}, .remap = {{"/keep/a", "/in"}}, .loops = 2});
  EXPECT_THAT(values(expect_count<Int32>("/out", 4, {.exactly = true})), ElementsAre(2, 4, 2, 4));
  EXPECT_THAT(messages("/skip/b", {.allow_absent = true}), ElementsAre());
  EXPECT_THAT(messages<Int32>("/keep/c", {.allow_absent = true}), ElementsAre());
}

SCENARIO(Replay, PlaysAWindowAfterWhatWasLatchedBeforeIt) {
  const Scratch folder;
  std::vector<Entry> entries{{0ms, "/map", number(-1), Qos::latched()},
                             {1ms, "/map", number(-2), Qos::latched()}};
  std::ranges::copy(counting("/n", 10, 10ms), std::back_inserter(entries));
  replay(make_bag(folder / "a.mcap", entries), {.from = 30ms, .to = 50ms});
  EXPECT_THAT(values(messages("/n")), ElementsAre(3, 4, 5));
  EXPECT_THAT(values(messages("/map")), ElementsAre(-2));
  expect_before(message("/map"), message("/n"));

  launch<Doubler>({.remap = {{"in", "map"}}}, Qos::latched());
  expect<Int32>("/out", number(-4));
}

SCENARIO(Replay, RunsInTheBackgroundUntilItIsStopped) {
  const Scratch folder;
  launch<Doubler>({}, Qos{.depth = Qos::keep_all});
  const Replay playing = replay(make_bag(folder / "a.mcap", counting("/in", 2, 5ms)),
                                {.loops = ReplayOptions::endless, .wait = false});
  EXPECT_THAT(values(expect_count<Int32>("/out", 5)), ElementsAre(0, 2, 0, 2, 0));
  EXPECT_FALSE(playing.is_finished());
  playing.stop();
  refute_message("/in", {.timeout = briefly, .since = mark()});
}

SCENARIO(Replay, PublishesTheClockForSimTime, .use_sim_time = SimTime::External) {
  const Scratch folder;
  watch<Clock>("/clock");
  replay(make_bag(folder / "a.mcap", counting("/in", 2, 50ms)));
  EXPECT_EQ(sim_time(), epoch + 50ms);
  EXPECT_EQ(from_stamp(expect<Clock>("/clock").clock), epoch);
  expect_before(message("/clock", matches({{"clock.nanosec", 50'000'000}})),
                message("/in", data(1)));
}

SCENARIO(Sim, ReplaysEachMessageAtItsTimeAndRosTimeFollows) {
  const Scratch folder;
  const auto unit = launch<Timekeeping>();
  sleep_for(3s);
  replay(make_bag(folder / "a.mcap", uneven()), {.rate = 7});
  EXPECT_THAT(unit->times, ElementsAre(0s, 1234567ns, 60s));
  EXPECT_EQ(now(), 63s);
  EXPECT_EQ(std::chrono::system_clock::now().time_since_epoch(), epoch + 60s);
}

SCENARIO(Sim, ReplayMovesManualTimeAndItsTimers, .use_sim_time = SimTime::Manual,
         .start_time = epoch) {
  const Scratch folder;
  const auto unit = launch<Timekeeping>();
  launch<Metronome>();
  replay(make_bag(folder / "a.mcap", uneven()));
  EXPECT_THAT(unit->times, ElementsAre(0s, 1234567ns, 60s));
  EXPECT_EQ(messages<Int32>("/tick").size(), 600);
}

SCENARIO(Sim, ReplayTakesRosTimeBackForEachLoop, .use_sim_time = SimTime::External) {
  const Scratch folder;
  const auto unit = launch<Timekeeping>();
  replay(make_bag(folder / "a.mcap", counting("/in", 2, 1s)), {.loops = 2});
  EXPECT_THAT(unit->times, ElementsAre(0s, 1s, 0s, 1s));
}

SCENARIO(Sim, ReplayFollowsTheBagsOwnClock, .use_sim_time = SimTime::Manual) {
  const Scratch folder;
  const auto unit = launch<Timekeeping>();
  replay(make_bag(folder / "a.mcap",
                  {{0s, "/clock", Clock().set__clock(to_stamp(5s))}, {1s, "/in", number(0)}}));
  EXPECT_THAT(unit->times, ElementsAre(5s - epoch));
}

SCENARIO(Sim, TheSystemClockCanStartWhereABagDoes, .start_time = epoch) {
  EXPECT_EQ(launch<Blank>()->now(), epoch);
}

SCENARIO(Sim, ReplayLosesNothingOfABurstToAShallowQueue, .zero_time_limit = 100) {
  const Scratch folder;
  launch<Doubler>({}, Qos{.depth = 1, .reliability = Reliability::BestEffort});
  launch<Doubler>({.name = "second", .remap = {{"in", "out"}, {"out", "last"}}}, Qos{.depth = 1});
  replay(make_bag(folder / "a.mcap", counting("/in", 1000, 0s)));
  const std::vector<int> heard = values(messages<Int32>("/last"));
  ASSERT_EQ(heard.size(), 1000);
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(heard[i], 4 * i);
}

SCENARIO(Sim, MatchersWorkOnATypeThatIsNotCompiled) {
  const Scratch folder;
  const BagTopic topic{"/wheel", "exotic/msg/Wheel", "cdr", "ros2msg",
                       "int16 speed\nuint8[] flags"};
  replay(make_raw_bag(folder / "a.mcap", topic, {0, 1, 0, 0, 0xFE, 0xFF, 0, 0, 2, 0, 0, 0, 7, 9}));
  expect("/wheel", matches({{"speed", -2}, {"flags[1]", gt(8)}}));
}

SCENARIO(Sim, ATypedVerbReadsWhatWasReplayedUntyped) {
  const Scratch folder;
  replay(make_bag(folder / "a.mcap", counting("/n", 3, 1s)));
  expect("/n", data(0));
  EXPECT_EQ(expect<Int32>("/n").data, 1);
  const Int32 last = expect("/n");
  EXPECT_EQ(last.data, 2);
}

SCENARIO(Sim, TypedMatchersWorkOnWhatWasReplayedUntyped) {
  const Scratch folder;
  const BagTopic topic{
      "/all", "exotic/msg/All", "cdr", "ros2msg",
      "std_msgs/Int32 one\nstd_msgs/Int32[] many\n====\nMSG: std_msgs/Int32\nint32 data"};
  replay(make_raw_bag(folder / "a.mcap", topic,
                      {0, 1, 0, 0, 5, 0, 0, 0, 2, 0, 0, 0, 6, 0, 0, 0, 7, 0, 0, 0}));
  refute_message("/all", matches({{"one", number(6)}}));
  expect("/all", matches({{"one", number(5)},
                          {"many[1]", satisfies([](const Int32& last) { return last.data == 7; })},
                          {"many", satisfies([](const std::vector<Int32>& all) {
                             return values(all) == std::vector{6, 7};
                           })}}));
}

SCENARIO(Sim, ReplayLeavesExternalTimeToTheBagsOwnClock, .use_sim_time = SimTime::External) {
  const Scratch folder;
  replay(make_bag(folder / "a.mcap",
                  {{0s, "/clock", Clock().set__clock(to_stamp(5s))}, {1s, "/in", number(0)}}));
  EXPECT_EQ(sim_time(), 5s);
}

std::string bag_of_another_int32(const Scratch& folder) {
  return make_raw_bag(folder / "a.mcap",
                      {"/in", "std_msgs/msg/Int32", "cdr", "ros2msg", "float32 data"},
                      {0, 1, 0, 0, 0, 0, 0x80, 0x3F});
}

constexpr const char* other_int32 =
    R"(field "data" has type float32 in the bag, and int32 in the compiled type)";

FAILING_SCENARIO(Replay, RefusesASchemaThatDiffersFromASubscribers, SAYS("a.mcap", other_int32)) {
  launch<Doubler>();
  replay(bag_of_another_int32(Scratch()));
}

FAILING_SCENARIO(Sim, RefusesASchemaThatDiffersFromALaterVerbs, SAYS(other_int32)) {
  replay(bag_of_another_int32(Scratch()));
  expect<Int32>("/in");
}

FAILING_SCENARIO(Sim, RefusesASchemaThatDiffersFromALaterNodes, SAYS(other_int32)) {
  replay(bag_of_another_int32(Scratch()));
  launch<Doubler>();
}

FAILING_SCENARIO(Replay, RefusesASubscriberOfAnotherType,
                 SAYS("node /doubler subscribes with type std_msgs/msg/Int32")) {
  launch<Doubler>();
  replay(make_bag(Scratch() / "a.mcap", {{0s, "/in", text("")}}));
}

std::string bag_offering(const Scratch& folder, const std::vector<Qos>& offers) {
  return make_raw_bag(folder / "a.mcap",
                      {"/in", "std_msgs/msg/Int32", "cdr", "ros2msg", "int32 data", offers},
                      {0, 1, 0, 0, 4, 0, 0, 0});
}

FAILING_SCENARIO(Replay, OffersTheRecordedReliability,
                 SAYS(R"(node /doubler cannot hear "/in": incompatible QoS policy reliability)",
                      "the bag offers best_effort, but it requests reliable", ".adapt_qos")) {
  launch<Doubler>();
  replay(bag_offering(Scratch(), {Qos::sensor_data()}));
}

FAILING_SCENARIO(Replay, ExplainsAMismatchThoughAnotherNodeHears,
                 SAYS("node /late cannot hear", "policy durability")) {
  launch<Doubler>();
  launch<Doubler>({.name = "late"}, Qos::latched());
  replay(bag_offering(Scratch(), {Qos{}}));
}

SCENARIO(Replay, OffersTheRecordedDeadline) {
  launch<Doubler>({}, Qos{.deadline = 2s});
  replay(bag_offering(Scratch(), {Qos{.depth = 1, .deadline = 1s}, Qos{.deadline = 1s}}));
  expect<Int32>("/out", data(8));
}

SCENARIO(Replay, OffersTheDefaultIfThePublishersDiffered) {
  launch<Doubler>();
  replay(bag_offering(Scratch(), {Qos::sensor_data(), Qos{}}));
  expect<Int32>("/out", data(8));
}

SCENARIO(Replay, AdaptsItsQosIfAsked) {
  launch<Doubler>({}, Qos::latched());
  replay(bag_offering(Scratch(), {Qos::sensor_data()}), {.adapt_qos = "/in"});
  expect<Int32>("/out", data(8));
}

FAILING_SCENARIO(Replay, NamesATypeThatItCannotFind,
                 SAYS("no definition of exotic/msg/Wheel", ".types")) {
  replay(make_raw_bag(Scratch() / "a.mcap", {"/wheel", "exotic/msg/Wheel"}, {0, 1, 0, 0, 1}));
}

FAILING_SCENARIO(Replay, FailsIfNoNodeHearsIt,
                 SAYS("It plays: /input", "Nodes subscribe to: /in")) {
  launch<Doubler>();
  replay(make_bag(Scratch() / "a.mcap", counting("/input", 1, 0s)), {.timeout = briefly});
}

std::string truncated_bag(const Scratch& folder) {
  const std::string whole = read_file(make_bag(folder / "a.mcap", counting("/in", 3, 1ms)));
  return write_file(folder / "cut.mcap", whole.substr(0, whole.size() - 10));
}

FAILING_SCENARIO(Replay, RefusesATruncatedBag, SAYS("cut.mcap is truncated", ".allow_truncated")) {
  replay(truncated_bag(Scratch()));
}

SCENARIO(Replay, PlaysATruncatedBagIfAllowed) {
  replay(truncated_bag(Scratch()), {.allow_truncated = true});
  EXPECT_THAT(values(messages("/in")), ElementsAre(0, 1, 2));
}

FAILING_SCENARIO(Sim, ReplayFailsAtACorruptChunk, SAYS("a.mcap", "checksum")) {
  const Scratch folder;
  const std::string path =
      make_bag(folder / "a.mcap", {{0s, "/a", text("good")}, {5s, "/a", text("evil")}},
               {.compression = Compression::None});
  std::string bytes = read_file(path);
  replay(write_file(path, bytes.replace(bytes.find("evil"), 1, "E")));
}

FAILING_SCENARIO(Sim, ReplayFailsIfANodeTakesOverATopicLate,
                 SAYS("node /late began to publish \"/in\"")) {
  const Scratch folder;
  const Replay playing =
      replay(make_bag(folder / "a.mcap", counting("/in", 3, 1s)), {.wait = false});
  sleep_for(1s);
  node("late")->create_publisher<Int32>("in");
  playing.wait();
}

#define REPLAY_REFUSES(name, phrase, ...)                            \
  FAILING_SCENARIO(Sim, ReplayRefuses##name, SAYS(phrase)) {         \
    replay(make_bag(Scratch() / "a.mcap", uneven()), {__VA_ARGS__}); \
  }

REPLAY_REFUSES(AnUnknownTopic, "Did you mean \"/in\"", .topics = {"/inn"})
REPLAY_REFUSES(AnUnknownRemap, "no topic \"/inn\" to remap", .remap = {{"/inn", "/x"}})
REPLAY_REFUSES(AnEmptySelection, "nothing to replay", .exclude = {"*"})
REPLAY_REFUSES(AWindowPastTheEnd, "the window is empty", .from = 61s)
REPLAY_REFUSES(AWindowWithNoMessage, "in the window", .from = 1s, .to = 2s)
REPLAY_REFUSES(NoLoops, "above zero", .loops = 0)
REPLAY_REFUSES(ToWaitForEver, ".wait = false", .loops = ReplayOptions::endless)
REPLAY_REFUSES(ARateOfZero, "above zero", .rate = 0)

FAILING_SCENARIO(Sim, ReplayRefusesAClockThatNodesWouldIgnore, SAYS("a /clock of its own")) {
  replay(make_bag(Scratch() / "a.mcap", {{0s, "/clock", Clock()}}));
}

FAILING_SCENARIO(Sim, ReplayRefusesABagThatSpansYears, SAYS("the limit is 30 days")) {
  replay(make_bag(Scratch() / "a.mcap", {{-epoch, "/in", number(0)}, {0s, "/in", number(1)}}));
}

FAILING_SCENARIO(Sim, ReplayRefusesASecondClock, SAYS("still follows another replay")) {
  const Scratch folder;
  replay(make_bag(folder / "a.mcap", uneven()), {.wait = false});
  replay(folder / "a.mcap");
}

SCENARIO(Program, ReplayIsPacedAtItsRateForAProcess, .world = World::Live) {
  const Scratch folder;
  launch_process({PEER_PROGRAM, "doubler"});
  const std::vector<Entry> entries{{0s, "/in", number(1)},
                                   {0s, "/out", number(2)},
                                   {1h, "/in", number(2)},
                                   {1h, "/out", number(4)}};
  const Duration start = now();
  replay(make_bag(folder / "a.mcap", entries), {.rate = 12'000, .clock_step = 1min});
  EXPECT_GE(messages("/in").back().time - start, 300ms);
  expect_matches_recording(folder / "a.mcap");
}

std::string bag_with_a_stranger(const Scratch& folder, const BagTopic& stranger) {
  Recorder recorder(folder / "a.mcap");
  const std::vector<uint8_t> bytes{0, 1, 0, 0, 0, 0, 0, 0};
  recorder.write({.topic = &stranger, .time = epoch, .bytes = bytes});
  recorder.write("/in", number(4), epoch);
  return folder / "a.mcap";
}

SCENARIO(Sim, ReplayPassesOverWhatItCannotPlayAndNoNodeHears) {
  launch<Doubler>();
  replay(bag_with_a_stranger(Scratch(), {"/wheel", "exotic/msg/Wheel"}));
  replay(bag_with_a_stranger(Scratch(), {"/not a name", "std_msgs/msg/Int32"}));
  EXPECT_THAT(values(messages<Int32>("/out")), ElementsAre(8, 8));
}

FAILING_SCENARIO(Sim, ReplayAsksAboutTransformsThatNodesBothSendAndHear,
                 SAYS("both publish \"/tf\" and listen")) {
  launch<Doubler>();
  launch<Doubler>({.name = "localizer", .remap = {{"in", "tf"}, {"out", "tf"}}});
  replay(bag_with_a_stranger(Scratch(), {"/tf", "tf2_msgs/msg/TFMessage"}));
}

FAILING_SCENARIO(Sim, ReplayDoesNotLetAThreadSleepForYears,
                 SAYS("would sleep for 1570 days", ".start_time")) {
  const std::string path =
      make_bag(testing::TempDir() + "rehearse-" + std::to_string(getpid()) + ".mcap", uneven());
  std::thread([] {
    std::this_thread::sleep_until(std::chrono::system_clock::now() + 1s);
  }).detach();
  settle();
  const Replay playing = replay(path, {.wait = false});
  std::filesystem::remove(path);
  playing.wait();
}

FAILING_SCENARIO(Sim, ABagThatWasReplayedIsNotRecordedOver, SAYS("both reads and records")) {
  const Scratch folder;
  replay(make_bag(folder / "a.mcap", uneven()));
  record(folder / "a.mcap");
}

FAILING_SCENARIO(Sim, BacklogsShareOneBudget,
                 SAYS("backlog of \"/c\" overflowed", "all together 64 MiB")) {
  const auto camera = node("camera");
  for (const char* topic : {"a", "b", "c"}) {
    const auto out = camera->create_publisher<String>(topic);
    for (int i = 0; i < 25; ++i) out.publish(text(std::string(1 << 20, 'x')));
  }
  expect<String>("/b");
  expect<String>("/c");
}

}  // namespace
}  // namespace rehearse::test
