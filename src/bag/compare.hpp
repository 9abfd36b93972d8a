#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "rehearse/bag/bag.hpp"
#include "rehearse/kernel/string_options.hpp"

namespace rehearse {

inline constexpr Duration default_time_tolerance = std::chrono::milliseconds(100);

/// A field is named by its path, as "header.stamp", or for one topic as "/odom:header.stamp". The
/// path goes through lists with no index, and covers all that is inside the field.
struct Tolerances {
  /// How far apart two floating-point numbers may be. NaN equals NaN.
  double tolerance = 0;
  /// The same for single fields, integers too. For a stamp or a duration it is in seconds.
  std::map<std::string, double> tolerances = {};
  StringList ignore = {};
  /// How far apart the times of two messages may be.
  Duration time_tolerance = default_time_tolerance;
};

struct CompareSide {
  Bag bag;
  /// What the report calls it: "the reference".
  std::string label;
  /// The topics to compare: the name to compare each under, by its name in the bag.
  std::map<std::string, std::string> topics;
  /// Times count from here.
  Duration origin{};
  /// If it is set, only the messages that it accepts are compared.
  std::function<bool(const BagMessage&)> admits = {};
  /// If a recording was cut off, when. A message of the other side is then not missing from it if,
  /// with the delay that its topic has shown, it would have come later.
  Duration cut_at = Duration::max();
};

/// Those of its bag that it compares.
std::vector<std::string> topic_names(const CompareSide& side);

struct Comparison {
  /// How many pairs of messages were the same.
  uint64_t matched = 0;
  /// The earliest divergence in full, and then the first of each other topic. Empty if there is
  /// none.
  std::string report = {};
};

/// Pairs the messages of each topic in their order. Memory does not grow with the bags. Throws
/// UsageError for a field that no topic has, or if there was nothing to compare.
Comparison compare(const CompareSide& expected, const CompareSide& actual,
                   const Tolerances& tolerances);

}  // namespace rehearse
