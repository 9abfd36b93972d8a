#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/unit/handler.hpp"
#include "rehearse/unit/host.hpp"

namespace rehearse {

/// Carries messages from a handler's inlets, through its synchronizer and its function, to its
/// publishers. Needs the world's lock held.
class HandlerCore : public Resource {
 public:
  /// Throws UsageError.
  HandlerCore(UnitHost& host, std::string name, const HandlerOptions& options,
              std::vector<Port> ports, detail::HandlerFunction function);
  ~HandlerCore() override;

  [[nodiscard]] uint64_t runs() const { return runs_; }
  /// With no `topic`, of all inputs.
  [[nodiscard]] uint64_t dropped(std::optional<std::string_view> topic) const;

 private:
  void run_if_ready();
  void finish();
  /// Nothing unless it has dropped a message, or has had one and never run.
  [[nodiscard]] std::string remark() const;

  UnitHost& host_;
  Scheduler& scheduler_;
  Owner& owner_;
  std::string name_;
  bool runs_at_a_rate_;
  Duration duration_;
  std::vector<Port> ports_;
  detail::HandlerFunction function_;
  Synchronizer synchronizer_;
  std::deque<Inlet> inlets_;
  std::deque<TopicWriter> writers_;
  std::optional<Ticker> ticker_;
  /// The batches of the run that is under way, by port.
  std::optional<std::vector<Synchronizer::Batch>> running_;
  uint64_t runs_ = 0;
  Job again_;
  /// Not the unit's, whose tasks wait for it.
  Job finish_;
  Bus::Remarks& remarks_;
  Bus::Remarks::iterator remark_;
};

}  // namespace rehearse
