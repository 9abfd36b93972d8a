// What no seed may do, and what some seed must.

#include <atomic>
#include <mutex>
#include <thread>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

constexpr uint64_t many = 40;

SCENARIO(AnySeed, DeliversAllOfAPublishersMessagesInOrderAndInTime, .seeds = many) {
  std::map<std::string, std::vector<int>> heard;
  const auto listener = node("listener");
  for (const std::string topic : {"/a", "/b"}) {
    listener->create_subscription<Int32>(
        topic,
        [&, topic](const Int32& sent) {
          heard[topic].push_back(sent.data);
          EXPECT_LT(now() - std::chrono::nanoseconds(sent.data), 2500us);
        },
        Qos{.depth = Qos::keep_all});
  }
  const auto talker = node("talker");
  talker->create_wall_timer(700us, [a = talker->create_publisher<Int32>("/a"),
                                    b = talker->create_publisher<Int32>("/b")] {
    for (const auto& out : {a, b}) out.publish(number(static_cast<int>(now().count())));
  });
  sleep_for(20ms);
  for (const char* topic : {"/a", "/b"}) EXPECT_EQ(heard[topic], values(messages<Int32>(topic)));
}

SCENARIO(AnySeed, HasDoneWhatWasDueByTheEndOfAWait, .seeds = many) {
  launch<Metronome>();
  launch<Doubler>({.remap = {{"in", "tick"}}});
  sleep_for(1s);
  EXPECT_EQ(messages<Int32>("/out").size(), 10U);
  publish("/tick", number(1));
  EXPECT_EQ(latest<Int32>("/out").data, 2);
  EXPECT_EQ(now(), 1s);
}

SCENARIO(AnySeed, KeepsAThreadWithinItsJitter, .seeds = many, .jitter = 2ms) {
  const auto work = [&] {
    const Duration due = now() + 10ms;
    std::this_thread::sleep_for(10ms);
    std::mutex own;
    for (int i = 0; i < 100; ++i) const std::lock_guard lock(own);
    EXPECT_GE(now(), due);
    EXPECT_LT(now(), due + 2ms);
  };
  const std::jthread first(work);
  const std::jthread second(work);
}

SCENARIO(AnySeed, LetsTheThreadRunThatAnotherSpinsFor, .seeds = many) {
  std::mutex mutex;
  bool is_set = false;
  std::atomic<bool> is_yielded_to = false;
  const std::jthread setter([&] {
    const std::lock_guard lock(mutex);
    is_yielded_to = is_set = true;
  });
  const std::jthread yielder([&] {
    while (!is_yielded_to) std::this_thread::yield();
  });
  std::jthread([&] {
    for (bool is_seen = false; !is_seen;) {
      const std::lock_guard lock(mutex);
      is_seen = is_set;
    }
  }).join();
  EXPECT_TRUE(is_yielded_to);
}

SCENARIO(AnySeed, TakesNoContentionForALoop, .seeds = 12) {
  constexpr int rounds = 60'000;
  std::mutex mutex;
  int count = 0;
  const auto work = [&] {
    for (int i = 0; i < rounds; ++i) {
      const std::lock_guard lock(mutex);
      ++count;
    }
  };
  {
    const std::jthread first(work);
    const std::jthread second(work);
  }
  EXPECT_EQ(count, 2 * rounds);
}

SCENARIO(AnySeed, RunsNoMockWhileTheBodyIsAtALock, .seeds = many) {
  int calls = 0;
  mock_service<SafetyCheck>("/check", [&](const SafetyCheck::Request& /*request*/) {
    ++calls;
    return SafetyCheck::Response();
  });
  node("client")->create_client<SafetyCheck>("/check").call(SafetyCheck::Request(),
                                                            [](const auto& /*response*/) {});
  std::mutex mutex;
  for (int i = 0; i < 20; ++i) const std::lock_guard lock(mutex);
  EXPECT_EQ(calls, 0);
  settle();
  EXPECT_EQ(calls, 1);
}

FAILING_SCENARIO(AnySeed, StillSeesAZeroTimeLoop, SAYS("a zero-time loop", "6 of 6 seeds failed"),
                 .zero_time_limit = 100, .seeds = 6) {
  const auto echo = node("echo");
  echo->create_subscription<Int32>(
      "/n", [out = echo->create_publisher<Int32>("/n")](const Int32& in) { out.publish(in); });
  publish("/n", number(1));
}

FAILING_SCENARIO(SomeSeed, UsesMostOfTheLatency, SAYS("failed in this way"), .seeds = many,
                 .latency = 50ms, .jitter = 0s) {
  launch<Doubler>();
  publish("/in", number(1), {.settle = false});
  EXPECT_LT(expect_event(message<Int32>("/out")).time, 25ms);
}

SCENARIO(NoSeed, MovesTheClockWithoutLatencyAndJitter, .seeds = many, .latency = 0s, .jitter = 0s) {
  launch<Metronome>();
  launch<Doubler>({.remap = {{"in", "tick"}}});
  EXPECT_EQ(expect_event(message<Int32>("/out")).time, 100ms);
}

/// Whether a message is overtaken by one that the scenario sends after a sleep.
bool is_overtaken_after(Duration pause) {
  static std::vector<int> heard;
  const auto listener = node("listener");
  for (const char* topic : {"/a", "/b"})
    listener->create_subscription<Int32>(topic, [](const Int32& in) { heard.push_back(in.data); });
  Scenario::publish("/a", number(1), {.settle = false});
  Scenario::sleep_for(pause);
  Scenario::publish("/b", number(2));
  return heard.front() == 2;
}

FAILING_SCENARIO(SomeSeed, LetsAnUnsettledMessageOutlastAShortSleep, SAYS("is_overtaken_after"),
                 .seeds = many) {
  EXPECT_FALSE(is_overtaken_after(100us));
}

SCENARIO(AnySeed, DeliversAnUnsettledMessageWithinItsBounds, .seeds = many) {
  EXPECT_FALSE(is_overtaken_after(2ms));
}

}  // namespace
}  // namespace rehearse::test
