#pragma once

#include "rehearse/supervisor/graph.hpp"

namespace rehearse {

/// The whole of `main()` for a graph that is a process: brings it up on the live world, supervises
/// it until SIGINT or SIGTERM, and tears it down. It takes the arguments that `run<Unit>` does. An
/// exception from a node is a crash of that node.
///
/// Returns 0, or 1 if bring-up failed or a node's last life crashed. If a node does not acknowledge
/// the teardown, the others are still stopped, and then it ends the process with 1.
///
/// With `--graph [dataflow|bring-up]` or `--lint [--allow PATTERN]... [--allow-file FILE]...` as
/// the first arguments it starts nothing, and does for the graph what `rehearse` does for a bag.
int run(int argc, const char* const* argv, Graph& graph);

}  // namespace rehearse
