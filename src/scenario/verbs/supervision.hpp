#pragma once

#include "rehearse/scenario/descriptor.hpp"
#include "rehearse/supervisor/graph.hpp"
#include "rehearse/supervisor/supervisor.hpp"

namespace rehearse {

/// The verbs on supervised graphs, and on the lifecycles of nodes.
class SupervisionVerbs {
 public:
  /// Gives the graph a supervisor in the scenario's world, and starts nothing. It lasts until the
  /// graph is destroyed or the scenario ends.
  static Supervisor& supervise(Graph& graph, const SupervisorOptions& options = {},
                               const Location& where = Location::current());

  /// `expect` and `refute_message` for any descriptor, such as `stale(node)`. Each node's lifecycle
  /// is a stream, with a cursor.
  static Event expect_event(const Descriptor& event, const ExpectOptions& options = {},
                            const Location& where = Location::current());
  static void refute_event(const Descriptor& event, const RefuteOptions& options = {},
                           const Location& where = Location::current());
};

}  // namespace rehearse
