#pragma once

// The results of test programs, merged over the shards of their searches.

#include <cstdint>
#include <string>
#include <vector>

namespace rehearse::cli {

struct MergedTest {
  std::string suite;
  std::string name;
  double seconds = 0;
  bool is_skipped = false;
  /// All are 0 if there was no search. Those left were asked for, and did not run.
  uint64_t seeds_run = 0;
  uint64_t seeds_failed = 0;
  uint64_t seeds_left = 0;
  /// One for each cause.
  std::vector<std::string> failures = {};
};

/// Reads reports of `--gtest_output=json`, and folders of them. A search that lacks a shard has a
/// failure that says so. Throws UsageError for a file that is no report, or a shard that is there
/// twice.
std::vector<MergedTest> merge_reports(const std::vector<std::string>& paths);

}  // namespace rehearse::cli
