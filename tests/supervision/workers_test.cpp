// What a worker can wait for, its resources, and its executor.

#include "support/workers.hpp"

#include <std_srvs/srv/set_bool.hpp>

namespace rehearse::test {
namespace {

using std_srvs::srv::SetBool;

std::vector<Duration> times_on(const std::string& topic) {
  std::vector<Duration> times;
  for (size_t i = Scenario::messages<Int32>(topic).size(); i > 0; --i)
    times.push_back(Scenario::expect_event(message(topic)).time);
  return times;
}

SCENARIO(Sim, TicksKeepTheirPhaseAndSkipWhatWasMissed) {
  Graph graph;
  graph.node(
      "worker",
      [](Worker& self, Publisher<Int32> out) -> Task<> {
        for (const Duration work : {30ms, 250ms, 0ms, 0ms}) {
          co_await self.tick(100ms);
          out.publish(number(0));
          co_await self.delay(work);
        }
      },
      {}, writes<Int32>("tick"));
  up(graph);
  sleep_for(1s);
  EXPECT_THAT(times_on("tick"), ElementsAre(100ms, 200ms, 500ms, 600ms));
}

SCENARIO(Sim, AWaitForAMessageEndsWithItOrItsTimeoutOrAStop) {
  Graph graph;
  auto& reader = graph.node(
      "reader",
      [](Worker& self, Receiver<Int32> in) -> Task<std::vector<int>> {
        std::vector<int> heard;
        co_await self.delay(1s);
        while (!self.is_stopping()) {
          const auto sample = co_await self.next(in, 1s);
          heard.push_back(sample ? sample->data : 0);
        }
        co_return heard;
      },
      {}, reads<Int32>("in", {.depth = 2}));
  auto& supervisor = up(graph);
  for (const int value : {1, 2, 3}) publish("in", number(value));
  sleep_for(2500ms);
  publish("in", number(4));
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_THAT(reader.exit_slot().take().value(), ElementsAre(2, 3, 0, 4, 0));
}

SCENARIO(Workers, ADependencyStillServesWhileItsDependentStops) {
  Graph graph;
  graph.thread("store", [](ThreadWorker& self) {
    self.create_service<SetBool>("flush", [](const SetBool::Request& request) {
      return SetBool::Response().set__success(request.data);
    });
    self.set_ready();
    self.stop_requested();
  });
  auto& writer = graph.node(
      "writer",
      [](Worker& self) -> Task<std::pair<bool, bool>> {
        const auto flush = self.create_client<SetBool>("flush");
        const auto nobody = self.create_client<SetBool>("nobody");
        co_await self.stop_requested();
        const auto unanswered = co_await self.call(nobody, SetBool::Request(), 10ms);
        const auto answered = co_await self.call(flush, SetBool::Request().set__data(true), amply);
        co_return std::pair(unanswered.has_value(), answered && answered->success);
      },
      {.deps = {ready("store")}, .gate_timeout = amply, .ack_timeout = amply});
  ASSERT_TRUE(up(graph).teardown());
  EXPECT_EQ(writer.exit_slot().take(), std::pair(false, true));
}

SCENARIO(Workers, HelpersNestAndThrowAsFunctionsDo) {
  const auto one = []() -> Task<int> { co_return 1; };
  const auto refuse = [](Worker& self) -> Task<> {
    co_await self.delay(1ms);
    throw std::runtime_error("no");
  };
  Graph graph;
  auto& worker = graph.node("worker", [&](Worker& self) -> Task<int> {
    int sum = 0;
    for (int i = 0; i < 200'000; ++i) sum += co_await one();
    try {
      co_await refuse(self);
    } catch (const std::runtime_error&) {
      ++sum;
    }
    co_return sum;
  });
  up(graph);
  expect_event(exited(worker));
  EXPECT_EQ(worker.exit_slot().take(), 200'001);
}

SCENARIO(Sim, AWorkerThatIgnoresAStopTimesOutAndDoesNotSpin) {
  Graph graph;
  graph.node("worker", [](Worker& self) -> Task<> {
    for (;;) co_await self.tick(100ms);
  });
  graph.thread("thread", [](ThreadWorker& self) {
    for (;;) self.stop_requested();
  });
  auto& supervisor = up(graph);
  EXPECT_FAULT(supervisor.stop_node(graph["worker"]), "worker", Kind::ShutdownTimeout, "");
  EXPECT_FAULT(supervisor.stop_node(graph["thread"]), "thread", Kind::ShutdownTimeout, "");
}

SCENARIO(Sim, AWorkerThatIsAlwaysBusyDoesNotKeepAWaitFromEnding) {
  Graph graph;
  for (const char* name : {"first", "second"}) {
    graph.node(name, [](Worker& self) -> Task<> {
      while (co_await self.tick(10ms)) std::this_thread::sleep_for(20ms);
    });
  }
  up(graph);
  sleep_for(1s);
  EXPECT_LE(now(), 1100ms);
}

SCENARIO(Workers, TakeTheScenariosNamespaceAndTheirOwnRemappings, .ns = "/robot") {
  Graph graph;
  graph.node("counter", count_up, {.remap = {{"count", "in"}}}, writes<Int32>("count"));
  graph.node<Doubler>("twice", {}, Qos{.depth = 100});
  up(graph);
  expect<Int32>("/robot/out", data(4));
}

FAILING_SCENARIO(Workers, AnExceptionFailsTheScenarioAndNamesTheNode,
                 SAYS("node /thrower", "broken")) {
  Graph graph;
  graph.node("thrower",
             [](Worker& self) -> Task<> {
               co_await self.delay(1ms);
               throw std::runtime_error("broken");
             },
             {.restart = RestartPolicy()});
  up(graph);
  sleep_for(amply);
}

FAILING_SCENARIO(Workers, AThreadsExceptionDoesToo,
                 SAYS("node /thrower, handling its thread", "broken")) {
  Graph graph;
  graph.thread("thrower", [](ThreadWorker& /*self*/) { throw std::runtime_error("broken"); });
  up(graph);
  sleep_for(amply);
}

FAILING_SCENARIO(Sim, ALoopInZeroTimeIsFoundOnAnExecutorToo, SAYS("/spinner"),
                 .zero_time_limit = 1000) {
  Graph graph;
  auto& executor = graph.executor("side");
  executor.provide();
  graph.node("spinner",
             [](Worker& self) -> Task<> {
               while (co_await self.sleep(0s)) continue;
             },
             {.executor = &executor});
  up(graph);
  sleep_for(1s);
}

SCENARIO(Resources, AreLentToOneNodeAtATime) {
  Graph graph;
  auto& port = graph.resource<int>("port");
  port.provide(0);
  auto& first = graph.node("first", borrowing, {}, lend(port));
  auto& second = graph.node("second", borrowing, {}, lend(port));
  auto& supervisor = quietly(graph);

  EXPECT_EQ(supervisor.start().error().reason,
            R"(after 100 ms, the resource "port" is lent to "first")");
  EXPECT_FALSE(port.take());
  ASSERT_TRUE(supervisor.stop_node(first));
  ASSERT_TRUE(supervisor.start_node(second));
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(port.take(), 2);
}

SCENARIO(Resources, ANodeThatLacksOneTakesNone) {
  Graph graph;
  auto& here = graph.resource<int>("here");
  here.provide(1);
  graph.node(
      "greedy", [](Worker& self, int /*a*/, int& /*b*/) { return idle(self); }, {}, consume(here),
      lend(graph.resource<int>("missing")));
  EXPECT_FAULT(quietly(graph).start(), "greedy", Kind::ResourceMissing, "missing");
  EXPECT_EQ(here.take(), 1);
}

SCENARIO(Resources, AConsumedOneMustBeProvidedAgain) {
  Graph graph;
  auto& key = graph.resource<std::unique_ptr<int>>("key");
  key.provide(std::make_unique<int>(1));
  auto& user = graph.thread(
      "user",
      [](ThreadWorker& self, std::unique_ptr<int> value) {
        self.stop_requested();
        return *value;
      },
      {}, consume(key));
  auto& supervisor = up(graph);

  EXPECT_FAULT(supervisor.apply_control(user, Control::Restart), "user", Kind::ResourceMissing,
               "key");
  key.provide(std::make_unique<int>(2));
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(user.exit_slot().take(), 2);
}

SCENARIO(Resources, AGateOpensWhenAnotherThreadProvides) {
  Graph graph;
  auto& port = graph.resource<int>("port");
  auto& executor = graph.executor("late");
  graph.node("user", borrowing, {.executor = &executor, .gate_timeout = amply}, lend(port));
  auto& supervisor = quietly(graph);
  const std::jthread provider([&] {
    std::this_thread::sleep_for(5ms);
    executor.provide();
    std::this_thread::sleep_for(5ms);
    port.provide(0);
  });
  EXPECT_TRUE(supervisor.start());
  EXPECT_LT(now(), amply);
}

SCENARIO(Resources, AProvidersValueOutlivesItsCrashOnlyInTheBorrowersHands) {
  int drops = 0;
  using Link = std::shared_ptr<void>;
  Graph graph;
  auto& link = graph.resource<Link>("link");
  auto& user =
      graph.node("user", [](Worker& self, Link& /*link*/) { return idle(self); }, {}, lend(link));
  auto& radio = graph.node(
      "radio",
      [&](Worker& self, Provider<Link> out) {
        out.provide(on_destruction([&] { ++drops; }));
        return idle(self);
      },
      {}, provides(link));
  auto& supervisor = up(graph);

  radio.inject(Fault::crash());
  EXPECT_EQ(drops, 0);
  ASSERT_TRUE(supervisor.stop_node(user));
  EXPECT_EQ(drops, 1);
  EXPECT_FALSE(link.is_filled());

  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.teardown());
  expect_sequence({started(radio), crashed(radio), started(radio), started(user), exited(user),
                   stopping(radio)});
  EXPECT_EQ(drops, 2);
}

SCENARIO(Executors, RunOnAThreadOfTheirOwnThatIsSetUpFirst) {
  std::atomic<std::thread::id> set_up_on;
  Graph graph;
  auto& executor = graph.executor("side");
  executor.provide([&] { set_up_on = std::this_thread::get_id(); });
  auto& worker = graph.node(
      "worker",
      [&](Worker& /*self*/) -> Task<bool> { co_return set_up_on == std::this_thread::get_id(); },
      {.executor = &executor, .gate_timeout = amply});
  up(graph);
  expect_event(exited(worker));
  EXPECT_EQ(worker.exit_slot().take(), true);
  EXPECT_NE(set_up_on.load(), std::this_thread::get_id());
  EXPECT_THROW(executor.provide(), UsageError);
}

SCENARIO(Executors, GoOnWhileTheMainOneIsBlocked) {
  std::atomic<int> heard = 0;
  Graph graph;
  auto& executor = graph.executor("side");
  executor.provide();
  graph.node("counter", count_up, {.executor = &executor}, writes<Int32>("count"));
  graph.thread(
      "listener",
      [&](ThreadWorker& self, const Receiver<Int32>& in) {
        for (; self.next(in); heard.notify_all()) ++heard;
      },
      {}, reads<Int32>("count"));
  graph.node("blocker",
             [&](Worker& /*self*/) -> Task<> {
               for (int seen = heard; seen < 5; seen = heard) heard.wait(seen);
               co_return;
             },
             {.deps = {"counter", "listener"}});
  up(graph);
  EXPECT_GE(heard, 5);
}

SCENARIO(Sim, AMessageAfterAStopDoesNotEndEveryWait) {
  Graph graph;
  auto& thread = graph.thread(
      "thread",
      [](ThreadWorker& self, const Receiver<Int32>& in) {
        for (;;) self.next(in, 100ms);
      },
      {}, reads<Int32>("in"));
  up(graph);
  thread.request(Control::Deactivate);
  sleep_for(1s);
  publish("in", number(1));
  expect_event(node_event(thread, Change::Failed));
}

SCENARIO(Sim, APausedServerKeepsItsLatestThousandRequests) {
  int served = 0;
  Graph graph;
  graph.node("server",
             [&](Worker& self) {
               self.create_service<SetBool>("set", [&](const SetBool::Request& /*request*/) {
                 ++served;
                 return SetBool::Response();
               });
               return idle(self);
             },
             {.mode = Mode::Pause});
  auto& supervisor = up(graph);
  ASSERT_TRUE(supervisor.teardown());
  const auto client = node("client")->create_client<SetBool>("set");
  for (int i = 0; i < 1500; ++i)
    client.call(SetBool::Request(), [](const SetBool::Response& /*response*/) {});
  ASSERT_TRUE(supervisor.start());
  EXPECT_EQ(served, 1000);
}

FAILING_SCENARIO(Workers, ATaskIsAwaitedOnce, SAYS("a Task was awaited a second time")) {
  Graph graph;
  graph.node("worker", [](Worker& /*self*/) -> Task<> {
    Task<> task = []() -> Task<> { co_return; }();
    // NOLINTNEXTLINE(bugprone-use-after-move): that is the mistake.
    for (int i = 0; i < 2; ++i) co_await std::move(task);
  });
  up(graph);
}

FAILING_SCENARIO(Sim, AThreadThatOutlivesItsGraphIsNamed,
                 SAYS("the thread of node /deaf was still running 10 s after")) {
  Graph graph;
  graph.thread("deaf", [](ThreadWorker& /*self*/) { std::this_thread::sleep_for(1h); });
  up(graph);
}

}  // namespace
}  // namespace rehearse::test
