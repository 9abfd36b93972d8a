// Scenarios for the tests of exploring, which run this as a whole program. Most fail on purpose.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <random>
#include <thread>

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

/// Which of `count` timers that are due at once fires first, from 0.
int winner_of(int count) {
  for (int i = 0; i < count; ++i) {
    const auto unit = node("n" + std::to_string(i));
    unit->create_wall_timer(
        1s, [i, out = unit->create_publisher<Int32>("/n")] { out.publish(number(i)); });
  }
  return Scenario::expect<Int32>("/n").data;
}

SCENARIO(Searched, Passes) {
  std::cout << "chatter\n";
  winner_of(2);
}

SCENARIO(Searched, IsSkipped) { GTEST_SKIP(); }

SCENARIO(Searched, DependsOnOrder) { EXPECT_EQ(winner_of(2), 0) << "<&\">\x01"; }

SCENARIO(Searched, EndsInEveryWay, .hang_limit = 1s, .check_determinism = false) {
  const int winner = winner_of(4);
  if (winner == 1) std::abort();
  if (winner == 2) {
    std::mutex mutex;
    const std::lock_guard lock(mutex);
    std::thread([&] { const std::lock_guard again(mutex); }).join();
  }
  if (winner != 3) return;
  for (;;) pause();
}

SCENARIO(Searched, HasItsOwnSeeds, .seeds = 7) { winner_of(2); }

SCENARIO(Searched, IsPinned, .seed = 12) {
  std::cout << "draw=" << std::random_device()() << ";\n";
}

SCENARIO(Searched, Draws) { std::cout << "draw=" << std::random_device()() << ";\n"; }

SCENARIO(Searched, FailsByChance) { EXPECT_NE(std::random_device()() % 8, 3U); }

SCENARIO(Searched, ChecksAnExactTime) {
  launch<Metronome>();
  EXPECT_EQ(expect_event(message<Int32>("/tick")).time, 100ms);
}

SCENARIO(Searched, PublishesItsPid) { feed("/n", {1, getpid()}); }

SCENARIO(Searched, MayPublishItsPid, .check_determinism = false) { feed("/n", {1, getpid()}); }

/// Every fork of one invocation has the same number here, as it has the same addresses.
const pid_t invocation = getpid();

SCENARIO(Searched, DependsOnItsInvocation) { feed("/n", {1, invocation}); }

SCENARIO(Searched, FailsWithItsPid) {
  const int winner = winner_of(2);
  if (winner == 1) feed("/pid", {getpid()});
  EXPECT_EQ(winner, 0);
}

SCENARIO(Searched, ReplaysATemporaryFile) {
  const Scratch folder;
  launch<Doubler>();
  replay(make_bag(folder / "a.mcap", counting("/in", 3, 10ms)));
  expect_count<Int32>("/out", 3);
}

SCENARIO(Searched, HasAnIdleProperty) {
  winner_of(2);
  whenever(message("/n", data(5)), message("/n"), 2s, {.allow_inconclusive = true});
}

SCENARIO(Searched, LosesAnAnswer) {
  whenever(message<Int32>("/n", data(0)), message("/n", data(1)), 1min);
  winner_of(2);
  settle();
}

SCENARIO(Searched, FailsOnlyOnce) {
  const std::string mark = std::getenv("MARK");
  ASSERT_TRUE(std::filesystem::exists(mark)) << write_file(mark, "");
}

SCENARIO(Searched, FailsTheThirdTime) {
  const std::string mark = std::getenv("MARK");
  EXPECT_NE(read_file(write_file(mark, read_file(mark) + "x")), "xxx");
}

SCENARIO(Searched, FailsAtExit) {
  (void)std::atexit([] { _exit(3); });
}

SCENARIO(Searched, KillsItsWorker) {
  if (getppid() != invocation) kill(getppid(), SIGKILL);
}

/// Has one of everything that a timeline shows.
SCENARIO(Pictured, FailsAfterEverything) {
  launch<Doubler>();
  launch<Navigator>();
  const auto metronome = launch<Metronome>();
  mock_service<SafetyCheck>("/check", SafetyCheck::Response().set__allowed(true));
  const std::string markup = "</script><img src=x onerror='window.isHacked=1'><!--<script>&amp;";
  node("reader")->create_subscription<String>("/text", [](const String& /*text*/) {});
  publish("/text", text(markup));
  inject("/in", LinkFault::drop(), {.times = 1});
  publish("/in", number(1));
  inject("/in", LinkFault::delay(30ms));
  publish("/in", number(21));
  sleep_for(350ms);
  call_service<SafetyCheck>("/check", SafetyCheck::Request().set__robot_id("r1"));
  expect_result(send_goal<Navigate>("/navigate", to(2)));
  metronome.inject(Fault::stall());
  ADD_FAILURE() << markup;
}

SCENARIO(Pictured, Crashes) {
  feed("/n", {1, 2});
  std::abort();
}

SCENARIO(Pictured, HasAHundredThousandEvents) {
  launch<Doubler>();
  mock_publisher<Int32>("/in", 1ms, [count = 0]() mutable { return number(++count % 1000); });
  sleep_for(50s);
}

}  // namespace
}  // namespace rehearse::test
