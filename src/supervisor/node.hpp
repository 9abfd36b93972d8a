#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/kernel/string_options.hpp"
#include "rehearse/supervisor/fault.hpp"
#include "rehearse/supervisor/slot.hpp"

namespace rehearse {

enum class Mode : uint8_t {
  Terminate,  ///< A stop ends it, and a start makes it afresh.
  Pause,      ///< A stop puts it aside with all that it holds, and a start lets it go on.
  OnDemand,   ///< As Terminate, but it starts only when it is asked for or depended on.
};

enum class Control : uint8_t {
  Activate,  ///< Enables and starts it and its dependencies, and what deactivating it had stopped.
  Deactivate,  ///< Disables it, and stops it after its dependents.
  Restart,     ///< Stops it after its dependents, and starts them all again.
};

/// A node of a Graph, which owns it. Members are safe from any thread.
class GraphNode {
 public:
  explicit GraphNode(detail::NodeRecord& record) : record_(record) {}
  GraphNode(const GraphNode&) = delete;
  GraphNode& operator=(const GraphNode&) = delete;
  virtual ~GraphNode() = default;

  [[nodiscard]] const std::string& name() const;
  /// So that `stale(node)` works as `stale("name")` does.
  operator std::string() const { return name(); }

  /// From its start until it has acknowledged a stop, or its exit has been seen.
  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool is_ready() const;
  [[nodiscard]] bool is_paused() const;
  [[nodiscard]] bool is_disabled() const;
  /// Whether its last life has ended, in whatever way.
  [[nodiscard]] bool has_exited() const;
  /// Whether it is running and a beat is overdue. Throws UsageError if it has no `.beat_timeout`.
  [[nodiscard]] bool is_stale() const;
  /// On the steady clock. A start counts as a beat. Before the first it is `forever`.
  [[nodiscard]] Duration ticks_since_beat() const;
  /// How many lives it has begun.
  [[nodiscard]] uint64_t lives() const;

  // These throw UsageError unless the graph is being supervised. Another thread must not be in the
  // first two as that ends.

  /// A wedge lasts until it is cleared or the node crashes. A stall also ends at a stop.
  InjectResult inject(const Fault& fault, const Location& where = Location::current());

  /// Ends a stall and a wedge, and lets happen what the wedge has withheld.
  void clear_fault(const Location& where = Location::current());

  /// `Supervisor::apply_control` without waiting, for workers and callbacks. A fault is logged.
  void request(Control control);

 private:
  friend struct detail::Plan;
  friend class Supervisor;

  detail::NodeRecord& record_;
};

/// A node whose function returns a value.
template <class T>
class NodeWithExit : public GraphNode {
 public:
  NodeWithExit(detail::NodeRecord& record, Slot<T>& slot) : GraphNode(record), slot_(slot) {}

  /// Gets what the function returns, when the node's exit is seen. A crash empties it.
  Slot<T>& exit_slot() { return slot_; }

 private:
  Slot<T>& slot_;
};

/// A node that must be up first. By name, it may be one that is declared later.
struct Dependency {
  Dependency(const GraphNode& other) : name(other.name()), node(&other) {}
  Dependency(std::string other) : name(std::move(other)) {}
  Dependency(const char* other) : name(other) {}

  std::string name;
  const GraphNode* node = nullptr;
  bool needs_ready = false;
};

/// A dependency that must also have called `set_ready`. A unit or an rclcpp node is ready once
/// made.
inline Dependency ready(Dependency dependency) {
  dependency.needs_ready = true;
  return dependency;
}

/// When a node crashes, the supervisor applies Control::Restart to it.
struct RestartPolicy {
  /// The wait before a restart. It doubles with each restart that is within `window`.
  Span backoff = std::chrono::milliseconds(100);
  Span max_backoff = std::chrono::seconds(10);
  /// After this many restarts within `window`, it gives up.
  size_t budget = 5;
  Span window = std::chrono::minutes(1);
  /// Whether it is also restarted when it goes stale, and when it returns without being asked to.
  bool when_stale = false;
  bool when_it_returns = false;
};

struct NodeSpec {
  Mode mode = Mode::Terminate;
  std::vector<Dependency> deps = {};
  /// For a worker or a unit. By default it shares the supervisor's thread.
  ExecutorSlot* executor = nullptr;
  /// The longest gap between beats. A unit or an rclcpp node beats while its executor responds.
  std::optional<Span> beat_timeout = {};
  /// For its gates together, from when its dependencies have started.
  Span gate_timeout = std::chrono::milliseconds(100);
  /// For its constructor, or for a worker to reach its first await.
  Span start_timeout = std::chrono::seconds(30);
  /// From when it is asked to stop.
  Span ack_timeout = std::chrono::seconds(2);
  std::optional<RestartPolicy> restart = {};
  /// It starts only once it has been activated.
  bool disabled = false;
  /// From the names that the node uses to those that it gets.
  std::map<std::string, std::string> remap = {};
  /// For an rclcpp node, what would follow `--ros-args`.
  StringList ros_arguments = {};
  /// For an rclcpp node, whether its executor has several threads.
  bool multi_threaded = false;
  /// Whether a scenario lets it leave a parameter of `.ros_arguments` undeclared.
  bool allow_undeclared = false;
};

}  // namespace rehearse
