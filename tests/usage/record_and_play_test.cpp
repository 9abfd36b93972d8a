// The `rehearse` program on a live graph.

#include <csignal>

#include <rehearse/kernel/posix.hpp>
#include <rosgraph_msgs/msg/clock.hpp>

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

void await_count(const std::string& path, uint64_t count) {
  // A file that is being written can be caught between two writes.
  Scenario::eventually(
      [&] {
        uint64_t found = 0;
        error_of([&] {
          for ([[maybe_unused]] const auto& message : Bag(path).messages({{{"/n"}}})) ++found;
        });
        return found == count;
      },
      {.timeout = 30s});
}

LIVE(Record, KeepsTopicsWithTheirSchemasAndQosUntilItIsInterrupted) {
  const Scratch folder;
  publish("/n", number(-1), {.qos = Qos::latched(100)});
  publish("/other", number(0), {.qos = Qos::latched()});
  const Process recorder =
      launch_process({REHEARSE_PROGRAM, "record", folder / "run", "-t", "/n"}, {.exit_code = 0});
  await_count(folder / "run", 1);
  for (int i = 0; i < 3; ++i) publish("/n", number(i), {.qos = Qos::latched(100)});
  await_count(folder / "run", 4);
  // Its output is a terminal.
  eventually([&] { return recorder.output().find("\rRecorded 4 messages") != std::string::npos; },
             {.timeout = 30s});
  kill(recorder.pid(), SIGINT);
  expect_exit(recorder, {.timeout = 30s});

  const Bag bag(folder / "run");
  EXPECT_EQ(bag.truncation(), std::nullopt);
  EXPECT_THAT(numbers_in(bag), ElementsAre(-1, 0, 1, 2));
  EXPECT_EQ(bag.topics().at(0).schema, "int32 data\n");
  EXPECT_TRUE(bag.topics().at(0).offers.at(0).is_latched());
  EXPECT_LT(std::chrono::abs(bag.end() - sim_time()), 10min);
}

/// Returns once it has recorded a first message of "/n".
Process recorder_of_n(const std::string& path, int exit_code) {
  Scenario::publish("/n", text("first"), {.qos = Qos::latched()});
  Process recorder = Scenario::launch_process({REHEARSE_PROGRAM, "record", path, "-t", "/n"},
                                              {.exit_code = exit_code});
  await_count(path, 1);
  return recorder;
}

std::string output_at_exit(const Process& recorder) {
  kill(recorder.pid(), SIGINT);
  Scenario::expect_exit(recorder, {.timeout = 30s});
  return recorder.output();
}

LIVE(Record, KeepsWhenAMessageWasSent) {
  const Scratch folder;
  const Duration before = std::chrono::system_clock::now().time_since_epoch();
  publish("/n", number(1), {.qos = Qos::latched()});
  const Duration after = std::chrono::system_clock::now().time_since_epoch();
  const Process recorder = launch_process({REHEARSE_PROGRAM, "record", folder / "a.mcap"});
  await_count(folder / "a.mcap", 1);
  recorder.interrupt();
  const Bag bag(folder / "a.mcap");
  for (const BagMessage& message : bag.messages({{{"/n"}}})) {
    EXPECT_GE(message.publish_time, before);
    EXPECT_LE(message.publish_time, after);
    EXPECT_GT(message.time, after);
  }
}

LIVE(Record, AScenarioKeepsWhenAnotherProcessSentAMessage) {
  const Scratch folder;
  launch_process({PEER_PROGRAM, "burster"});
  publish("/go", number(0), {.timeout = 30s});
  const Duration watched_at = std::chrono::system_clock::now().time_since_epoch();
  record(folder / "a.mcap", {.topics = "/latched"});
  expect<Int32>("/latched");
  const Bag bag(folder / "a.mcap");
  BagReader reader = bag.messages();
  const BagMessage& message = *reader.next();
  EXPECT_LT(message.publish_time, watched_at);
  EXPECT_GT(message.publish_time, watched_at - 10min);
  EXPECT_GT(message.time, message.publish_time);
}

LIVE(Record, FailsIfItLeavesOutAPublisherOfAnotherType) {
  const Scratch folder;
  const Process recorder = recorder_of_n(folder / "a.mcap", 2);
  launch_process({PEER_PROGRAM, "metronome", "--ros-args", "-r", "tick:=n"});
  eventually([&] { return recorder.output().find("Int32 is not") != std::string::npos; },
             {.timeout = 30s});
  output_at_exit(recorder);
}

LIVE(Record, FailsIfMessagesWereLost) {
  if (environment("RMW_IMPLEMENTATION") == "rmw_cyclonedds_cpp")
    GTEST_SKIP() << "rmw_cyclonedds does not number messages.";
  const Scratch folder;
  const Process recorder = recorder_of_n(folder / "a.mcap", 2);
  recorder.inject(Fault::stall());
  // That is more than its socket holds, and the publisher keeps only the last.
  const PublishOptions options{.qos = Qos::latched()};
  for (int i = 0; i < 600; ++i) publish("/n", text(std::string(60'000, 'x')), options);
  publish("/n", text("last"), options);
  recorder.clear_fault();
  eventually(
      [&] {
        bool has_last = false;
        error_of([&] {
          const Bag bag(folder / "a.mcap");
          for (const BagMessage& each : bag.messages()) has_last = each.as<String>().data == "last";
        });
        return has_last;
      },
      {.timeout = 30s});
  EXPECT_THAT(output_at_exit(recorder), testing::ContainsRegex("lacks [0-9]+ messages of /n"));
}

LIVE(Record, DoesNotReplaceAnEarlierRecording) {
  const Scratch folder;
  const std::string path = make_bag(folder / "a.mcap", counting("/n", 2, 1s));
  expect_exit(launch_process({REHEARSE_PROGRAM, "record", path}, {.exit_code = 2}),
              {.timeout = 30s});
  EXPECT_EQ(Bag(path).count(), 2);
}

/// On Zenoh, `play` needs `--network`, with which it stays on the scenario's router.
std::vector<std::string> play_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {REHEARSE_PROGRAM, "play"});
  if (is_on_zenoh()) arguments.emplace_back("--network");
  return arguments;
}

LIVE(Play, PublishesEveryMessageAndTheClock) {
  const Scratch folder;
  launch<Doubler>({}, Qos{.depth = 100});
  watch<rosgraph_msgs::msg::Clock>("/clock");
  const Process player = launch_process(
      play_command({make_bag(folder / "a.mcap", counting("/n", 50, 100ms)), "--remap", "/n:=/in",
                    "--rate", "20", "--from", "0.5", "--subscribers", "1"}),
      {.exit_code = 0});
  const std::vector<int> heard = values(expect_count<Int32>("/out", 45, {.timeout = 30s}));
  EXPECT_EQ(heard.front(), 10);
  EXPECT_EQ(heard.back(), 98);
  expect("/clock", matches({{"clock.sec", epoch / 1s}}));
  expect_exit(player, {.timeout = 30s});
}

LIVE(Play, OffersTheRecordedQosAndExplainsAMismatch) {
  const Scratch folder;
  watch<Int32>("/out");
  launch<Doubler>();
  const std::string bag = make_bag(folder / "a.mcap", {{0s, "/in", number(1), Qos::sensor_data()}});
  const Process player = launch_process(play_command({bag, "--subscribers", "1"}));
  eventually(
      [&] { return player.output().find("the bag offers best_effort") != std::string::npos; },
      {.timeout = 30s});
  refute_message("/out");
  player.stop();
  launch_process(play_command({bag, "--subscribers", "1", "--adapt-qos", "/in"}), {.exit_code = 0});
  expect("/out", data(2), {.timeout = 30s});
}

}  // namespace
}  // namespace rehearse::test
