// Scenarios that other tests run as a whole program, to see it from the outside. Some fail on
// purpose.

#include <sys/random.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>

#include <rehearse/kernel/posix.hpp>

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

int dirt = 0;

void make_a_mess() {
  ++dirt;
  Scenario::launch<Doubler>();
  Scenario::publish("/in", number(1), {.qos = Qos::latched()});
}

SCENARIO(Mess, Fails) {
  make_a_mess();
  expect<Int32>("/out", data(3), {.timeout = briefly});
}

SCENARIO(Mess, Throws) {
  make_a_mess();
  throw std::runtime_error("oops");
}

SCENARIO(Mess, Crashes) {
  make_a_mess();
  std::abort();
}

SCENARIO(Mess, Hangs, .hang_limit = 1s) {
  make_a_mess();
  for (;;) pause();
}

SCENARIO(Mess, IsSkipped) { GTEST_SKIP() << "not today"; }

SCENARIO(Mess, LeavesTheNextClean) {
  EXPECT_EQ(dirt, 0);
  RecordProperty("answer", 42);
  refute_message<Int32>("/in", {.allow_absent = true});
}

SCENARIO(Specimen, Passes) { feed("/n", {1}); }

SCENARIO(Specimen, PrintsWhatVaries) {
  uint64_t bits = 0;
  ASSERT_EQ(getrandom(&bits, sizeof bits, 0), 8);
  std::cout << "trace=" << bits << ' ' << std::random_device()() << ' ';
#ifndef __SANITIZE_ADDRESS__
  std::cout << std::make_unique<int>().get();
  for (const size_t size : {8, 5000, 100'000, 8'000'000}) {
    std::cout << static_cast<void*>(std::vector<char>(size).data());
    for (void* block : {std::malloc(size), std::calloc(1, size), std::aligned_alloc(64, size)}) {
      std::cout << block;
      void* larger = std::realloc(block, 3 * size);
      std::cout << larger;
      std::free(larger);
    }
  }
#endif
  for (const char letter : std::string("abcdef"))
    std::thread([letter] { std::cout << letter; }).detach();
  settle();
  std::cout << ";\n";
}

SCENARIO(Specimen, PrintsItsPid) { std::printf("scenario=%d parent=%d\n", getpid(), getppid()); }

SCENARIO(Specimen, PrintsAGoalId) {
  mock_action<Navigate>("/navigate", arrived());
  std::printf("id=%s\n", testing::PrintToString(send_goal<Navigate>("/navigate").uuid).c_str());
}

/// Runs until it is told that the others are running too.
SCENARIO(Specimen, HearsOnlyItself, .world = World::Live, .timeout = 2min) {
  watch<Int32>("/out");
  launch_process({PEER_PROGRAM, "doubler"});
  mock_publisher("/in", 10ms, number(getpid()));
  expect("/out");
  std::puts("running");
  eventually([] { return access(environment("STOP_FILE").value_or("").c_str(), F_OK) == 0; });
  expect_count("/out", 10, {.since = mark()});
  refute_message("/out", data(negate(2 * getpid())));
}

SCENARIO(Specimen, LaunchesAFamilyAndWaits, .world = World::Live) {
  const Process family = launch_process(
      {"sh", "-c",
       "trap '' INT TERM; sleep 999 & a=$!; setsid sleep 999 & echo pids $$ $a $! end; wait"},
      {.allow_unclean_exit = true, .shutdown_timeout = briefly});
  eventually([&] { return family.output().find("end") != std::string::npos; });
  std::printf("%sscenario %d\n", family.output().c_str(), getpid());
  if (environment("WAIT")) sleep_for(2min);
}

SCENARIO(Specimen, LaunchPublishExpect, .world = World::Live) {
  watch<Int32>("/out");
  launch_process({PEER_PROGRAM, "doubler"});
  publish("/in", number(21));
  expect("/out", data(42));
}

SCENARIO(Specimen, RunsACommand) {
  EXPECT_EQ(std::system(environment("COMMAND").value_or("true").c_str()), 0);
}

SCENARIO(Specimen, JoinsTheGraph, .world = World::Live, .join_graph = true) {
  watch<Int32>("/out");
  publish("/in", number(4));
  expect("/out", data(8));
}

SCENARIO(Specimen, StaysOutOfTheGraph, .world = World::Live) {
  publish("/in", number(5), {.timeout = 2s});
}

SCENARIO(Recorded, DoesEverything) {
  launch<Doubler>();
  launch<Navigator>();
  mock_service<SafetyCheck>("/check", SafetyCheck::Response().set__allowed(true));
  publish("/in", number(21));
  expect<Int32>("/out");
  call_service<SafetyCheck>("/check", SafetyCheck::Request().set__robot_id("r1"));
  const auto goal = send_goal<Navigate>("/navigate", to(1000));
  cancel_goal(goal);
  expect_result(goal, {.status = GoalStatus::Canceled});
  node("client")->create_action_client<Navigate>("/navigate").send_goal(to(-1));
  settle();
}

SCENARIO(Recorded, Fails) { expect<Int32>("/never"); }

SCENARIO(Recorded, Supervises) {
  Graph graph;
  auto& port = graph.resource<int>("port");
  auto& counter = graph.node("counter", count_up, {.beat_timeout = 50ms},
                             writes<Int32>("in", Qos::sensor_data()));
  graph.node<Doubler>("doubler", {.deps = {counter}});
  graph.node("user", borrowing, {}, lend(port));
  auto& supervisor = quietly(graph);
  port.provide(0);
  supervisor.start();
  counter.inject(Fault::stall());
  expect_event(stale(counter));
}

SCENARIO(Recorded, Crashes) {
  feed("/n", {1, 2});
  std::abort();
}

/// Through a unit that keeps up, one that does not, and one with a timer.
SCENARIO(Recorded, Replays) {
  launch<Doubler>({}, Qos{.depth = 1})->log(LogLevel::Info, "ready");
  launch<Metronome>();
  node("slow")->create_handler(
      "copy", {.duration = 20ms},
      Ports(Input<Int32>("in", {.qos = {.depth = 2}}), Output<Int32>("slow")),
      [](const Int32& in, auto& out) { out = in; });
  sleep_for(1s);
  replay(environment("BAG").value(), {.rate = std::stod(environment("RATE").value_or("1"))});
  sleep_for(1s);
}

TEST(WarmingFirst, UsesTheTypesAndTheBagFirst) {
  Harness<Doubler> doubler;
  for (const BagMessage& message : Bag(environment("BAG").value()).messages()) {
    doubler.inject("in", message.decode());
  }
}

SCENARIO(Warming, PrintsWhereTheHeapIs) {
  launch<Doubler>();
  replay(environment("BAG").value());
  std::cout << "heap=";
  std::vector<std::vector<char>> objects;
  for (size_t size = 1; size < 4096; size += 16)
    std::cout << static_cast<void*>(objects.emplace_back(size).data());
  std::cout << ";\n";
}

}  // namespace
}  // namespace rehearse::test
