#pragma once

// What is added to the report of a failure, from running it again.

#include <string>
#include <vector>

#include "rehearse/explore/shrink.hpp"
#include "rehearse/scenario/direction/internal/stand.hpp"

namespace rehearse {

/// Shrinks the first few of `seeds`, unless that is turned off. Nothing if none fails again.
std::optional<Explanation> explain_failure(TestStand& stand, const std::vector<uint64_t>& seeds,
                                           const std::string& cause);

/// Records the explanation's schedule, or with none the seed's own. Returns the lines of the report
/// that say where, and how to see it.
std::string record_failure(TestStand& stand, uint64_t seed, const TrialResult& failure,
                           const std::optional<Explanation>& explanation);

}  // namespace rehearse
