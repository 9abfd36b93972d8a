#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "rehearse/supervisor/internal/ward.hpp"

namespace rehearse::detail {

/// Starts or stops a set of nodes, each as soon as those of the set that go before it are done. It
/// takes time in proportion to the nodes and their dependencies. Needs the world's lock held.
class Wave {
 public:
  enum class Way : uint8_t {
    Up,
    Down,
    DownRegardless,  ///< A node that does not acknowledge holds the others up only until its
                     ///< timeout.
  };

  Wave(Core& core, Way way, const std::vector<Ward*>& members);

  /// Returns whether `advance` now has something to do.
  bool look_again(const Ward& ward);
  void advance();

  [[nodiscard]] bool is_over() const { return busy_ == 0; }
  [[nodiscard]] const std::optional<NodeFault>& fault() const { return fault_; }

 private:
  enum class Stage : uint8_t { Blocked, Free, Gated, Asked, Done };

  struct Entry {
    Ward* ward;
    std::vector<Entry*> followers = {};
    size_t blockers = 0;
    Stage stage = Stage::Blocked;
    std::unique_ptr<Job> alarm = {};
    Duration deadline = 2 * forever;
    bool is_due = false;
    bool is_late = false;
    bool is_queued = false;
  };

  void free(Entry& entry);
  bool queue(Entry& entry);
  void step_up(Entry& entry);
  void step_down(Entry& entry);
  void enter(Entry& entry, Stage stage, Duration timeout);
  void finish(Entry& entry, const std::optional<NodeFault>& fault);

  Core& core_;
  Way way_;
  std::unordered_map<const Ward*, Entry> entries_;
  std::deque<Entry*> queue_;
  /// How many are neither blocked nor done.
  size_t busy_ = 0;
  std::optional<NodeFault> fault_;
};

}  // namespace rehearse::detail
