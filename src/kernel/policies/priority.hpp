#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "rehearse/kernel/policy.hpp"

namespace rehearse {

/// PCT, from Burckhardt and others, "A Randomized Scheduler with Probabilistic Guarantees of
/// Finding Bugs" (2010). Each actor has a rank, and the best that can run does. At up to three
/// steps, the actor that is running drops below all others.
///
/// The paper spreads those steps over the length of the run. A seed must stand alone, so it guesses
/// that length. Half of the seeds also make some actors late by a fixed time.
class PriorityPolicy : public Policy {
 public:
  explicit PriorityPolicy(uint64_t seed) : seed_(seed), dice_(seed), drops_(1 + dice_.below(3)) {
    const uint64_t length = uint64_t{8} << dice_.below(11);
    std::ranges::generate(drops_, [&] { return dice_.below(length); });
  }

  Delay decide(const Occasion& occasion) override {
    if (occasion.rival == Occasion::no_rival && occasion.bound == Duration{}) return {};
    Dice traits(mix(seed_, occasion.actor));
    uint32_t rank = 1 + traits.below(ranks);
    const bool is_slow = traits.one_in(2);
    Duration time{};
    if (std::ranges::count(drops_, steps_++) > 0) {
      dropped_[occasion.actor] = ++lowest_;
      if (is_timed_) time = dice_.span_below(occasion.bound);
    } else if (is_timed_ && is_slow && occasion.kind <= Occasion::Kind::Timer) {
      time = traits.span_below(occasion.bound);
    }
    if (const auto found = dropped_.find(occasion.actor); found != dropped_.end()) {
      rank = found->second;
    } else if (occasion.kind == Occasion::Kind::Delivery && !is_slow) {
      return {};
    }
    return time > Duration{} || occasion.rival < rank ? Delay{time, rank} : Delay{};
  }

 private:
  static constexpr uint32_t ranks = 1000;

  uint64_t seed_;
  Dice dice_;
  std::vector<uint64_t> drops_;
  bool is_timed_ = dice_.one_in(2);
  uint64_t steps_ = 0;
  uint32_t lowest_ = ranks;
  std::map<uint64_t, uint32_t> dropped_;
};

}  // namespace rehearse
