#pragma once

#include <memory>

#include "rehearse/supervisor/node.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse {

struct SupervisorOptions {
  /// Whether its log goes to standard error, as well as to `/rosout`.
  bool echo_logs = true;
};

/// Starts and stops the nodes of a graph, which owns it.
///
/// Each call runs the world until it is done, so only the scenario's body can make one. Others use
/// `GraphNode::request`. Calls take turns with those requests and with restart policies. After a
/// fault, what does not wait for that node still goes ahead, and the first fault is returned.
class Supervisor {
 public:
  explicit Supervisor(std::unique_ptr<detail::Core> core);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Starts every node that is not running, disabled or on demand, each after its dependencies.
  ControlResult start(const Location& where = Location::current());

  /// Stops every node, each once its dependents have acknowledged.
  ControlResult teardown(const Location& where = Location::current());

  ControlResult apply_control(GraphNode& node, Control control,
                              const Location& where = Location::current());

  /// Enables and starts that node alone. Its dependencies are gates, and are not started.
  ControlResult start_node(GraphNode& node, const Location& where = Location::current());

  /// Stops that node alone. Its dependents run on.
  ControlResult stop_node(GraphNode& node, const Location& where = Location::current());

  /// What has been declared, and every endpoint that the world has had so far.
  [[nodiscard]] Topology topology() const;

  /// For Rehearse itself: destroys the workers where they are, and joins the threads.
  void close();

 private:
  [[nodiscard]] detail::Core& core() const;
  [[nodiscard]] detail::NodeRecord& record_of(GraphNode& node) const;

  std::unique_ptr<detail::Core> core_;
};

}  // namespace rehearse
