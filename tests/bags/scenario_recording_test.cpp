#include <set>
#include <thread>

#include "support/program.hpp"

namespace rehearse::test {
namespace {

std::string record_specimen(const Scratch& folder, const std::string& name,
                            std::map<std::string, std::string> environment = {}) {
  environment["REHEARSE_RECORD"] = folder / "bags";
  run_to_end(specimens("Recorded." + name, environment));
  return folder / ("bags/Recorded." + name + ".mcap");
}

std::vector<Json> on_topic(std::vector<Json> lines, const std::string& topic) {
  std::erase_if(lines, [&](const Json& line) { return line["topic"] != topic; });
  for (Json& line : lines) line = Json(line["data"]);
  return lines;
}

TEST(ScenarioRecording, HasMessagesCallsActionsAndTheSeed) {
  const Scratch folder;
  const std::string path = record_specimen(folder, "DoesEverything", {{"REHEARSE_SEED", "7"}});
  const auto notes = Bag(path).files().front().metadata.at("rehearse");
  EXPECT_EQ(notes.at("seed"), "7");
  EXPECT_EQ(notes.at("scenario"), "Recorded.DoesEverything");
  EXPECT_EQ(Bag(path).truncation(), std::nullopt);

  const std::vector<Json> lines = cat(path);
  EXPECT_EQ(on_topic(lines, "/out").at(0)["data"], 42);
  const std::vector<Json> call = on_topic(lines, "/check/_service_event");
  EXPECT_EQ(call.at(0)["request"][0]["robot_id"], "r1");
  EXPECT_EQ(call.at(1)["response"][0]["allowed"], true);
  EXPECT_EQ(call.at(0)["info"]["sequence_number"], call.at(1)["info"]["sequence_number"]);

  const std::vector<Json> goals = on_topic(lines, "/navigate/_action/send_goal/_service_event");
  EXPECT_EQ(goals.at(0)["request"][0]["goal"]["x"], 1000);
  EXPECT_EQ(goals.back()["response"][0]["accepted"], false);
  const Json id = goals.at(0)["request"][0]["goal_id"];
  EXPECT_EQ(on_topic(lines, "/navigate/_action/feedback").at(0),
            (Json{{"goal_id", id}, {"feedback", {{"progress", 50}}}}));
  EXPECT_EQ(on_topic(lines, "/navigate/_action/cancel_goal/_service_event")
                .at(0)["request"][0]["goal_info"]["goal_id"],
            id);
  EXPECT_EQ(
      on_topic(lines, "/navigate/_action/get_result/_service_event").at(1)["response"][0]["status"],
      5);
}

TEST(ScenarioRecording, WorksInTheLiveWorld) {
  const Scratch folder;
  const std::vector<Json> lines =
      cat(record_specimen(folder, "DoesEverything", {{"REHEARSE_WORLD", "live"}}));
  EXPECT_EQ(on_topic(lines, "/out").size(), 1);
  EXPECT_EQ(on_topic(lines, "/check/_service_event").size(), 2);
}

TEST(ScenarioRecording, TheSameSeedGivesTheSameBytes) {
  const auto bytes_of = [](const char* seed) {
    return read_file(record_specimen(Scratch(), "DoesEverything", {{"REHEARSE_SEED", seed}}));
  };
  EXPECT_TRUE(bytes_of("3") == bytes_of("3"));
  EXPECT_FALSE(bytes_of("3") == bytes_of("4"));
}

TEST(ScenarioRecording, EndsWithTheFailure) {
  const Json last = cat(record_specimen(Scratch(), "Fails")).back();
  EXPECT_EQ(last["topic"], "/rehearse/failure");
  EXPECT_THAT(last["data"]["data"], HasSubstr("expect \"/never\" timed out"));
}

TEST(ScenarioRecording, HasAllThatCameBeforeACrash) {
  const Scratch folder;
  const Bag bag(record_specimen(folder, "Crashes"));
  EXPECT_THAT(numbers_in(bag, {.topics = {{"/n"}}}), ElementsAre(1, 2));
  EXPECT_TRUE(bag.truncation());
}

TEST(ScenarioRecording, FailsTheScenarioInPlaceOfWritingOverAFile) {
  const Scratch folder;
  const std::string path = write_file(folder / "Recorded.DoesEverything.mcap", "precious");
  const Finished run =
      run_to_end(specimens("Recorded.DoesEverything", {{"REHEARSE_RECORD", folder.path()}}));
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr("Rehearse did not write it"));
  EXPECT_EQ(read_file(path), "precious");
}

TEST(ScenarioRecording, OfAReplayIsInTheBagsTime) {
  const Scratch folder;
  const std::string input = make_bag(folder / "in.mcap", counting("/in", 3, 1s));
  const Bag bag(record_specimen(folder, "Replays", {{"BAG", input}}));
  EXPECT_EQ(bag.start(), epoch - 1s);
  EXPECT_EQ(bag.messages({{{"/in"}}}).next()->time, epoch);
}

// ros2/rosbag2#1254
TEST(ScenarioRecording, AHundredReplaysUnderLoadAndAtAnyRateGiveIdenticalBytes) {
  const Scratch folder;
  const std::string input = make_bag(folder / "in.mcap", counting("/in", 300, 7ms));
  std::vector<std::jthread> load;
  load.reserve(2);
  for (int i = 0; i < 2; ++i) {
    load.emplace_back([](const std::stop_token& stop) {
      while (!stop.stop_requested()) continue;
    });
  }
  std::set<std::string> recordings;
  for (int run = 1; run <= 100; ++run) {
    const Scratch own;
    const std::string path =
        record_specimen(own, "Replays", {{"BAG", input}, {"RATE", std::to_string(run)}});
    recordings.insert(read_file(path));
    ASSERT_EQ(numbers_in(Bag(path), {{{"/out"}}}).size(), 300);
    ASSERT_EQ(numbers_in(Bag(path), {{{"/slow"}}}).size(), 107);
  }
  EXPECT_EQ(recordings.size(), 1);
}

// Humble's executor orders callbacks by their addresses.
TEST(ScenarioRecording, NeitherItNorAnEarlierTestMovesAnObject) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "Under a sanitizer, addresses are not fixed.";
#endif
  const Scratch folder;
  const std::string input = make_bag(folder / "in.mcap", counting("/in", 3, 1s));
  const auto heap_of = [&](const char* filter, const std::string& record) {
    const std::string output =
        run_to_end(specimens(filter, {{"BAG", input}, {"REHEARSE_RECORD", record}})).output;
    const size_t start = output.find("heap=");
    return output.substr(start, output.find(';', start) - start);
  };
  const std::string alone = heap_of("Warming.Prints*", "");
  EXPECT_TRUE(heap_of("Warming.Prints*", folder.path()) == alone);
  EXPECT_TRUE(heap_of("Warming*", "") == alone);
}

TEST(ScenarioRecording, HasLifecyclesAndFaults) {
  const Scratch folder;
  const std::vector<Json> events =
      on_topic(cat(record_specimen(folder, "Supervises")), "/rehearse/lifecycle");
  ASSERT_GE(events.size(), 2);
  EXPECT_EQ(events[events.size() - 2],
            Json({{"node", "counter"}, {"change", "injected"}, {"detail", "stall"}}));
  EXPECT_EQ(events.back()["change"], "stale");
}

TEST(ScenarioRecording, IsDrawn) {
  const Scratch folder;
  const std::string path = record_specimen(folder, "Supervises");
  const Ran dataflow = program({"graph", path});
  EXPECT_EQ(dataflow.code, 0) << dataflow.err;
  EXPECT_EQ(dataflow.out, R"-(flowchart LR
  n0["/counter"]
  n1["/doubler"]
  n2["/user"]
  n3(["/in (std_msgs/msg/Int32)"])
  n4(["/out (std_msgs/msg/Int32)"])
  n0 --> n3
  n1 --> n4
  n3 --> n1
)-");
  EXPECT_THAT(program({"graph", path, "--view", "bring-up"}).out,
              testing::AllOf(HasSubstr("n0 --> n1"), HasSubstr("n3 -. lent .-> n2"),
                             HasSubstr("n4 -. provides .-> n3")));
}

TEST(ScenarioRecording, IsLinted) {
  const Scratch folder;
  const std::string path = record_specimen(folder, "Supervises");
  const Ran strict = program({"lint", path});
  EXPECT_EQ(strict.code, 1);
  EXPECT_EQ(
      strict.out,
      "qos:/in: the reliability is best_effort from /counter, but reliable is needed by /doubler\n"
      "unread:/out: published by /doubler, and nobody reads it\n2 findings.\n");

  const Ran lenient = program(
      {"lint", path, "--allow", "qos:/in", "--allow-file", write_file(folder / "allow", "/out\n")});
  EXPECT_EQ(lenient.code, 0);
  EXPECT_EQ(lenient.out, "No findings.\n");
}

TEST(ScenarioRecording, IsNotLintedIfItWasCutShortOrHasNoGraph) {
  const Scratch folder;
  const Ran cut = program({"lint", record_specimen(folder, "Crashes")});
  EXPECT_EQ(cut.code, 2);
  EXPECT_THAT(cut.err, HasSubstr("Lint needs the whole scenario"));
  const Ran plain = program({"lint", make_bag(folder / "plain.mcap", {{0s, "/n", number(1)}})});
  EXPECT_EQ(plain.code, 2);
  EXPECT_THAT(plain.err, HasSubstr("REHEARSE_RECORD"));
}

}  // namespace
}  // namespace rehearse::test
