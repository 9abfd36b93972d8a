#pragma once

// Every schedule is the orderly one, first in and first out, with some things held back. A policy
// says which, and for how long.

#include <cstdint>
#include <memory>
#include <string_view>

#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// Something is about to happen, and could be held back.
struct Occasion {
  enum class Kind : uint8_t {
    Delivery,   ///< Of a message, a request or a response.
    Timer,      ///< The turn of a task or a thread whose time has come.
    Turn,       ///< Any other turn.
    SyncPoint,  ///< A running thread is at a lock, a signal or the like.
  };
  static constexpr uint32_t no_rival = UINT32_MAX;

  Kind kind;
  /// The thread, task or link. The same in any process.
  uint64_t actor;
  /// The actor, and the place in its code. It differs from one build to the next.
  uint64_t site;
  /// It may be late by less than this.
  Duration bound;
  /// The lowest rank of all else that could happen at this instant.
  uint32_t rival;
};

/// How something is held back. It then waits until nothing else is ready.
struct Delay {
  Duration time{};
  /// Of those that are held until one instant, the lowest goes first. 0 is not held at all.
  uint32_t rank = 0;
  /// If set, it is let go sooner: once this many other things have happened.
  uint32_t patience = 0;

  explicit operator bool() const { return rank != 0; }
};

class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  /// libc is the real one during the call, so what it allocates leaves the run's heap as it is.
  virtual Delay decide(const Occasion& occasion) = 0;
};

/// Null for seed 0. Odd seeds hold things back at random, and even ones by priority.
std::unique_ptr<Policy> policy_for(uint64_t seed);

/// One well-stirred number from two.
constexpr uint64_t mix(uint64_t first, uint64_t second) {
  // The finalizer of SplitMix64.
  uint64_t bits = first + ((second + 1) * 0x9E37'79B9'7F4A'7C15);
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return bits ^ (bits >> 31);
}

inline uint64_t mix(uint64_t first, std::string_view text) {
  return mix(first, std::hash<std::string_view>()(text));
}

/// A short stream of random numbers that is the same with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(mix(seed, 0)) {}

  uint64_t below(uint64_t limit) { return mix(seed_, ++throws_) % limit; }
  /// Never true for 0.
  bool one_in(uint64_t odds) { return odds != 0 && below(odds) == 0; }
  /// Above 0 and below 1.
  double fraction() { return (static_cast<double>(below(uint64_t{1} << 52)) + 0.5) * 0x1p-52; }

  /// Whole microseconds, from 1 to just below `bound`. 0 if there are none.
  Duration span_below(Duration bound) {
    const int64_t most = (bound - Duration(1)) / std::chrono::microseconds(1);
    return std::chrono::microseconds(most > 0 ? 1 + below(most) : 0);
  }

 private:
  uint64_t seed_;
  uint64_t throws_ = 0;
};

}  // namespace rehearse
