#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rehearse/supervisor/internal/wave.hpp"

namespace rehearse::detail {

enum class Order : uint8_t {
  Activate,
  Deactivate,
  Restart,
  Recover,  ///< A restart by a node's policy.
  StartNode,
  StopNode,
  Start,
  Teardown,
  Shutdown,  ///< A program's last teardown. It cuts other orders short, and stops all that it can.
};

inline Order order_for(Control control) { return static_cast<Order>(control); }

/// One order: a wave down, then a wave up, either of which may have no nodes. Needs the world's
/// lock held.
class Operation {
 public:
  Operation(Core& core, Order order, Ward* target) : core_(core), order_(order), target_(target) {}

  /// Returns whether `advance` now has something to do.
  bool look_again(const Ward& ward) { return wave_ && wave_->look_again(ward); }
  void advance();

  [[nodiscard]] Order order() const { return order_; }
  [[nodiscard]] const Ward* target() const { return target_; }
  [[nodiscard]] bool is_queued() const { return step_ == Step::Queued; }
  [[nodiscard]] bool is_done() const { return step_ == Step::Done; }
  [[nodiscard]] const std::optional<NodeFault>& fault() const { return fault_; }

 private:
  enum class Step : uint8_t { Queued, Down, Up, Done };

  void begin();
  [[nodiscard]] bool has_dependent_to_start() const;
  std::vector<Ward*> nodes_to_stop();
  std::vector<Ward*> nodes_to_start();
  void end();
  [[nodiscard]] std::string title() const;

  Core& core_;
  Order order_;
  Ward* target_;
  Step step_ = Step::Queued;
  std::vector<Ward*> stopped_;
  std::optional<Wave> wave_;
  std::optional<NodeFault> fault_;
};

/// Every node, each before those that it depends on.
std::vector<Ward*> dependents_first(Core& core);

}  // namespace rehearse::detail
