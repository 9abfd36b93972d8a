#pragma once

// What exploring needs of whatever it explores: a way to run it once.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "rehearse/kernel/delayer.hpp"

namespace rehearse {

class StepLog;

struct Trial {
  uint64_t seed = 0;
  /// In place of the seed's own.
  Policy* policy = nullptr;
  Witness* witness = nullptr;
  /// If set, it is the witness, and is also told of every event.
  StepLog* steps = nullptr;
};

struct TrialResult {
  /// Empty if it passed. Failures with the same cause are taken for the same bug.
  std::string cause = {};
  /// The first failure, for a person to read.
  std::string text = {};
  /// What the run could not check.
  std::vector<std::string> remarks = {};
  /// It was ended after some real time, so another run would not end at the same step.
  bool is_cut_short = false;
};

/// Runs a trial in a forked process, so the caller's policy and witness are left as they were.
using Runner = std::function<TrialResult(const Trial&)>;

}  // namespace rehearse
