#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rehearse/explore/story.hpp"

namespace rehearse {

/// One thing that a failure needs.
struct Reason {
  /// "the message on /cancel is delivered before the response from /plan, at node /a".
  std::string text;
  Episode episode;
};

struct Explanation {
  uint64_t seed;
  Schedule schedule;
  std::vector<Reason> reasons = {};
  /// Whether shrinking came to its end, so that the failure needs every departure.
  bool is_minimal = true;
};

/// Shrinks the schedules of `seeds`, which fail with `cause`, for up to `budget` of real time, and
/// returns the simplest. Nothing if none of them fails again.
std::optional<Explanation> explain(const Runner& run, const std::vector<uint64_t>& seeds,
                                   const std::string& cause, const StackNamer& name_stack,
                                   Duration budget);

/// "It fails when ...".
std::string to_text(const Explanation& explanation);

}  // namespace rehearse
