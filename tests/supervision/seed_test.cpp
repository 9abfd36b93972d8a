// The statements of embassy-supervisor's guide to testing on a desktop, in its order.

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

Task<> net(Worker& self) {
  self.set_ready();
  co_await self.stop_requested();
}

Task<> http(Worker& self) {
  while (co_await self.tick(100ms)) self.beat();
}

SCENARIO(Desktop, ReportsAStall) {
  Graph graph;
  auto& network = graph.node("net", net);
  auto& server = graph.node("http", http, {.deps = {ready(network)}, .beat_timeout = 500ms});
  auto& supervisor = supervise(graph);
  ASSERT_TRUE(supervisor.start());
  server.inject(Fault::stall());
  sleep_for(1s);
  EXPECT_TRUE(server.is_stale());
}

SCENARIO(Desktop, CyclesWhileAnotherThreadWatches) {
  std::atomic<bool> is_done = false;
  std::atomic<uint64_t> lives_seen = 0;
  Graph graph;
  graph.node("net", net);
  auto& server = graph.node("http", http, {.deps = {ready("net")}});
  auto& supervisor = quietly(graph);
  std::thread watcher([&] {
    for (; !is_done; std::this_thread::sleep_for(5ms)) {
      if (const uint64_t life = server.lives(); server.is_running()) lives_seen = life;
    }
  });

  for (uint64_t cycle = 1; cycle <= 3; ++cycle) {
    EXPECT_TRUE(supervisor.start());
    eventually([&] { return lives_seen == cycle; });
    EXPECT_TRUE(supervisor.teardown());
    EXPECT_TRUE(server.has_exited());
  }
  is_done = true;
  watcher.join();
}

SCENARIO(Desktop, LogsBringUpTeardownAndStaleReports) {
  Graph graph;
  graph.node("mute", never_ready, {.beat_timeout = 10ms});
  testing::internal::CaptureStderr();
  auto& supervisor = supervise(graph);
  EXPECT_TRUE(supervisor.start());
  expect_event(stale("mute"));
  EXPECT_TRUE(supervisor.teardown());
  const std::string printed = testing::internal::GetCapturedStderr();

  for (const char* line : {"bring-up begins", "mute: started", "mute: stale: no beat for 10 ms",
                           "teardown begins", "mute: exited: stopped", "teardown is complete"}) {
    expect_log(line, {.logger = "supervisor"});
    EXPECT_THAT(printed, testing::HasSubstr(line));
  }
}

SCENARIO(Sim, HappyPathsTakeNoTime) {
  Graph graph;
  auto& slot = graph.resource<int>("number");
  auto& executor = graph.executor("side");
  executor.provide();
  graph.node(
      "maker",
      [](Worker& self, Provider<int> out) -> Task<> {
        out.provide(1);
        co_await idle(self);
      },
      {}, provides(slot));
  graph.node("user", borrowing, {.deps = {ready("maker")}, .executor = &executor}, lend(slot));
  graph.thread("thread", [](ThreadWorker& self) { self.stop_requested(); }, {.deps = {"user"}});
  auto& supervisor = quietly(graph);

  EXPECT_TRUE(supervisor.start());
  EXPECT_TRUE(supervisor.teardown());
  EXPECT_EQ(now(), 0s);
}

SCENARIO(Sim, TimePassesToShowEachGateFaultAndAShutdownTimeout) {
  Graph graph;
  auto& homeless = graph.node("homeless", idle, {.executor = &graph.executor("core1")});
  auto& poor = graph.node("poor", borrowing, {}, lend(graph.resource<int>("money")));
  auto& mute = graph.node("mute", never_ready);
  auto& waiting = graph.node("waiting", idle, {.deps = {ready(mute)}});
  auto& deaf = graph.node("deaf", never_stops);
  auto& supervisor = quietly(graph);

  EXPECT_FAULT(supervisor.start_node(homeless), "homeless", Kind::ExecutorSlotEmpty, "core1");
  EXPECT_EQ(now(), 100ms);
  EXPECT_FAULT(supervisor.start_node(poor), "poor", Kind::ResourceMissing, "money");
  EXPECT_EQ(now(), 200ms);
  EXPECT_FAULT(supervisor.apply_control(waiting, Control::Activate), "waiting",
               Kind::ReadyDepTimeout, "mute");
  EXPECT_EQ(now(), 300ms);
  EXPECT_TRUE(supervisor.start_node(deaf));
  EXPECT_FAULT(supervisor.stop_node(deaf), "deaf", Kind::ShutdownTimeout, "");
  EXPECT_EQ(now(), 2300ms);
}

SCENARIO(Sim, AnotherThreadAdvancesTheClockWhileTheBodyWaits) {
  Graph graph;
  auto& deaf = graph.node("deaf", never_stops, {.beat_timeout = 400ms});
  auto& supervisor = up(graph);
  std::vector<bool> staleness;
  std::thread clock([&] {
    for (int i = 0; i < 3; ++i) {
      advance_time(200ms);
      staleness.push_back(deaf.is_stale());
    }
  });

  EXPECT_FAULT(supervisor.stop_node(deaf), "deaf", Kind::ShutdownTimeout, "");
  clock.join();
  EXPECT_THAT(staleness, ElementsAre(false, false, true));
}

SCENARIO(Sim, AnotherThreadAdvancesTheClockWhileTheBodyJoinsIt) {
  Graph graph;
  graph.node("counter", count_up, {}, writes<Int32>("count"));
  up(graph);
  size_t seen = 0;

  std::thread([&] {
    advance_time(500ms);
    seen = messages<Int32>("count").size();
  }).join();

  EXPECT_EQ(now(), 500ms);
  EXPECT_EQ(seen, 50);
}

SCENARIO(Desktop, TwoThreadsAdvanceManualTimeAndBothCount, .use_sim_time = SimTime::Manual) {
  std::thread other([] { advance_time(30ms); });
  advance_time(50ms);
  other.join();
  EXPECT_EQ(sim_time(), 80ms);
}

SCENARIO(Desktop, NodesAreRunningAsTheWaveCompletes) {
  Graph graph;
  auto& network = graph.node("net", net);
  auto& server = graph.node("http", http, {.deps = {ready(network)}});
  EXPECT_FALSE(network.is_running() || server.is_running() || server.has_exited());
  up(graph);
  EXPECT_TRUE(network.is_running() && server.is_running());
}

SCENARIO(Desktop, AGateFaultNamesTheNodeAndTheGate) {
  Graph graph;
  graph.node("http", http, {.deps = {ready(graph.node("net", never_ready))}});

  const NodeFault fault = quietly(graph).start().error();

  EXPECT_EQ(to_text(fault),
            R"(ReadyDepTimeout of "http": after 100 ms, its dependency "net" is not ready)");
  EXPECT_EQ(fault.gate, "net");
  EXPECT_FALSE(graph["http"].is_running());
}

SCENARIO(Desktop, ADeactivatedNodeIsDisabledAndNotRunning) {
  Graph graph;
  auto& ota = graph.node("ota", idle);
  ASSERT_TRUE(up(graph).apply_control(ota, Control::Deactivate));
  EXPECT_TRUE(ota.is_disabled());
  EXPECT_FALSE(ota.is_running());
}

SCENARIO(Desktop, AnExitValueIsTakenOnce) {
  Graph graph;
  auto& probe = graph.node("probe", [](Worker& self) -> Task<std::unique_ptr<std::string>> {
    co_await self.stop_requested();
    co_return std::make_unique<std::string>("report");
  });
  auto& supervisor = up(graph);
  EXPECT_FALSE(probe.exit_slot().take());

  ASSERT_TRUE(supervisor.stop_node(probe));

  EXPECT_EQ(*probe.exit_slot().take().value(), "report");
  EXPECT_FALSE(probe.exit_slot().take());
}

SCENARIO(Desktop, AnInjectedSampleAdvancesAConsumersBeat) {
  Graph graph;
  auto& consumer = graph.node(
      "consumer",
      [](Worker& self, Receiver<Int32> samples) -> Task<> {
        while (co_await self.next(samples)) self.beat();
      },
      {}, reads<Int32>("samples"));
  EXPECT_EQ(consumer.ticks_since_beat(), forever);
  up(graph);
  sleep_for(100ms);
  EXPECT_GE(consumer.ticks_since_beat(), 100ms);

  const Duration sent = now();
  publish("samples", number(1));

  eventually([&] { return consumer.ticks_since_beat() < now() - sent + 50ms; });
}

SCENARIO(Desktop, AStalledNodeGoesStaleAndRecovers) {
  Graph graph;
  auto& staller = graph.node("staller", count_up, {.beat_timeout = 300ms}, writes<Int32>("count"));
  up(graph);

  ASSERT_TRUE(staller.inject(Fault::stall()));
  const Mark stalled = mark();
  expect_event(stale(staller), {.since = stalled});
  EXPECT_TRUE(staller.is_stale() && staller.is_running());
  refute_message<Int32>("count", {}, {.timeout = briefly, .since = stalled});

  staller.clear_fault();
  expect_sequence({message<Int32>("count"), recovered(staller)}, {.since = stalled});
}

SCENARIO(Desktop, AStalledNodeStillAcknowledgesAStop) {
  Graph graph;
  auto& staller = graph.node("staller", count_up, {}, writes<Int32>("count"));
  auto& supervisor = up(graph);
  staller.inject(Fault::stall());

  EXPECT_TRUE(supervisor.stop_node(staller));

  EXPECT_TRUE(staller.has_exited());
  EXPECT_TRUE(staller.exit_slot().take());
}

SCENARIO(Desktop, AWedgedNodeRunsOnAndAcknowledgesLate) {
  Graph graph;
  auto& wedger = graph.node("wedger", count_up, {.ack_timeout = briefly}, writes<Int32>("count"));
  auto& supervisor = up(graph);
  ASSERT_TRUE(wedger.inject(Fault::wedge()));

  EXPECT_FAULT(supervisor.stop_node(wedger), "wedger", Kind::ShutdownTimeout, "");
  expect<Int32>("count", {}, {.since = mark()});
  EXPECT_TRUE(wedger.is_running());

  wedger.clear_fault();
  expect_event(node_event(wedger, Change::Exited, "stopped"));
  EXPECT_FALSE(wedger.is_running());
}

SCENARIO(Desktop, AWorkerThatExitsWhileWedgedDropsWhatItProvidedOnItsOwnExecutor) {
  std::atomic<std::thread::id> worker_thread;
  std::atomic<std::thread::id> dropping_thread;
  Graph graph;
  auto& slot = graph.resource<std::shared_ptr<void>>("link");
  auto& executor = graph.executor("radio");
  executor.provide();
  const auto radio = [&](Worker& self, Provider<std::shared_ptr<void>> link,
                         Receiver<Int32> quit) -> Task<int> {
    worker_thread = std::this_thread::get_id();
    link.provide(on_destruction([&] { dropping_thread = std::this_thread::get_id(); }));
    co_return (co_await self.next(quit))->data;
  };
  auto& wedger =
      graph.node("wedger", radio, {.executor = &executor}, provides(slot), reads<Int32>("quit"));
  up(graph);
  wedger.inject(Fault::wedge());
  EXPECT_TRUE(slot.is_filled());

  publish("quit", number(7));

  eventually([&] { return dropping_thread.load() != std::thread::id(); });
  EXPECT_EQ(dropping_thread.load(), worker_thread.load());
  EXPECT_NE(dropping_thread.load(), std::this_thread::get_id());
  EXPECT_FALSE(slot.is_filled());
  refute_event(exited(wedger), {.timeout = briefly});
  EXPECT_TRUE(wedger.is_running() && !wedger.exit_slot().is_filled());

  wedger.clear_fault();
  expect_event(exited(wedger));
  EXPECT_EQ(wedger.exit_slot().take(), 7);
}

SCENARIO(Desktop, ACrashDestroysTheWorkerAndARestartRespawnsIt) {
  int destroyed = 0;
  Graph graph;
  auto& slot = graph.resource<int>("port");
  slot.provide(0);
  auto& crasher = graph.node(
      "crasher",
      [&](Worker& self, int& port) -> Task<int> {
        const auto local = on_destruction([&] { ++destroyed; });
        co_await borrowing(self, port);
        co_return port;
      },
      {}, lend(slot));
  auto& supervisor = up(graph);
  ASSERT_TRUE(supervisor.apply_control(crasher, Control::Restart));
  EXPECT_TRUE(crasher.exit_slot().is_filled() && !slot.is_filled());

  ASSERT_TRUE(crasher.inject(Fault::crash()));

  EXPECT_TRUE(crasher.has_exited());
  EXPECT_EQ(destroyed, 2);
  EXPECT_TRUE(slot.is_filled());
  EXPECT_FALSE(crasher.exit_slot().take());

  ASSERT_TRUE(supervisor.apply_control(crasher, Control::Restart));
  EXPECT_TRUE(crasher.is_running() && !crasher.has_exited());
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(crasher.exit_slot().take(), 3);
}

SCENARIO(Sim, AHogIsOneJumpBetweenTwoWaitsOfTheScenario) {
  Graph graph;
  auto& hogger = graph.node("hogger", beating);
  up(graph);

  ASSERT_TRUE(hogger.inject(Fault::hog(400ms)));

  std::vector<Duration> gaps;
  for (int i = 0; i < 3; ++i) {
    const Duration before = now();
    sleep_for(1ms);
    gaps.push_back(now() - before);
  }
  EXPECT_THAT(gaps, ElementsAre(400ms, 1ms, 1ms));
}

SCENARIO(Desktop, AHandWrittenThreadTakesOnlyAWedge) {
  Graph graph;
  auto& thread = graph.thread("thread", [](ThreadWorker& self) { self.stop_requested(); },
                              {.ack_timeout = briefly});
  auto& supervisor = up(graph);

  for (const Fault& fault : {Fault::stall(), Fault::crash(), Fault::hog(1s)})
    EXPECT_EQ(thread.inject(fault).error(), InjectError::NoShell);
  ASSERT_TRUE(thread.inject(Fault::wedge()));
  EXPECT_FAULT(supervisor.stop_node(thread), "thread", Kind::ShutdownTimeout, "");
  EXPECT_TRUE(thread.is_running());

  thread.clear_fault();
  expect_event(exited(thread));
}

}  // namespace
}  // namespace rehearse::test
