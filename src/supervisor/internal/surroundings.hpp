#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rehearse/supervisor/graph.hpp"
#include "rehearse/supervisor/supervisor.hpp"

namespace rehearse::detail {

/// A scenario's hold on the threads of an rclcpp node. Needs the world's lock held.
class Enclosure : public Resource {
 public:
  /// The node's threads must be started as this owner's.
  virtual const Owner& owner() = 0;

  /// Whether the scenario's endpoints and those of the node, or of any before it is made, have met.
  virtual bool is_discovered() = 0;

  virtual void stall(bool is_stalled) = 0;
  virtual void hog(Duration span) = 0;

  /// Nothing more is heard from it. In sim it has then left the graph and its threads are frozen.
  virtual void crash() = 0;
  /// The supervisor has paused the node, or resumed it.
  virtual void note_paused(bool is_paused) = 0;

  /// Lets its threads run, and tells them that ROS 2 is shutting down.
  virtual void release() = 0;
};

/// What differs between a graph in a scenario and one that is a program.
class Surroundings : public Resource {
 public:
  virtual Bus& bus() = 0;

  /// Needs the world's lock held, as the next two do.
  virtual UnitSettings unit_settings() = 0;

  virtual void note(const Relation& /*relation*/) {}

  /// Null if there is no such hold.
  virtual std::unique_ptr<Enclosure> enclose() { return nullptr; }

  /// Whether an exception crashes just its node. Otherwise it fails the run.
  [[nodiscard]] virtual bool survives_exceptions() const = 0;

  /// Calls `body` with the world's lock, as a verb that a user has called at `where`.
  virtual void perform(const char* verb, const std::string& subject, const Location& where,
                       const std::function<Stop()>& body) = 0;

  /// What is to be done if nobody looks at an error.
  virtual std::function<void()> when_ignored(const std::string& /*error*/,
                                             const Location& /*where*/) {
    return {};
  }
};

/// Needs the world's lock held. The supervisor must be closed before the world ends. Throws
/// UsageError.
Supervisor& supervise(Graph& graph, std::unique_ptr<Surroundings> surroundings,
                      const SupervisorOptions& options);

}  // namespace rehearse::detail
