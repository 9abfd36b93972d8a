#pragma once

#include <optional>
#include <string>

#include "rehearse/events/event.hpp"
#include "rehearse/explore/trial.hpp"
#include "rehearse/kernel/ledger.hpp"

namespace rehearse {

/// Writes down the events of a run, and the order of its callbacks, threads and deliveries.
class StepLog : public Witness {
 public:
  void happens(const Happening& what, Duration now) override;
  void note(const Event& event);

  /// For the process that forked the run.
  [[nodiscard]] std::vector<Ledger::Record> take() const { return ledger_.take(); }

 private:
  void write(std::string_view text, uint64_t contents);

  Ledger ledger_;
  uint64_t steps_ = 0;
  uint64_t digest_ = 0;
};

/// A run, with the records of its StepLog.
struct Trace {
  TrialResult result;
  std::vector<Ledger::Record> steps;
};

Trace trace(const Runner& run, uint64_t seed);

/// Describes the first step in which two runs of `seed` differ, if they do.
std::optional<std::string> first_difference(uint64_t seed, const Trace& one, const Trace& other);

}  // namespace rehearse
