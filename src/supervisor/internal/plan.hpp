#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "rehearse/supervisor/graph.hpp"
#include "rehearse/supervisor/supervisor.hpp"

namespace rehearse::detail {

struct Edge {
  NodeRecord* node;
  bool needs_ready = false;
};

enum class Phase : uint8_t { Down, Starting, Running, Paused };

/// What any thread may read of a node. It is written with the world's lock held.
struct NodeStatus {
  std::atomic<Phase> phase = Phase::Down;
  std::atomic<bool> is_ready = false;
  std::atomic<bool> is_disabled = false;
  std::atomic<bool> has_exited = false;
  std::atomic<uint64_t> lives = 0;
  /// On `std::chrono::steady_clock`, so that reading it needs no world.
  std::atomic<Duration> last_beat = Duration::min();
};

/// A node as it was declared.
struct NodeRecord {
  Plan* plan = nullptr;
  std::string name;
  /// Its place among the declarations.
  size_t index = 0;
  NodeSpec spec;
  Needs needs;
  Recipe recipe;
  std::unique_ptr<AnySlot> exit_slot;
  /// Null while it has only been named as a dependency.
  std::unique_ptr<GraphNode> face;
  /// They include the providers of its resources.
  std::vector<Edge> dependencies;
  std::vector<NodeRecord*> dependents;
  NodeStatus status;
};

/// How slots and requests reach the supervisor from any thread, while that may come and go.
class Tether : public std::enable_shared_from_this<Tether> {
 public:
  /// With null it is let go. Needs the world's lock held.
  void attach(Core* core);
  [[nodiscard]] Core* core() const { return core_; }
  /// Has `work` done with the world's lock held. Returns false if there is no supervisor.
  bool post(std::function<void(Core&)> work);

 private:
  std::mutex mutex_;
  std::atomic<Core*> core_ = nullptr;
};

/// The inside of a Graph. Members that declare throw UsageError, and then change nothing.
struct Plan {
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  NodeRecord& add(const std::string& name, NodeSpec spec, Needs needs, Recipe recipe);
  Gate& add(std::unique_ptr<Gate> gate);

  // These throw UsageError for a node that has not been declared.
  NodeRecord& find(const std::string& name);
  void require_complete() const;

  [[nodiscard]] Topology describe(const UnitSettings& settings) const;
  /// The fact that whoever made the graph has filled the slot, if that is so.
  static std::optional<Relation> describe_supply(const Gate& gate);

  std::shared_ptr<Tether> tether = std::make_shared<Tether>();
  std::map<std::string, std::unique_ptr<Gate>> gates;
  std::map<std::string, NodeRecord> records;
  /// In the order of their declarations.
  std::vector<NodeRecord*> nodes;
  std::shared_ptr<Supervisor> supervisor;

 private:
  void require_unsupervised() const;
  void check_links(const NodeSpec& spec, const Needs& needs) const;
  void refuse_cycle(const std::string& name, const NodeSpec& spec, const Needs& needs) const;
  [[nodiscard]] std::string suggest(const std::string& name) const;
  NodeRecord& record_of(const std::string& name);
};

/// `common`, with the node's own name and remappings.
UnitSettings settings_for(const NodeRecord& node, UnitSettings common);

}  // namespace rehearse::detail
