// Liveness and faults, in a graph and on what `launch` returns.

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

/// Says goodbye on "out" as it is destroyed.
class Polite : public Unit {
 public:
  Polite() : Unit("polite") {}
  Polite(const Polite&) = delete;
  Polite& operator=(const Polite&) = delete;
  ~Polite() override { out_.publish(number(-1)); }

 private:
  Publisher<Int32> out_ = create_publisher<Int32>("out");
};

SCENARIO(Sim, StaleIsToldOnceAndOnlyPastTheLimit) {
  Graph graph;
  auto& exact = graph.node("exact", beating, {.beat_timeout = 10ms});
  up(graph);
  refute_event(stale(exact), {.timeout = 1s});

  exact.inject(Fault::stall());
  sleep_for(10ms);
  EXPECT_FALSE(exact.is_stale());
  EXPECT_EQ(exact.ticks_since_beat(), 10ms);
  expect_event(stale(exact), {.timeout = 1ms});
  refute_event(stale(exact), {.timeout = 1min});

  exact.clear_fault();
  expect_event(recovered(exact), {.timeout = 0s});
  EXPECT_FALSE(exact.is_stale());
  exact.inject(Fault::stall());
  expect_event(stale(exact));
}

SCENARIO(Sim, ANodeThatIsNotRunningIsNotStale) {
  Graph graph;
  graph.node("ended", beating, {.beat_timeout = 50ms});
  graph.node("paused", beating, {.mode = Mode::Pause, .beat_timeout = 50ms});
  auto& supervisor = up(graph);
  ASSERT_TRUE(supervisor.teardown());
  sleep_for(1s);
  EXPECT_FALSE(graph["ended"].is_stale() || graph["paused"].is_stale());
  ASSERT_TRUE(supervisor.start());
  refute_event(stale("ended"));
  refute_event(stale("paused"));
}

SCENARIO(Sim, AUnitBeatsWhileItsExecutorResponds) {
  Graph graph;
  auto& unit = graph.node<Doubler>("unit", {.beat_timeout = 100ms});
  auto& supervisor = up(graph);
  EXPECT_TRUE(unit.is_ready());
  refute_event(stale(unit), {.timeout = 1min});

  unit.inject(Fault::stall());
  publish("in", number(1));
  expect_event(stale(unit));
  unit.clear_fault();
  expect_sequence({stale(unit), message<Int32>("out")});
  expect_event(recovered(unit));

  unit.inject(Fault::stall());
  publish("in", number(2));
  ASSERT_TRUE(supervisor.teardown());
  refute_message<Int32>("out", data(4));
}

SCENARIO(Sim, AHogHoldsUpItsOwnExecutorAlone) {
  Graph graph;
  auto& side = graph.executor("side");
  side.provide();
  auto& hogger = graph.node("hogger", idle, {.executor = &side});
  graph.node("neighbour", count_up, {.executor = &side, .beat_timeout = 100ms},
             writes<Int32>("near"));
  graph.node("stranger", count_up, {.beat_timeout = 100ms}, writes<Int32>("far"));
  up(graph);

  hogger.inject(Fault::hog(400ms));

  EXPECT_EQ(expect_event(message<Int32>("far")).time, 10ms);
  EXPECT_EQ(expect_event(message<Int32>("near")).time, 400ms);
  EXPECT_EQ(expect_event(message<Int32>("near")).time, 410ms);
  expect_sequence({stale("neighbour"), recovered("neighbour")});
  refute_event(stale("stranger"));
}

SCENARIO(Sim, ABeatThatAHogOfTheMainExecutorDelaysIsStillReported) {
  Graph graph;
  auto& hogger = graph.node("hogger", beating, {.beat_timeout = 100ms});
  up(graph);
  hogger.inject(Fault::hog(400ms));
  expect_sequence({stale(hogger), recovered(hogger)});
}

FAILING_SCENARIO(Hog, MakesAMessageLate, SAYS("timed out after 100 ms")) {
  Graph graph;
  auto& hogger = graph.node("hogger", idle);
  up(graph);
  launch<Doubler>();
  watch<Int32>("out");
  publish("in", number(1));
  expect("out");
  hogger.inject(Fault::hog(400ms));
  publish("in", number(2), {.settle = false});
  expect("out", {}, {.timeout = 100ms});
}

SCENARIO(Sim, AMessageThatComesInTimeDuringAHogCounts) {
  Graph graph;
  auto& hogger = graph.node("hogger", idle);
  graph.thread(
      "thread",
      [](ThreadWorker& self, const Publisher<Int32>& out) {
        if (self.sleep(50ms)) out.publish(number(1));
      },
      {}, writes<Int32>("out"));
  up(graph);
  hogger.inject(Fault::hog(400ms));
  EXPECT_EQ(expect_event(message<Int32>("out"), {.timeout = 100ms}).time, 50ms);
}

SCENARIO(Faults, NothingIsHeardFromWhatACrashDestroys) {
  Graph graph;
  auto& unit = graph.node<Polite>("unit");
  auto& worker = graph.node(
      "worker",
      [](Worker& self, Publisher<Int32> out) -> Task<> {
        const auto goodbye = on_destruction([out] { out.publish(number(-1)); });
        co_await self.stop_requested();
      },
      {}, writes<Int32>("out"));
  auto& supervisor = up(graph);
  const auto launched = launch<Polite>();

  unit.inject(Fault::crash());
  worker.inject(Fault::crash());
  launched.inject(Fault::crash());
  refute_message<Int32>("out");

  ASSERT_TRUE(supervisor.start());
  launched.restart();
  ASSERT_TRUE(supervisor.teardown());
  launched.stop();
  expect_count<Int32>("out", 3, {.exactly = true});
}

SCENARIO(Faults, AWorkerCanCrashItself) {
  Graph graph;
  graph.node(
      "worker",
      [&](Worker& self, Publisher<Int32> out) -> Task<> {
        graph["worker"].inject(Fault::crash());
        out.publish(number(1));
        co_await self.sleep(0s);
        ADD_FAILURE() << "it was resumed";
      },
      {}, writes<Int32>("out"));
  up(graph);
  expect_event(crashed("worker"));
  refute_message<Int32>("out");
}

SCENARIO(Faults, ACrashEndsAWedgeAndAStall) {
  Graph graph;
  auto& worker = graph.node("worker", count_up, {}, writes<Int32>("count"));
  auto& supervisor = up(graph);
  for (const Fault& fault : {Fault::wedge(), Fault::stall(), Fault::crash()}) worker.inject(fault);
  EXPECT_TRUE(worker.has_exited());
  EXPECT_EQ(worker.inject(Fault::stall()).error(), InjectError::NotRunning);

  ASSERT_TRUE(supervisor.start());
  expect<Int32>("count", {}, {.since = mark()});
  EXPECT_TRUE(supervisor.teardown());
}

SCENARIO(Sim, AWedgeSwallowsTheAcknowledgementOfAStopThatHadBegun) {
  Graph graph;
  auto& worker = graph.node("worker", [](Worker& self) -> Task<> {
    co_await self.stop_requested();
    co_await self.delay(1s);
  });
  up(graph);
  worker.request(Control::Deactivate);
  sleep_for(500ms);
  worker.inject(Fault::wedge());
  expect_event(node_event(worker, Change::Failed, contains("ShutdownTimeout")));
  EXPECT_TRUE(worker.is_running());
  worker.clear_fault();
  EXPECT_TRUE(worker.has_exited());
}

FAILING_SCENARIO(Faults, OneThatDidNotTakeFailsTheScenario,
                 SAYS("faults_test.cpp", R"(inject "thread": NoShell)")) {
  Graph graph;
  auto& thread = graph.thread("thread", [](ThreadWorker& self) { self.stop_requested(); });
  up(graph);
  thread.inject(Fault::stall());
}

FAILING_SCENARIO(Lifecycle, AnUnknownNodeIsAnError,
                 SAYS(R"(no node "nett")", R"(Did you mean "net"?)")) {
  Graph graph;
  graph.node("net", idle);
  up(graph);
  refute_event(exited("nett"));
}

FAILING_SCENARIO(Lifecycle, ANodeWithNoBeatTimeoutCannotBeRefutedAsStale,
                 SAYS("has no .beat_timeout")) {
  refute_event(stale(launch<Doubler>()));
}

FAILING_SCENARIO(Lifecycle, ANodeThatNeverStartedProvesNothing,
                 SAYS("the node has never been started")) {
  Graph graph;
  graph.node("net", borrowing, {}, lend(graph.resource<int>("missing")));
  EXPECT_FALSE(quietly(graph).start());
  refute_event(started("net"), {.timeout = briefly});
  refute_event(crashed("net"), {.timeout = briefly});
}

FAILING_SCENARIO(Lifecycle, ARefutedEventIsShown,
                 SAYS("there was a lifecycle event", "exited: crashed")) {
  launch<Doubler>().inject(Fault::crash());
  refute_event(exited("doubler"));
}

SCENARIO(Launches, AStalledUnitQueuesAsMuchAsItsDepth) {
  const auto unit = launch<Doubler>({}, Qos{.depth = 2});
  watch<Int32>("out");
  unit.inject(Fault::stall());
  for (const int value : {1, 2, 3}) publish("in", number(value));
  refute_message<Int32>("out");
  unit.clear_fault();
  EXPECT_THAT(values(expect_count<Int32>("out", 2, {.exactly = true})), ElementsAre(4, 6));
}

SCENARIO(Sim, AStalledUnitSkipsItsTicksOnSimTime, .use_sim_time = SimTime::Manual) {
  const auto unit = launch<Metronome>();
  unit.inject(Fault::stall());
  advance_time(1s);
  unit.clear_fault();
  EXPECT_THAT(messages<Int32>("tick"), testing::SizeIs(1));
}

SCENARIO(Sim, AHoggedUnitHoldsUpNothingElse) {
  const auto unit = launch<Doubler>();
  unit.inject(Fault::hog(400ms));
  publish("in", number(1));
  sleep_for(1ms);
  EXPECT_EQ(now(), 1ms);
  EXPECT_EQ(expect_event(message<Int32>("out")).time, 400ms);
}

SCENARIO(Launches, AWedgedUnitStopsLate) {
  const auto unit = launch<Doubler>();
  unit.inject(Fault::wedge());
  EXPECT_FAULT(unit.try_stop(), "/doubler", Kind::ShutdownTimeout, "");
  publish("in", number(1));
  expect<Int32>("out");
  unit.clear_fault();
  EXPECT_TRUE(unit.has_exited());
  expect_sequence({started(unit), stopping(unit), message("out"), exited(unit)});
}

FAILING_SCENARIO(Sim, StoppingAWedgedUnitFailsTheScenario,
                 SAYS(R"(stop "/doubler": ShutdownTimeout)")) {
  const auto unit = launch<Doubler>();
  unit.inject(Fault::wedge());
  unit.stop();
}

FAILING_SCENARIO(Sim, RestartingAWedgedUnitFailsTheScenario,
                 SAYS(R"(restart "/doubler": ShutdownTimeout)")) {
  const auto unit = launch<Doubler>();
  unit.inject(Fault::wedge());
  unit.restart();
}

SCENARIO(Launches, ACrashedUnitIsRestarted) {
  const auto unit = launch<Doubler>({.ns = "/robot"});
  unit.inject(Fault::crash());
  EXPECT_EQ(unit.inject(Fault::stall()).error(), InjectError::NotRunning);
  unit.restart();
  publish("/robot/in", number(2));
  expect_sequence({crashed(unit), started(unit), message<Int32>("/robot/out", data(4))});
}

FAILING_SCENARIO(Launches, OneWithArgumentsIsLaunchedAgainInstead, SAYS("Launch it again")) {
  launch<Doubler>({}, Qos()).restart();
}

SCENARIO(Faults, APauseEndsAStall) {
  Graph graph;
  auto& worker = graph.node("worker", count_up, {.mode = Mode::Pause}, writes<Int32>("count"));
  auto& supervisor = up(graph);
  worker.inject(Fault::stall());
  ASSERT_TRUE(supervisor.apply_control(worker, Control::Restart));
  expect<Int32>("count", {}, {.since = mark()});
}

FAILING_SCENARIO(Sim, TheWindowForStalenessIsLongerThanTheBeatTimeout,
                 SAYS("stale: no beat for 500 ms")) {
  Graph graph;
  auto& worker = graph.node("worker", beating, {.beat_timeout = 500ms});
  up(graph);
  worker.inject(Fault::stall());
  refute_event(stale(worker));
}

FAILING_SCENARIO(Lifecycle, TwoNodesOfOneNameCannotBeToldApart,
                 SAYS(R"(two nodes are called "/doubler")")) {
  const auto first = launch<Doubler>();
  launch<Doubler>().inject(Fault::crash());
  expect_event(crashed(first));
}

FAILING_SCENARIO(Launches, AReportNamesTheOneThatIsStalled, SAYS("/doubler is stalled")) {
  launch<Doubler>().inject(Fault::stall());
  publish("in", number(1));
  expect<Int32>("out", {}, {.timeout = briefly});
}

}  // namespace
}  // namespace rehearse::test
