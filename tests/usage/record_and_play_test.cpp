// The `rehearse` program on a live graph.

#include <csignal>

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

LIVE(Record, DoesNotReplaceAnEarlierRecording) {
  const Scratch folder;
  const std::string path = make_bag(folder / "a.mcap", counting("/n", 2, 1s));
  expect_exit(launch_process({REHEARSE_PROGRAM, "record", path}, {.exit_code = 2}),
              {.timeout = 30s});
  EXPECT_EQ(Bag(path).count(), 2);
}

LIVE(Play, PublishesEveryMessageAndTheClock) {
  const Scratch folder;
  launch<Doubler>({}, Qos{.depth = 100});
  watch<rosgraph_msgs::msg::Clock>("/clock");
  const Process player = launch_process(
      {REHEARSE_PROGRAM, "play", make_bag(folder / "a.mcap", counting("/n", 50, 100ms)), "--remap",
       "/n:=/in", "--rate", "20", "--from", "0.5", "--subscribers", "1"},
      {.exit_code = 0});
  const std::vector<int> heard = values(expect_count<Int32>("/out", 45, {.timeout = 30s}));
  EXPECT_EQ(heard.front(), 10);
  EXPECT_EQ(heard.back(), 98);
  expect("/clock", matches({{"clock.sec", epoch / 1s}}));
  expect_exit(player, {.timeout = 30s});
}

}  // namespace
}  // namespace rehearse::test
