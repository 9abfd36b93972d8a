#pragma once

// What a search leaves in GoogleTest's report, so that its shards can be merged.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/explore/search.hpp"

namespace rehearse {

inline constexpr const char* summary_property = "rehearse_search";

struct SearchSummary {
  /// The file name of the test's executable.
  std::string program;
  Shard shard;
  /// Of all shards together.
  uint64_t seeds;
  uint64_t ran;
  uint64_t failed;
  /// For each of the test's failures in turn, a digest of its cause, and how many seeds had that.
  std::vector<std::pair<uint64_t, uint64_t>> causes = {};
};

std::string to_text(const SearchSummary& summary);

/// Nothing if `text` is not from `to_text`.
std::optional<SearchSummary> parse_summary(const std::string& text);

}  // namespace rehearse
