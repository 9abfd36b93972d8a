// Bring-up, teardown, modes, controls and restart policies.

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

Task<> slow(Worker& self, Duration to_be_ready, Duration to_stop) {
  co_await self.delay(to_be_ready);
  co_await idle(self);
  co_await self.delay(to_stop);
}

/// wifi <- net <- upload, and blink by itself.
class Chain : public Scenario {
 protected:
  [[nodiscard]] std::string running() const {
    std::string names;
    for (const GraphNode* each : {&wifi, &net, &upload, &blink}) {
      if (each->is_running()) names += (names.empty() ? "" : " ") + each->name();
    }
    return names;
  }

  Graph graph;
  GraphNode& upload = graph.node("upload", idle, {.deps = {ready("net")}, .ack_timeout = 1s});
  GraphNode& net = graph.node("net", idle, {.deps = {"wifi"}});
  GraphNode& wifi = graph.node("wifi", idle);
  GraphNode& blink = graph.node("blink", idle);
  Supervisor& supervisor = quietly(graph);
};

SCENARIO_F(Chain, StartsInOrderAndStopsInReverse) {
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.teardown());
  expect_sequence({started(wifi), started(net), node_event(net, Change::Ready), started(upload),
                   stopping(upload), exited(upload), stopping(net), exited(net), stopping(wifi),
                   exited(wifi)});
  EXPECT_EQ(running(), "");
}

SCENARIO_F(Chain, StartingAgainLeavesWhatIsRunning) {
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.stop_node(net));
  EXPECT_EQ(running(), "wifi upload blink");
  ASSERT_TRUE(supervisor.start());
  EXPECT_THAT((std::array{wifi.lives(), net.lives(), upload.lives()}), ElementsAre(1, 2, 1));
}

SCENARIO_F(Chain, ActivatesWithDependencies) {
  ASSERT_TRUE(supervisor.apply_control(net, Control::Activate));
  EXPECT_EQ(running(), "wifi net");
}

SCENARIO_F(Chain, StartsANodeAloneOnlyOnceItsDependenciesAreUp) {
  EXPECT_FAULT(supervisor.start_node(net), "net", Kind::ReadyDepTimeout, "wifi");
  ASSERT_TRUE(supervisor.start_node(wifi));
  EXPECT_EQ(running(), "wifi");
}

SCENARIO_F(Chain, DeactivatesDependentsFirstAndActivationBringsThemBack) {
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.apply_control(wifi, Control::Deactivate));
  expect_sequence({exited(upload), stopping(net), exited(net), stopping(wifi)});
  EXPECT_TRUE(wifi.is_disabled() && !net.is_disabled());

  ASSERT_TRUE(supervisor.teardown());
  ASSERT_TRUE(supervisor.start());
  EXPECT_EQ(running(), "blink");
  EXPECT_FAULT(supervisor.apply_control(net, Control::Restart), "net", Kind::Disabled, "");

  ASSERT_TRUE(supervisor.apply_control(wifi, Control::Activate));
  EXPECT_EQ(running(), "wifi net upload blink");
  EXPECT_FALSE(wifi.is_disabled());
}

SCENARIO_F(Chain, ANodeStaysDisabledThroughItsDependencysCycle) {
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.apply_control(upload, Control::Deactivate));
  ASSERT_TRUE(supervisor.apply_control(wifi, Control::Deactivate));
  ASSERT_TRUE(supervisor.apply_control(wifi, Control::Activate));
  ASSERT_TRUE(supervisor.apply_control(wifi, Control::Restart));
  EXPECT_EQ(running(), "wifi net blink");
}

SCENARIO_F(Chain, RestartsWithTheDependentsThatWereRunning) {
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.apply_control(net, Control::Restart));
  expect_sequence({exited(upload), exited(net), started(net), started(upload)});
  EXPECT_EQ(wifi.lives(), 1);

  ASSERT_TRUE(supervisor.stop_node(upload));
  ASSERT_TRUE(supervisor.apply_control(net, Control::Restart));
  EXPECT_EQ(running(), "wifi net blink");
}

SCENARIO_F(Chain, ANodeThatDoesNotAcknowledgeKeepsItsDependencies) {
  ASSERT_TRUE(supervisor.start());
  upload.inject(Fault::wedge());
  EXPECT_FAULT(supervisor.teardown(), "upload", Kind::ShutdownTimeout, "");
  EXPECT_EQ(running(), "wifi net upload");
  EXPECT_FAULT(supervisor.start(), "upload", Kind::ShutdownTimeout, "");

  upload.clear_fault();
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(running(), "");
}

SCENARIO_F(Chain, TakesRequestsFromOtherThreadsInOrder) {
  ASSERT_TRUE(supervisor.start());
  std::thread([this] {
    net.request(Control::Deactivate);
    net.request(Control::Activate);
  }).join();
  expect_sequence({exited(upload), exited(net), started(net), started(upload)});
}

SCENARIO(Sim, IndependentNodesComeUpAndGoDownSideBySide) {
  Graph graph;
  graph.node("a", slow, {}, 80ms, 1s);
  graph.node("b", slow, {}, 100ms, 2s);
  graph.node("c", slow, {.deps = {ready("a"), ready("b")}}, 0s, 500ms);
  auto& supervisor = quietly(graph);
  ASSERT_TRUE(supervisor.start());
  EXPECT_EQ(now(), 100ms);
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(now(), 2600ms);
}

SCENARIO(Sim, AFaultHoldsUpOnlyWhatWaitsForThatNode) {
  Graph graph;
  graph.node("late", slow, {}, 300ms, 0s);
  graph.node("hasty", idle, {.deps = {ready("late")}});
  graph.node("behind", idle, {.deps = {"hasty"}});
  graph.node("patient", idle, {.deps = {ready("late")}, .gate_timeout = 1s});
  EXPECT_FAULT(quietly(graph).start(), "hasty", Kind::ReadyDepTimeout, "late");
  EXPECT_TRUE(graph["patient"].is_running());
  EXPECT_EQ(graph["behind"].lives(), 0);
}

SCENARIO(Modes, OnDemandStartsWhenAskedForOrDependedOn) {
  Graph graph;
  auto& spare = graph.node("spare", idle, {.mode = Mode::OnDemand});
  auto& needed = graph.node("needed", idle, {.mode = Mode::OnDemand});
  auto& off = graph.node("off", idle, {.disabled = true});
  graph.node("user", idle, {.deps = {needed}});
  auto& supervisor = up(graph);
  EXPECT_TRUE(needed.is_running() && !spare.is_running() && !off.is_running());

  ASSERT_TRUE(supervisor.apply_control(spare, Control::Activate));
  ASSERT_TRUE(supervisor.start_node(off));
  EXPECT_TRUE(spare.is_running() && off.is_running());
  ASSERT_TRUE(supervisor.teardown());
  ASSERT_TRUE(supervisor.start());
  EXPECT_TRUE(!spare.is_running() && off.is_running());
}

SCENARIO(Modes, TerminateStartsAfreshWithNewCopiesOfItsArguments) {
  Graph graph;
  graph.node(
      "worker",
      [captured = 0](Worker& self, int& passed, Publisher<Int32> out) mutable -> Task<> {
        out.publish(number(++captured + ++passed));
        co_await self.stop_requested();
      },
      {}, 10, writes<Int32>("sum"));
  ASSERT_TRUE(up(graph).apply_control(graph["worker"], Control::Restart));
  EXPECT_THAT(values(messages<Int32>("sum")), ElementsAre(12, 12));
}

SCENARIO(Modes, PauseGoesOnInPlaceForEveryKind) {
  std::vector<std::string> hooks;
  Graph graph;
  auto& slot = graph.resource<int>("port");
  slot.provide(0);
  const NodeSpec spec{.mode = Mode::Pause, .beat_timeout = amply};
  graph.node(
      "worker",
      [&](Worker& self, int& /*port*/) -> Task<> {
        self.on_pause([&] { hooks.emplace_back("pause"); });
        self.on_resume([&] { hooks.emplace_back("resume"); });
        co_await count_up(self, self.create_publisher<Int32>("by_worker"));
      },
      spec, lend(slot));
  graph.thread(
      "thread",
      [](ThreadWorker& self, const Publisher<Int32>& out) {
        for (int count = 1; self.tick(10ms); ++count) out.publish(number(count));
      },
      spec, writes<Int32>("by_thread"));
  graph.node<Doubler>("unit", spec);
  auto& supervisor = up(graph);
  expect<Int32>("by_worker");
  expect<Int32>("by_thread");

  ASSERT_TRUE(supervisor.teardown());
  const Mark paused = mark();
  EXPECT_TRUE(graph["worker"].is_paused() && !graph["worker"].has_exited() && !slot.is_filled());
  publish("in", number(4));
  for (const char* topic : {"by_worker", "by_thread", "out"})
    refute_message<Int32>(topic, {}, {.timeout = briefly, .since = paused});

  ASSERT_TRUE(supervisor.start());
  for (const char* topic : {"by_worker", "by_thread", "out"})
    expect_next<Int32>(topic, data(gt(1)), {.since = paused});
  EXPECT_THAT(hooks, ElementsAre("pause", "resume"));
  expect_sequence({node_event("thread", Change::Paused), node_event("thread", Change::Resumed)});
  EXPECT_EQ(graph["thread"].lives(), 1);
}

SCENARIO(Modes, AWorkerThatHasReturnedStillCountsAsStarted) {
  Graph graph;
  auto& calibration =
      graph.node("calibration", [](Worker& /*self*/) -> Task<int> { co_return 41; });
  auto& user = graph.node(
      "user", [](Worker& /*self*/, int offset) -> Task<int> { co_return offset + 1; }, {},
      consume(calibration.exit_slot()));
  up(graph);
  expect_event(node_event(user, Change::Exited, "returned"));
  EXPECT_EQ(user.exit_slot().take(), 42);
}

SCENARIO(Sim, APolicyBacksOffAndThenGivesUp) {
  Graph graph;
  auto& flaky = graph.node(
      "flaky", idle, {.restart = RestartPolicy{.backoff = 1s, .max_backoff = 3s, .budget = 3}});
  auto& user = graph.node("user", idle, {.deps = {flaky}});
  up(graph);
  expect_event(started(flaky));

  std::vector<Duration> restarts;
  for (int i = 0; i < 3; ++i) {
    flaky.inject(Fault::crash());
    restarts.push_back(expect_event(started(flaky)).time);
    settle();
  }
  EXPECT_THAT(restarts, ElementsAre(1s, 3s, 6s));
  EXPECT_EQ(user.lives(), 4);

  flaky.inject(Fault::crash());
  expect_event(node_event(flaky, Change::GaveUp, "it has had 3 restarts within 60 s"));
  refute_event(started(flaky), {.timeout = 10min});
}

SCENARIO(Sim, APolicysBudgetComesBackWithTime) {
  Graph graph;
  auto& flaky = graph.node("flaky", idle, {.restart = RestartPolicy{.budget = 1, .window = 5s}});
  up(graph);
  for (int i = 0; i < 3; ++i) {
    flaky.inject(Fault::crash());
    sleep_for(6s);
  }
  EXPECT_EQ(flaky.lives(), 4);
}

SCENARIO(Sim, APolicyRestartsAStaleOrReturnedNodeOnlyIfAsked) {
  const auto brief = [](Worker& self) -> Task<> { co_await self.delay(700ms); };
  Graph graph;
  graph.node("watched", beating,
             {.beat_timeout = 50ms, .restart = RestartPolicy{.when_stale = true}});
  graph.node("ignored", beating, {.beat_timeout = 50ms, .restart = RestartPolicy()});
  graph.node("again", brief, {.restart = RestartPolicy{.when_it_returns = true}});
  graph.node("once", brief, {.restart = RestartPolicy()});
  up(graph);
  graph["watched"].inject(Fault::stall());
  graph["ignored"].inject(Fault::stall());
  sleep_for(1s);
  EXPECT_THAT((std::array{graph["watched"].lives(), graph["ignored"].lives(),
                          graph["again"].lives(), graph["once"].lives()}),
              ElementsAre(2, 1, 2, 1));
  EXPECT_FALSE(graph["watched"].is_stale());
}

SCENARIO(Sim, APolicyTriesAgainWhenAGateIsShut) {
  Graph graph;
  auto& fuel = graph.resource<int>("fuel");
  fuel.provide(1);
  auto& engine = graph.node(
      "engine", [](Worker& self, int /*fuel*/) { return idle(self); }, {.restart = RestartPolicy()},
      consume(fuel));
  up(graph);
  engine.inject(Fault::crash());
  expect_event(node_event(engine, Change::Failed, contains("was consumed by")));
  fuel.provide(2);
  expect_event(started(engine));
}

SCENARIO(Sim, AStopCallsOffARestartThatIsDue) {
  Graph graph;
  auto& flaky = graph.node("flaky", idle, {.restart = RestartPolicy()});
  auto& supervisor = up(graph);
  flaky.inject(Fault::crash());
  ASSERT_TRUE(supervisor.teardown());
  sleep_for(1min);
  EXPECT_EQ(flaky.lives(), 1);
}

FAILING_SCENARIO(Controls, AFaultThatNothingLooksAtFailsTheScenario,
                 SAYS("control_test.cpp", R"(start: ResourceMissing of "poor")",
                      "Nothing looked at that result")) {
  Graph graph;
  graph.node("poor", borrowing, {}, lend(graph.resource<int>("money")));
  quietly(graph).start();
}

FAILING_SCENARIO(Controls, AWorkerCannotWaitForTheSupervisor, SAYS("Use the node's request()")) {
  Supervisor* supervisor = nullptr;
  Graph graph;
  graph.node("meddler", [&](Worker& /*self*/) -> Task<> {
    supervisor->teardown();
    co_return;
  });
  supervisor = &quietly(graph);
  supervisor->start();
}

SCENARIO(Sim, ANodeThatBlocksTheSupervisorsOwnThreadIsStillLate) {
  const auto blocking = [](Worker& self, Duration to_start, Duration to_be_ready,
                           Duration to_stop) -> Task<> {
    std::this_thread::sleep_for(to_start);
    co_await self.delay(1ms);
    std::this_thread::sleep_for(to_be_ready);
    co_await idle(self);
    std::this_thread::sleep_for(to_stop);
  };
  Graph graph;
  auto& starter = graph.node("starter", blocking, {.start_timeout = 1s}, 2s, 0s, 0s);
  graph.node("unready", blocking, {}, 0s, 200ms, 0s);
  auto& waiter = graph.node("waiter", idle, {.deps = {ready("unready")}});
  auto& stopper = graph.node("stopper", blocking, {.deps = {starter}}, 0s, 0s, 3s);
  auto& supervisor = quietly(graph);

  EXPECT_FAULT(supervisor.start_node(starter), "starter", Kind::StartFailed, "");
  EXPECT_FAULT(supervisor.apply_control(waiter, Control::Activate), "waiter", Kind::ReadyDepTimeout,
               "unready");
  ASSERT_TRUE(supervisor.start_node(stopper));
  EXPECT_FAULT(supervisor.apply_control(starter, Control::Deactivate), "stopper",
               Kind::ShutdownTimeout, "");
  EXPECT_TRUE(starter.has_exited());
}

SCENARIO(Sim, APolicyTriesAgainForADependentThatWasLeftDown) {
  Duration to_be_ready{};
  Graph graph;
  auto& net = graph.node("net", slow, {.restart = RestartPolicy()}, std::ref(to_be_ready), 0s);
  auto& http = graph.node("http", idle, {.deps = {ready(net)}});
  up(graph);
  to_be_ready = 150ms;
  net.inject(Fault::crash());
  expect_sequence({crashed(net), node_event(http, Change::Failed), started(http)});
  EXPECT_EQ(net.lives(), 2);
}

SCENARIO(Sim, RequestsThatRepeatDoNotPileUp) {
  Graph graph;
  auto& worker = graph.node("worker", slow, {}, 0s, 1s);
  up(graph);
  for (int i = 0; i < 10; ++i, sleep_for(10ms)) worker.request(Control::Restart);
  sleep_for(1min);
  EXPECT_EQ(worker.lives(), 3);
}

FAILING_SCENARIO(Sim, AFloodOfRequestsIsRefused, SAYS(R"(a request for "worker" was refused)")) {
  Graph graph;
  auto& worker = graph.node("worker", idle);
  up(graph);
  for (int i = 0; i <= 10'000; ++i)
    worker.request(i % 2 == 0 ? Control::Deactivate : Control::Activate);
}

SCENARIO(Modes, APausedNodeStartsAfreshIfWhatItHoldsHasBeenWithdrawn) {
  int edition = 0;
  Graph graph;
  auto& link = graph.resource<int>("link");
  auto& radio = graph.node(
      "radio",
      [&](Worker& self, Provider<int> out) {
        out.provide(++edition);
        return idle(self);
      },
      {}, provides(link));
  graph.node(
      "user",
      [](Worker& self, int& held, Publisher<Int32> out) -> Task<> {
        while (co_await self.tick(10ms)) out.publish(number(held));
      },
      {.mode = Mode::Pause, .gate_timeout = amply}, lend(link), writes<Int32>("held"));
  ASSERT_TRUE(up(graph).apply_control(radio, Control::Restart));
  expect_next<Int32>("held", data(2), {.since = mark()});
}

SCENARIO(Sim, APolicyGivesAStaleNodeANewLifeEvenInModePause) {
  Graph graph;
  auto& mute = graph.node(
      "mute", idle,
      {.mode = Mode::Pause, .beat_timeout = 1s, .restart = RestartPolicy{.when_stale = true}});
  up(graph);
  expect_sequence({stale(mute), exited(mute), started(mute)});
}

}  // namespace
}  // namespace rehearse::test
