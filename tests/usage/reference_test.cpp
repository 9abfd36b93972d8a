#include <geometry_msgs/msg/pose_stamped.hpp>
#include <rehearse/bus/stamp.hpp>
#include <rehearse/topology/recorded.hpp>

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

using geometry_msgs::msg::PoseStamped;

/// What a robot recorded: inputs, and 2 ms after each what its node answered.
std::string robot_bag(const Scratch& folder, const std::vector<int>& answers) {
  std::vector<Entry> entries = counting("/in", 3, 20ms);
  for (size_t i = 0; i < answers.size(); ++i)
    entries.emplace_back((i * 20ms) + 2ms, "/out", number(answers[i]));
  entries.emplace_back(50ms, "/rosout", rcl_interfaces::msg::Log());
  return make_bag(folder / "robot.mcap", entries);
}

void replay_and_compare(const std::vector<int>& answers, const ReferenceOptions& options = {}) {
  const Scratch folder;
  const std::string bag = robot_bag(folder, answers);
  Scenario::replay(bag);
  Scenario::expect_matches_recording(bag, options);
}

SCENARIO(Reference, IsWhatTheBagHasOfTheNodesTopics) {
  launch<Doubler>();
  replay_and_compare({0, 2, 4});
}

FAILING_SCENARIO(Reference, NamesTheTopicTheTimeAndTheField,
                 SAYS(R"(First divergence: "/out" at 0.022 s, message 2: field "data" differs)",
                      "  field   the reference   this run\n  data    3               2")) {
  launch<Doubler>();
  replay_and_compare({0, 3, 5});
}

FAILING_SCENARIO(Reference, MissesAMessage,
                 SAYS("message 4: it is only in the reference", "{data: 6}",
                      "4 messages in the reference, and 3 in this run")) {
  launch<Doubler>();
  replay_and_compare({0, 2, 4, 6}, {.timeout = 1s});
}

FAILING_SCENARIO(Reference, HasNoPartnerForAnExtraMessage,
                 SAYS("message 3: it is only in this run")) {
  launch<Doubler>();
  replay_and_compare({0, 2});
}

FAILING_SCENARIO(Reference, FailsIfNothingIsCompared, SAYS("nothing was compared")) {
  launch<Doubler>();
  replay_and_compare({});
}

FAILING_SCENARIO(Reference, FailsIfEveryFieldIsIgnored, SAYS("every field is ignored")) {
  launch<Doubler>();
  replay_and_compare({0, 2, 4}, {.ignore = {"data"}});
}

FAILING_SCENARIO(Reference, NoticesAnOutputThatWasRenamed,
                 SAYS("removed or renamed", "/out", "/doubled")) {
  launch<Doubler>({.remap = {{"out", "doubled"}}});
  replay_and_compare({0, 2, 4});
}

std::string bag_with_a_status(const Scratch& folder) {
  return make_bag(
      folder / "robot.mcap",
      {{0ms, "/in", number(1)}, {2ms, "/out", number(2)}, {3ms, "/status", text("ok")}});
}

FAILING_SCENARIO(Reference, NoticesAnOutputThatIsGone,
                 SAYS(R"(no node uses the bag's "/status")", R"(.topics = {"/out"})")) {
  const Scratch folder;
  const std::string bag = bag_with_a_status(folder);
  launch<Doubler>();
  replay(bag);
  expect_matches_recording(bag);
}

SCENARIO(Reference, PassesOverOtherTopicsOnceTheyAreKnownForThat) {
  const Scratch folder;
  const std::string bag = bag_with_a_status(folder);
  launch<Doubler>();
  replay(bag);
  expect_matches_recording(bag, {.topics = {"/out"}});
  expect_matches_recording(bag, {.exclude = {"/status"}});
  replay(bag, {.exclude = {"/status"}});
  expect_matches_recording(bag);
}

FAILING_SCENARIO(Reference, DoesNotTakeAReplayedTopicForAnOutput, SAYS("only in the reference")) {
  node("deaf")->create_subscription<Int32>("in", [](const Int32& /*in*/) {});
  replay_and_compare({0, 2, 4}, {.timeout = briefly, .topics = {"/out"}});
}

/// Of a chain of two doublers, from "/in" through "/mid" to "/out".
std::string bag_of_a_chain(const Scratch& folder) {
  return make_bag(folder / "robot.mcap",
                  {{0ms, "/in", number(1)}, {1ms, "/mid", number(2)}, {2ms, "/out", number(4)}});
}

void launch_chain(bool has_lost_its_middle) {
  if (has_lost_its_middle) {
    node("doubler")->create_subscription<Int32>("in", [](const Int32& /*in*/) {});
  } else {
    Scenario::launch<Doubler>({.remap = {{"out", "mid"}}});
  }
  Scenario::launch<Doubler>({.name = "second", .remap = {{"in", "mid"}}});
}

SCENARIO(Reference, TakesTheOnlyInputOfAChainForThat) {
  const Scratch folder;
  launch_chain(false);
  replay(bag_of_a_chain(folder));
  expect_matches_recording(folder / "robot.mcap");
}

FAILING_SCENARIO(Reference, NoticesALostOutputThatAnotherNodeHears,
                 SAYS(R"(an output may have been lost: "/mid" came from the replay)")) {
  const Scratch folder;
  launch_chain(true);
  replay(bag_of_a_chain(folder));
  expect_matches_recording(folder / "robot.mcap", {.exclude = {"/in"}});
}

FAILING_SCENARIO(Sim, AReferenceNoticesALostOutputOfANodeWithNoInput, SAYS("may have been lost")) {
  node("sensor")->create_publisher<Int32>("renamed");
  launch<Doubler>();
  replay_and_compare({0, 2, 4});
}

SCENARIO(Sim, AReferenceTakesInputsThatAreNamed) {
  const Scratch folder;
  launch_chain(true);
  replay(bag_of_a_chain(folder));
  expect_matches_recording(folder / "robot.mcap", {.exclude = {"/in", "/mid"}});
  replay(folder / "robot.mcap", {.topics = {"/in", "/mid"}});
  expect_matches_recording(folder / "robot.mcap");
}

/// With the graph that a scenario's recording has.
void compare_with_recorded_publisher_of_mid(const std::string& publisher) {
  const Scratch folder;
  {
    Recorder recorder(folder / "a.mcap");
    const Bag chain(bag_of_a_chain(folder));
    for (const BagMessage& message : chain.messages()) recorder.write(message);
    write_relation(recorder, {"/doubler", Relation::Kind::Subscribes, "/in"}, epoch);
    write_relation(recorder, {publisher, Relation::Kind::Publishes, "/mid"}, epoch);
    write_relation(recorder, {"/second", Relation::Kind::Publishes, "/out"}, epoch);
  }
  launch_chain(true);
  Scenario::replay(folder / "a.mcap");
  Scenario::expect_matches_recording(folder / "a.mcap");
}

SCENARIO(Sim, AScenariosRecordingSaysWhatItsInputsWere) {
  compare_with_recorded_publisher_of_mid("the scenario");
}

FAILING_SCENARIO(Sim, AScenariosRecordingSaysWhichOutputIsLost, SAYS(R"(lost: "/mid" came)")) {
  compare_with_recorded_publisher_of_mid("/doubler");
}

void answer_after(Duration delay) {
  node("slow")->create_handler("double", {.duration = delay},
                               Ports(Input<Int32>("in"), Output<Int32>("out")),
                               [](const Int32& in, auto& out) { out = number(2 * in.data); });
}

FAILING_SCENARIO(Sim, AReferenceMindsALateAnswer, SAYS("498 ms later in this run")) {
  answer_after(500ms);
  replay_and_compare({0, 2, 4});
}

SCENARIO(Sim, AReferenceWaitsForAnswersThatMayBeLate) {
  answer_after(500ms);
  replay_and_compare({0, 2, 4}, {.time_tolerance = 2s});
}

SCENARIO(Sim, AReferenceFollowsTheWindowAndTheRemaps) {
  const Scratch folder;
  launch<Doubler>({.ns = "/r"});
  const std::string bag = robot_bag(folder, {9, 2, 9});
  replay(bag, {.remap = {{"/in", "/r/in"}, {"/out", "/r/out"}}, .from = 10ms, .to = 30ms});
  expect_matches_recording(bag);
}

SCENARIO(Sim, AReferenceEndsWithItsBagThoughATimerGoesOn) {
  const Scratch folder;
  const auto ticker = node("ticker");
  ticker->create_timer(1s,
                       [out = ticker->create_publisher<Int32>("out")] { out.publish(number(7)); });
  const std::string bag =
      make_bag(folder / "a.mcap",
               {{0s, "/in", number(0)}, {990ms, "/out", number(7)}, {1990ms, "/out", number(7)}});
  replay(bag, {.subscribers = 0});
  expect_matches_recording(bag, {.exclude = {"/in"}, .window = 5s});
}

SCENARIO(Sim, AReferenceSeesMoreThanTheBacklogHolds) {
  const Scratch folder;
  launch<Doubler>();
  std::vector<Entry> entries;
  for (int i = 0; i < 12'000; ++i) {
    entries.insert(entries.end(), {{i * 1ms, "/in", number(i)}, {i * 1ms, "/out", number(2 * i)}});
  }
  replay(make_bag(folder / "a.mcap", entries));
  expect_matches_recording(folder / "a.mcap");
}

PoseStamped pose_at(double x, Duration stamp) {
  PoseStamped pose;
  pose.header.stamp = to_stamp(stamp);
  pose.pose.position.x = x;
  return pose;
}

void compare_poses(const ReferenceOptions& options) {
  const Scratch folder;
  const auto unit = node("n");
  unit->create_handler("locate", {}, Ports(Input<Int32>("in"), Output<PoseStamped>("pose")),
                       [](const Int32& /*in*/, auto& out) { out = pose_at(1.001, 2001ms); });
  Scenario::replay(
      make_bag(folder / "a.mcap", {{0s, "/in", number(0)}, {0s, "/pose", pose_at(1, 1999ms)}}));
  Scenario::expect_matches_recording(folder / "a.mcap", options);
}

SCENARIO(Reference, TakesATolerance) {
  compare_poses({.tolerance = 0.01, .ignore = {"header.stamp"}});
}

SCENARIO(Reference, TakesTolerancesByField) {
  compare_poses({.tolerances = {{"/pose:pose.position", 0.01}, {"header.stamp", 0.002}}});
}

FAILING_SCENARIO(Reference, IsExactByDefault,
                 SAYS("field \"header.stamp\" differs", "pose.position.x", "1.001")) {
  compare_poses({});
}

FAILING_SCENARIO(Reference, RefusesAFieldThatNoTopicHas, SAYS("Did you mean \"header.stamp\"")) {
  compare_poses({.ignore = {"header.stmp"}});
}

FAILING_SCENARIO(Reference, SaysHowToWriteOneThatIsMissing,
                 SAYS("no such file", "REHEARSE_UPDATE=1")) {
  expect_matches_recording(Scratch() / "none.mcap");
}

SCENARIO(Reference, IsWrittenByAnUpdateAndThenMatches) {
  const Scratch folder;
  launch<Doubler>();
  const std::string bag = robot_bag(folder, {});
  replay(bag);
  expect_matches_recording(folder / "expected/out.mcap", {.update = true});
  const Bag reference(folder / "expected/out.mcap");
  EXPECT_THAT(topic_names(reference), ElementsAre("/out"));
  EXPECT_THAT(numbers_in(reference), ElementsAre(0, 2, 4));

  replay(bag);
  expect_matches_recording(folder / "expected/out.mcap");
}

SCENARIO(Reference, IsWrittenByAScenarioThatHasASeed, .seed = 7) {
  const Scratch folder;
  launch<Doubler>();
  replay(robot_bag(folder, {}));
  expect_matches_recording(folder / "out.mcap", {.update = true});
  EXPECT_THAT(numbers_in(Bag(folder / "out.mcap")), ElementsAre(0, 2, 4));
}

SCENARIO(Sim, AnUpdateInPlaceKeepsTheInputs) {
  const Scratch folder;
  launch<Doubler>();
  const std::string bag = robot_bag(folder, {1, 1});
  replay(bag);
  expect_matches_recording(bag, {.update = true});
  EXPECT_THAT(numbers_in(Bag(bag), {{{"/in", "/out"}}}), ElementsAre(0, 0, 1, 2, 2, 4));
  EXPECT_EQ(Bag(bag).count(), 7);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

FAILING_SCENARIO(Reference, IsNotUpdatedIfItIsAnothers, SAYS("Rehearse did not write it")) {
  const Scratch folder;
  launch<Doubler>();
  std::string bytes = read_file(robot_bag(folder, {1, 1, 1}));
  const std::string bag =
      write_file(folder / "theirs.mcap", bytes.replace(bytes.find("rehearse"), 8, "libmcap1"));
  replay(bag);
  expect_matches_recording(bag, {.update = true});
}

FAILING_SCENARIO(Reference, IsNotUpdatedWithNothing, SAYS("the nodes have published nothing")) {
  launch<Doubler>();
  expect_matches_recording(Scratch() / "out.mcap", {.update = true});
}

FAILING_SCENARIO(Sim, AWrittenReferenceMindsANewOutput, SAYS("\"/more\"", "only in this run")) {
  const Scratch folder;
  launch<Doubler>();
  const std::string bag = robot_bag(folder, {});
  replay(bag);
  expect_matches_recording(folder / "out.mcap", {.update = true});
  launch<Doubler>({.name = "second", .remap = {{"out", "more"}}});
  replay(bag);
  expect_matches_recording(folder / "out.mcap");
}

FAILING_SCENARIO(Sim, ASeparateReferenceMindsALostOutput,
                 SAYS("\"/lost\"", "only in the reference")) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "in.mcap", counting("/in", 1, 0s)));
  expect_matches_recording(
      make_bag(folder / "out.mcap", {{0s, "/out", number(0)}, {0s, "/lost", number(0)}}));
}

SCENARIO(Sim, AReferenceNeedsNoReplay, .start_time = epoch) {
  const Scratch folder;
  launch<Doubler>();
  publish("/in", number(5));
  const Mark warmed_up = mark();
  publish("/in", number(1));
  expect_matches_recording(
      make_bag(folder / "a.mcap", {{0s, "/in", number(1)}, {0s, "/out", number(2)}}),
      {.since = warmed_up});
}

void compare_window(Duration from, Duration to) {
  const Scratch folder;
  const std::string bag = robot_bag(folder, {0, 2, 4});
  Scenario::replay(bag, {.from = from, .to = to});
  Scenario::expect_matches_recording(bag);
}

SCENARIO(Sim, AReferenceMayBeginAndEndBetweenAnInputAndItsAnswer) {
  launch<Doubler>();
  compare_window(1ms, 41ms);
}

FAILING_SCENARIO(Sim, AReferenceMindsAMissingFirstAnswer, SAYS("message 1")) {
  const auto unit = node("sleepy");
  unit->create_handler("double", {}, Ports(Input<Int32>("in"), OptionalOutput<Int32>("out")),
                       [](const Int32& in, auto& out) {
                         if (in.data > 0) out = number(2 * in.data);
                       });
  compare_window(0ms, 50ms);
}

SCENARIO(Sim, AReferenceIsTheSecondOfTwoReplays) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "first.mcap", {{1h, "/in", number(50)}, {2h, "/in", number(60)}}));
  replay_and_compare({0, 2, 4});
}

FAILING_SCENARIO(Sim, AReferenceWaitsForTheReplayToEnd, SAYS("message 2", "only in this run")) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "in.mcap", counting("/in", 2, 1min)), {.wait = false});
  expect_matches_recording(make_bag(folder / "out.mcap", {{0s, "/out", number(0)}}));
}

SCENARIO(Sim, AnUpdateWaitsForWhatIsStillQueued) {
  const Scratch folder;
  answer_after(500ms);
  replay(robot_bag(folder, {}));
  expect_matches_recording(folder / "out.mcap", {.update = true});
  EXPECT_THAT(numbers_in(Bag(folder / "out.mcap")), ElementsAre(0, 2, 4));
  EXPECT_ERROR(Recorder(folder / "out.mcap"), "it is a reference");
}

FAILING_SCENARIO(Sim, AReferenceIsNotABagThatLoops, SAYS("the replay loops")) {
  const Scratch folder;
  launch<Doubler>();
  replay(robot_bag(folder, {0, 2, 4}), {.loops = 2});
  expect_matches_recording(folder / "robot.mcap");
}

FAILING_SCENARIO(Sim, ARobotsRecordingIsNotUpdated, SAYS("it cannot be updated")) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "a.mcap", {{0s, "/in", number(1)}, {0s, "/out", number(7)}},
                  {.protect = true}));
  expect_matches_recording(folder / "a.mcap", {.update = true});
}

FAILING_SCENARIO(Sim, AScenariosRecordingMindsANewOutput, SAYS("\"/more\"", "only in this run")) {
  const Scratch folder;
  launch<Doubler>();
  launch<Doubler>({.name = "second", .remap = {{"out", "more"}}});
  replay(make_bag(folder / "a.mcap", {{0s, "/in", number(1)}, {0s, "/out", number(2)}},
                  {.notes = {{"scenario", "A.B"}}}));
  expect_matches_recording(folder / "a.mcap");
}

FAILING_SCENARIO(Reference, MustBeWhole, SAYS("truncated")) {
  const Scratch folder;
  const std::string bytes = read_file(make_bag(folder / "a.mcap", {{0s, "/out", number(2)}}));
  launch<Doubler>();
  publish("/in", number(1));
  expect_matches_recording(write_file(folder / "cut.mcap", bytes.substr(0, bytes.size() - 9)));
}

FAILING_SCENARIO(Reference, RefusesAPatternThatMatchesNothing, SAYS("/outt", "Did you mean")) {
  launch<Doubler>();
  replay_and_compare({0, 2, 4}, {.topics = {"/out", "/outt"}});
}

FAILING_SCENARIO(Sim, AReferenceNeedsWhatFellOutOfTheBacklog, SAYS("overflowed")) {
  const Scratch folder;
  const auto out = node("flood")->create_publisher<Int32>("out");
  for (int i = 0; i <= 10'000; ++i) out.publish(number(i));
  expect_matches_recording(folder / "a.mcap", {.update = true});
}

FAILING_SCENARIO(Sim, AReferenceWaitsForAStraggler, SAYS("only in this run")) {
  const Scratch folder;
  const auto unit = node("straggler");
  const auto out = unit->create_publisher<Int32>("out");
  out.publish(number(1));
  expect_matches_recording(folder / "a.mcap", {.update = true});
  unit->create_timer(150ms, [out] { out.publish(number(1)); });
  expect_matches_recording(folder / "a.mcap");
}

}  // namespace
}  // namespace rehearse::test
