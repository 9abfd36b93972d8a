#include "rehearse/live/standalone.hpp"

#include <atomic>
#include <csignal>

#include "rehearse/live/transport.hpp"

namespace rehearse {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

Standalone::Standalone(const Report& on_problem, const Report& on_failure)
    : scheduler_({.virtual_time = false, .on_failure = on_failure}),
      lock_(scheduler_),
      bus_(scheduler_, {.backlog_events = 0}, [&](Scheduler& scheduler, RosGraph& graph) {
        for (const int signal : {SIGINT, SIGTERM}) {
          (void)std::signal(signal, [](int /*signal*/) { interrupted = true; });
        }
        return make_live_transport(
            scheduler, graph, {.network = Network::from_environment(), .on_problem = on_problem});
      }) {}

bool Standalone::is_interrupted() { return interrupted; }

}  // namespace rehearse
