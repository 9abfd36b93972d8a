#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "rehearse/supervisor/internal/operation.hpp"
#include "rehearse/supervisor/internal/plan.hpp"
#include "rehearse/supervisor/internal/surroundings.hpp"
#include "rehearse/supervisor/internal/ward.hpp"

namespace rehearse::detail {

/// The inside of a Supervisor: its nodes, its executors and its queue of operations. Members need
/// the world's lock held, but for those that take a Location.
class Core {
 public:
  Core(Plan& plan, std::unique_ptr<Surroundings> surroundings, const SupervisorOptions& options);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  Plan& plan() { return plan_; }
  Surroundings& surroundings() { return *surroundings_; }
  Bus& bus() { return bus_; }
  Scheduler& scheduler() { return bus_.scheduler(); }
  [[nodiscard]] const Owner& owner() const { return owner_; }
  std::deque<Ward>& wards() { return wards_; }
  Ward& ward_of(const NodeRecord& node) { return wards_[node.index]; }
  /// The scheduler's time, as `std::chrono::steady_clock` shows it.
  [[nodiscard]] Duration steady_time(Duration time) const { return epoch_ + time; }

  ControlResult carry_out(const char* verb, Order order, NodeRecord* node, const Location& where);
  InjectResult inject(NodeRecord& node, const Fault& fault, const Location& where);
  void clear_fault(NodeRecord& node, const Location& where);

  std::shared_ptr<const Operation> submit(Order order, NodeRecord* node);
  /// For one that nobody waits for. It is dropped if it only repeats the last that is queued.
  void request(Order order, NodeRecord& node);

  /// Null until the slot has been provided.
  Lane* lane_of(const ExecutorSlot& slot);

  void log(LogLevel level, const std::string& text) { voice_->log(level, text); }

  /// The node may now start, or have started or stopped, and so may its dependents.
  void note_change(const NodeRecord& node);
  void note_filled(Gate& gate);
  void note_fault(const NodeFault& fault) { last_fault_ = fault; }

  /// Has it look at its operations, and at the lives that have ended.
  void wake();

  /// Takes a life that has ended, to destroy it once its thread has.
  void bury(std::unique_ptr<Instance> instance);

 private:
  struct Executor {
    Lane* lane;
    std::thread thread;
    /// Whether its set-up has returned.
    bool is_open;
  };

  void open_executor(ExecutorSlot& slot);
  void look_again(const NodeRecord& node);
  void advance();
  /// In sim, lets happen what the scenario's body has just set off.
  Stop settle();
  [[nodiscard]] std::string remark() const;

  Plan& plan_;
  std::unique_ptr<Surroundings> surroundings_;
  Bus& bus_;
  Owner& owner_;
  Duration epoch_;
  /// The node as which it logs.
  std::unique_ptr<UnitHost> voice_;
  std::deque<Ward> wards_;
  std::map<std::string, Executor> executors_;
  std::set<const Gate*> known_supplies_;
  std::deque<std::shared_ptr<Operation>> operations_;
  std::vector<std::unique_ptr<Instance>> remains_;
  std::optional<NodeFault> last_fault_;
  Bus::Remarks::iterator remark_;
  Job job_;
  bool is_awake_ = false;
  bool is_shutting_down_ = false;
  bool is_closing_ = false;
};

}  // namespace rehearse::detail
