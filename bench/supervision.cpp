// A drone's mission in virtual time, and the bring-up of large graphs.

#include <fmt/format.h>

#include "measure.hpp"
#include "simulation.hpp"

namespace rehearse::bench {
namespace {

using namespace std::chrono_literals;

TEST(Bench, Mission) {
  const std::string flight = "the drone's mission, on its own clock";
  const std::string simulation = "the same in sim, with bring-up and teardown";
  const auto fly = [&]() -> Figures {
    drone::Airframe airframe;
    const double took = time_each(1, [&] {
      Graph graph = drone::simulated_drone(airframe, drone::square(750));
      Supervisor& supervisor = Scenario::supervise(graph, {.echo_logs = false});
      supervisor.start();
      Scenario::expect_event(exited("navigator"), {.timeout = 11min});
      supervisor.teardown();
    });
    EXPECT_GE(Scenario::now(), 10min);
    EXPECT_LT(airframe.position.z, 1);
    return {{flight, static_cast<double>(Scenario::now().count())}, {simulation, took}};
  };
  compare(side_by_side({[&] { return measure({.world = World::Sim}, fly); }}), flight, simulation,
          Target{2000, true});
}

Task<> ready_worker(Worker& self) {
  self.set_ready();
  co_await self.stop_requested();
}

/// Each node waits for the one before it and for the first to be ready, and the last for them all.
Figures bring_up(const std::string& name, int count) {
  return measure({.world = World::Sim}, [&]() -> Figures {
    Graph graph;
    return {{name, time_each(count, [&] {
               std::vector<Dependency> all{ready(graph.node("n0", ready_worker))};
               for (int i = 1; i < count - 1; ++i) {
                 all.push_back(ready(graph.node(fmt::format("n{}", i), ready_worker,
                                                {.deps = {all.front(), all.back()}})));
               }
               graph.node("last", ready_worker, {.deps = all});
               Scenario::supervise(graph, {.echo_logs = false}).start();
             })}};
  });
}

TEST(Bench, BringUp) {
  const std::string many = "declaring and starting one node of 1,000";
  const std::string few = "declaring and starting one node of 100";
  compare(side_by_side({[&] { return bring_up(many, 1000); }, [&] { return bring_up(few, 100); }}),
          many, few, Target{1.2, false});
}

}  // namespace
}  // namespace rehearse::bench
