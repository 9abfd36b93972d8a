#include "rehearse/cli/results.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "rehearse/explore/summary.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"

namespace rehearse::cli {
namespace {

namespace fs = std::filesystem;

/// One test, as its reports come in.
class TestMerger {
 public:
  void add(const nlohmann::json& entry, const std::string& file) {
    test_.suite = entry.at("classname");
    test_.name = entry.at("name");
    test_.seconds += std::stod(entry.value("time", "0"));
    test_.is_skipped = test_.is_skipped || entry.value("result", "COMPLETED") != "COMPLETED";
    std::vector<std::pair<uint64_t, uint64_t>> causes;
    if (entry.contains(summary_property)) {
      const std::optional<SearchSummary> summary = parse_summary(entry.at(summary_property));
      if (!summary) throw UsageError(fmt::format("{}: {} is damaged", file, summary_property));
      add_shard(*summary, file);
      causes = summary->causes;
    }
    for (size_t i = 0; const auto& failure : entry.value("failures", nlohmann::json::array())) {
      const std::string text = failure.at("failure");
      const auto [cause, seeds] = i < causes.size() ? causes[i++] : std::pair(mix(0, text), 0UL);
      auto known = std::ranges::find(causes_, cause, &Cause::digest);
      if (known == causes_.end()) known = causes_.insert(known, {cause, 0, text});
      known->seeds += seeds;
    }
  }

  MergedTest finish() {
    for (const Cause& cause : causes_) {
      test_.failures.push_back(cause.seeds == 0
                                   ? cause.text
                                   : fmt::format("{} of {} failed in this way. One shard says:\n{}",
                                                 cause.seeds, count_of(test_.seeds_run, "seed"),
                                                 cause.text));
    }
    for (const auto& [program, search] : searches_) {
      const uint64_t count = search.first.shard.count;
      // A search that has only a budget asks for no number.
      if (search.first.seeds != UINT64_MAX)
        test_.seeds_left += search.first.seeds - std::min(search.ran, search.first.seeds);
      if (search.files.size() == count) continue;
      uint64_t missing = 1;
      while (search.files.contains(missing)) ++missing;
      test_.failures.push_back(fmt::format(
          "the search is incomplete: {} of {} shards have not run it, the first being {}/{}",
          count - search.files.size(), count, missing, count));
    }
    return test_;
  }

 private:
  struct Cause {
    uint64_t digest;
    uint64_t seeds;
    std::string text;
  };

  struct Search {
    SearchSummary first;
    /// By shard.
    std::map<uint64_t, std::string> files = {};
    uint64_t ran = 0;
  };

  void add_shard(const SearchSummary& summary, const std::string& file) {
    Search& search = searches_.try_emplace(summary.program, Search{summary}).first->second;
    const auto refuse = [&](const std::string& other, const std::string& problem) {
      throw UsageError(fmt::format("{} and {} {} of {}.{}. Remove the reports of earlier runs.",
                                   other, file, problem, test_.suite, test_.name));
    };
    if (summary.shard.count != search.first.shard.count || summary.seeds != search.first.seeds)
      refuse(search.files.begin()->second, "are from different searches");
    if (const auto [other, is_new] = search.files.try_emplace(summary.shard.index, file); !is_new)
      refuse(other->second,
             fmt::format("both have shard {}/{}", summary.shard.index, summary.shard.count));
    search.ran += summary.ran;
    test_.seeds_run += summary.ran;
    test_.seeds_failed += summary.failed;
  }

  MergedTest test_;
  std::vector<Cause> causes_;
  /// By program, since two may have a test of one name.
  std::map<std::string, Search> searches_;
};

std::set<fs::path> find_reports(const std::vector<std::string>& paths) {
  std::set<fs::path> files;
  for (const std::string& path : paths) {
    if (!fs::exists(path)) throw UsageError(path + ": there is no such file or folder");
    if (!fs::is_directory(path)) {
      files.insert(fs::proximate(path));
      continue;
    }
    for (const fs::path& file : fs::recursive_directory_iterator(path)) {
      if (file.extension() == ".json") files.insert(fs::proximate(file));
    }
  }
  return files;
}

}  // namespace

std::vector<MergedTest> merge_reports(const std::vector<std::string>& paths) {
  std::map<std::pair<std::string, std::string>, TestMerger> mergers;
  for (const fs::path& file : find_reports(paths)) {
    try {
      const nlohmann::json report = nlohmann::json::parse(std::ifstream(file));
      for (const auto& suite : report.at("testsuites")) {
        for (const auto& entry : suite.at("testsuite"))
          mergers[{entry.at("classname"), entry.at("name")}].add(entry, file);
      }
    } catch (const nlohmann::json::exception& error) {
      throw UsageError(fmt::format("{} is not a whole report from --gtest_output=json: {}",
                                   file.string(), error.what()));
    }
  }
  if (mergers.empty())
    throw UsageError("there is no test in the reports. Write them with --gtest_output=json:FILE.");
  std::vector<MergedTest> tests;
  tests.reserve(mergers.size());
  for (auto& [name, merger] : mergers) tests.push_back(merger.finish());
  return tests;
}

}  // namespace rehearse::cli
