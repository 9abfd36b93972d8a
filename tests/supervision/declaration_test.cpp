#include "support/bags.hpp"
#include "support/workers.hpp"

namespace rehearse::test {
namespace {

Task<> providing(Worker& self, Provider<int> /*out*/) { return idle(self); }
Task<> trading(Worker& self, int& /*in*/, Provider<int> /*out*/) { return idle(self); }

TEST(Program, RefusesACycleByItsNamesAndStaysUsable) {
  Graph graph;
  graph.node("a", idle, {.deps = {"b"}});
  graph.node("b", idle, {.deps = {ready("c")}});
  EXPECT_ERROR(graph.node("c", idle, {.deps = {"a"}}),
               R"(node "c": it closes a cycle of dependencies: c -> a -> b -> c)");
  EXPECT_ERROR(graph.node("c", idle, {.deps = {"c"}}), "it depends on itself");
  EXPECT_ERROR((void)graph.topology(), R"(node "b" depends on "c", which the graph does not have)");

  graph.node("c", idle);
  EXPECT_THAT(graph.topology(), testing::SizeIs(5));
}

TEST(Program, RefusesACycleThroughResources) {
  Graph graph;
  auto& egg = graph.resource<int>("egg");
  auto& hen = graph.resource<int>("hen");
  graph.node("lay", trading, {}, lend(hen), provides(egg));
  EXPECT_ERROR(graph.node("hatch", trading, {}, lend(egg), provides(hen)), "hatch -> lay -> hatch");
}

TEST(Program, RefusesNamesThatAreTakenOrInvalid) {
  Graph graph;
  auto& slot = graph.resource<int>("port");
  graph.node("net", providing, {}, provides(slot));
  EXPECT_ERROR(graph.node<Doubler>("net"),
               R"(node "net": the graph has a node of that name already)");
  EXPECT_ERROR(graph.executor("port"), R"(a resource or an executor "port" already)");
  EXPECT_ERROR(graph.node("two words", idle), R"(node "two words": )");
  EXPECT_ERROR(graph.node("x", count_up, {}, writes<Int32>("bad topic")), R"(node "x": )");
  EXPECT_ERROR(graph.node("x", providing, {}, provides(slot)),
               R"("net" provides the resource "port" already)");
  EXPECT_ERROR(graph.node("x", trading, {}, lend(slot), provides(slot)), "twice");
  EXPECT_ERROR(graph["nett"], R"(Did you mean "net"?)");
}

TEST(Program, RefusesTimeoutsThatAreNotPositive) {
  Graph graph;
  EXPECT_ERROR(graph.node("x", idle, {.beat_timeout = 0s}), R"(node "x": the .beat_timeout)");
  EXPECT_ERROR(graph.node("x", idle, {.gate_timeout = 0s}), R"(node "x": the .gate_timeout)");
  EXPECT_ERROR(graph.node("x", idle, {.start_timeout = 0s}), R"(node "x": the .start_timeout)");
  EXPECT_ERROR(graph.node("x", idle, {.ack_timeout = -1s}), R"(node "x": the .ack_timeout)");
  EXPECT_ERROR(graph.node("x", idle, {.restart = RestartPolicy{.backoff = 0s}}), ".backoff");
  EXPECT_ERROR(graph.node("x", idle, {.restart = RestartPolicy{.budget = 0}}), ".budget");
  EXPECT_ERROR(graph.node("x", idle, {.restart = RestartPolicy{.when_stale = true}}),
               ".beat_timeout");
  EXPECT_ERROR(Fault::hog(0s), "hog");
}

TEST(Program, RefusesWhatBelongsToAnotherGraphOrKind) {
  Graph graph;
  Graph other;
  EXPECT_ERROR(graph.node("x", idle, {.deps = {other.node("net", idle)}}),
               R"("net" belongs to another graph)");
  EXPECT_ERROR(graph.node("x", borrowing, {}, lend(other.resource<int>("port"))), "another graph");
  EXPECT_ERROR(graph.thread("x", [](ThreadWorker&) {}, {.executor = &graph.executor("e")}),
               "no .executor");
  EXPECT_ERROR(graph.node("x", idle, {.multi_threaded = true}), "for rclcpp nodes");
}

TEST(Program, RefusesQuestionsThatCouldOnlyHaveOneAnswer) {
  Graph graph;
  auto& plain = graph.node("plain", idle);
  EXPECT_ERROR((void)plain.is_stale(), "has no .beat_timeout");
  EXPECT_ERROR(plain.inject(Fault::stall()), "is not being supervised");
}

FAILING_SCENARIO(Declaration, AnUnknownDependencyIsNamed,
                 SAYS(R"(node "http" depends on "nett")", R"(Did you mean "net"?)")) {
  Graph graph;
  graph.node("net", idle);
  graph.node("http", idle, {.deps = {"nett"}});
  supervise(graph);
}

FAILING_SCENARIO(Declaration, ASupervisedGraphTakesNoMoreNodes, SAYS("nothing can be added")) {
  Graph graph;
  graph.node("net", idle);
  quietly(graph);
  graph.node("late", idle);
}

FAILING_SCENARIO(Declaration, AGraphHasOneSupervisor, SAYS("has a supervisor already")) {
  Graph graph;
  graph.node("net", idle);
  quietly(graph);
  quietly(graph);
}

SCENARIO(Declaration, AGraphCanBeMovedAndOutliveItsScenario) {
  static Graph graph = [] {
    Graph made;
    made.thread("thread", [](ThreadWorker& self) { self.stop_requested(); });
    return made;
  }();
  up(graph);
  EXPECT_TRUE(graph["thread"].is_running());
}

SCENARIO(Declaration, DestroyingAGraphEndsItsNodesWithoutResumingThem) {
  std::vector<std::string> ends;
  {
    Graph graph;
    const auto worker = [&](Worker& self) -> Task<> {
      const auto local = on_destruction([&] { ends.push_back(self.name()); });
      co_await self.stop_requested();
      ends.emplace_back("resumed");
    };
    graph.node("top", worker, {.deps = {"bottom"}});
    graph.node("bottom", worker);
    graph.thread("stubborn", [](ThreadWorker& self) {
      for (;;) self.sleep(1s);
    });
    up(graph);
  }
  settle();
  EXPECT_THAT(ends, ElementsAre("/top", "/bottom"));
}

SCENARIO(Sim, NoMockRunsWhileAGraphJoinsItsThreads) {
  int ticks = 0;
  node("clock")->create_wall_timer(1ms, [&] { ++ticks; });
  {
    Graph graph;
    graph.thread("slow", [](ThreadWorker& self) {
      self.stop_requested();
      std::this_thread::sleep_for(1s);
    });
    up(graph);
  }
  EXPECT_EQ(now(), 1s);
  EXPECT_EQ(ticks, 0);
}

}  // namespace
}  // namespace rehearse::test
