#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace rehearse {

/// Every choice that a run makes, from its seed. Seed 0 always picks the first.
class Choices {
 public:
  explicit Choices(uint64_t seed) : seed_(seed), schedule_(seed), identifiers_(seed + 1) {}

  /// Which of `count` things that are ready, oldest first, goes next.
  size_t pick(size_t count) { return seed_ == 0 || count == 1 ? 0 : schedule_() % count; }

  /// Bits for an identifier. Drawing them does not disturb the schedule.
  uint64_t identifier_bits() { return identifiers_(); }

 private:
  uint64_t seed_;
  std::mt19937_64 schedule_;
  std::mt19937_64 identifiers_;
};

}  // namespace rehearse
