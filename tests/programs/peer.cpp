// Units that tests launch as processes. The first argument says which.

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include <rehearse/supervisor/run.hpp>
#include <rehearse/unit/run.hpp>

#include "support/units.hpp"

namespace rehearse::test {
namespace {

/// On "go", publishes that many numbers on each of "reliable", "best_effort" and "latched". It has
/// latched -1 from the start.
struct Burster : Unit {
  Burster() : Unit("burster") {
    const std::array publishers{create_publisher<Int32>("reliable", {.depth = Qos::keep_all}),
                                create_publisher<Int32>("best_effort", Qos::sensor_data()),
                                create_publisher<Int32>("latched", Qos::latched(100))};
    publishers.back().publish(number(-1));
    create_subscription<Int32>("go", [publishers](const Int32& count) {
      for (int i = 0; i < count.data; ++i) {
        for (const auto& publisher : publishers) publisher.publish(number(i));
      }
    });
  }
};

struct Echo : Unit {
  Echo() : Unit("echo") {
    create_subscription<String>(
        "in", [out = create_publisher<String>("out")](const String& in) { out.publish(in); });
    create_service<SafetyCheck>("check", [](const SafetyCheck::Request& request) {
      return SafetyCheck::Response().set__allowed(request.robot_id == "r1");
    });
  }
};

struct Asker : Unit {
  Asker() : Unit("asker") {
    create_client<SafetyCheck>("check");
    create_publisher<Int32>("ready", Qos::latched()).publish(number(1));
  }
};

struct Fragile : Unit {
  Fragile() : Unit("fragile") {
    create_subscription<Int32>("in", [](const Int32& /*message*/) {
      std::puts("about to abort");
      std::abort();
    });
  }
};

/// Answers a number with how many its life has heard, and throws at 13.
Task<> tally(Worker& self, Receiver<Int32> in, Publisher<Int32> out) {
  int count = 0;
  while (const auto heard = co_await self.next(in)) {
    if (heard->data == 13) throw std::runtime_error("unlucky");
    out.publish(number(++count));
  }
}

Graph graph_named(std::string_view name) {
  const auto idle = [](Worker& self) -> Task<> { co_await self.stop_requested(); };
  Graph graph;
  graph.node("base", idle);
  graph.node("tally", tally, {.deps = {"base"}, .restart = RestartPolicy()}, reads<Int32>("in"),
             writes<Int32>("out"));
  if (name == "gated_graph") graph.node("gated", idle, {.deps = {ready("base")}});
  if (name == "unprivileged_graph") {
    auto& urgent = graph.executor("urgent");
    urgent.provide([] { throw std::runtime_error("not permitted"); });
    graph.node("pilot", idle, {.executor = &urgent});
  }
  if (name == "stuck_graph") {
    graph.thread("stuck", [](ThreadWorker& /*self*/) { std::this_thread::sleep_for(1h); },
                 {.deps = {"base"}, .ack_timeout = 10ms});
  }
  return graph;
}

}  // namespace
}  // namespace rehearse::test

int main(int argc, char** argv) {
  using namespace rehearse;
  using namespace rehearse::test;
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "doubler") return run<Doubler>(argc, argv);
  if (name == "best_effort_doubler") return run<Doubler>(argc, argv, Qos::sensor_data());
  if (name == "durable_doubler") return run<Doubler>(argc, argv, Qos::latched());
  if (name == "navigator") return run<Navigator>(argc, argv);
  if (name == "metronome") return run<Metronome>(argc, argv);
  if (name == "burster") return run<Burster>(argc, argv);
  if (name == "echo") return run<Echo>(argc, argv);
  if (name == "asker") return run<Asker>(argc, argv);
  if (name == "fragile") return run<Fragile>(argc, argv);
  if (!name.ends_with("graph")) return 2;
  Graph graph = graph_named(name);
  return run(argc, argv, graph);
}
