#pragma once

// A schedule as a list of its departures from the orderly one.

#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "rehearse/explore/trial.hpp"

namespace rehearse {

/// An occasion is known by its site and by how often that has come up, and not by its place in the
/// whole run, so it stays the same when other departures are taken away.
struct Departure {
  Occasion::Kind kind;
  uint64_t site;
  uint64_t visit;
  Delay delay;
};

using Schedule = std::vector<Departure>;

/// Runs `seed`, and returns the departures that its policy made.
Schedule schedule_of(const Runner& run, uint64_t seed);

/// Makes the departures of a schedule, and no others.
class Script : public Policy {
 public:
  /// `schedule` must outlive it.
  explicit Script(const Schedule& schedule);

  Delay decide(const Occasion& occasion) override;

  /// The index of the departure that the last decision made, if it made one.
  [[nodiscard]] std::optional<size_t> last_made() const { return last_made_; }

 private:
  const Schedule& schedule_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> indexes_;
  std::unordered_map<uint64_t, uint64_t> visits_;
  std::optional<size_t> last_made_;
};

}  // namespace rehearse
