#pragma once

#include <array>

#include "rehearse/kernel/policy.hpp"

namespace rehearse {

/// Holds each thing back by chance. A seed first draws its odds for each kind of occasion, since a
/// bug that needs one kind is often hidden by the others.
class RandomPolicy : public Policy {
 public:
  explicit RandomPolicy(uint64_t seed) : dice_(seed) {}

  Delay decide(const Occasion& occasion) override {
    if (!dice_.one_in(odds_.at(static_cast<size_t>(occasion.kind)))) return {};
    const Duration time = dice_.one_in(late_odds_) ? dice_.span_below(occasion.bound) : Duration{};
    if (time == Duration{} && occasion.rival == Occasion::no_rival) return {};
    return {time, static_cast<uint32_t>(1 + dice_.below(1000))};
  }

 private:
  uint64_t one_of(std::initializer_list<uint64_t> odds) {
    return std::data(odds)[dice_.below(odds.size())];
  }

  Dice dice_;
  /// By Occasion::Kind.
  std::array<uint64_t, 4> odds_{one_of({0, 1, 2, 4, 16}), one_of({0, 1, 2, 4}),
                                one_of({0, 1, 2, 4, 16}), one_of({0, 2, 4, 16, 64, 256})};
  uint64_t late_odds_ = one_of({0, 1, 1, 2});
};

}  // namespace rehearse
