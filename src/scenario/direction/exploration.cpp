#include "rehearse/scenario/direction/internal/exploration.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/explore/summary.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/direction/internal/inquest.hpp"
#include "rehearse/scenario/direction/internal/reinvocation.hpp"

namespace rehearse {
namespace {

class Exploration {
 public:
  Exploration(TestStand& stand, const SearchOptions& options) : stand_(stand), options_(options) {}

  Outcome run() {
    const auto start = std::chrono::steady_clock::now();
    if (options_.shard.index == 1) {
      first_ = stand_.run_first();
    } else if (options_.shard.index <= options_.seeds) {
      first_ = stand_.run_aloud(first_seed());
    }
    if (!first_.verdicts.empty() && !first_.failed()) return first_;
    tally_ = search(stand_.runner(), reinvoker_for(stand_), options_);
    // Only that run writes recordings and runs static destructors, which can fail too.
    if (const TrialResult first = result_of(first_); first_.failed()) {
      if (tally_.failures.try_emplace(first.cause, Cluster{1, {first_seed()}, first.text}).second)
        tally_.failed = std::min(tally_.failed + 1, tally_.ran);
    }
    print_summary(std::chrono::steady_clock::now() - start);

    std::vector<std::pair<std::string, Cluster>> causes(tally_.failures.begin(),
                                                        tally_.failures.end());
    std::ranges::stable_sort(causes, {}, [](const auto& cause) { return cause.second.seeds[0]; });
    Outcome outcome;
    SearchSummary summary{program_invocation_short_name, options_.shard, options_.seeds, tally_.ran,
                          tally_.failed};
    for (const auto& [cause, cluster] : causes) {
      constexpr size_t most_in_full = 5;
      const bool is_in_full = outcome.verdicts.size() < most_in_full && cause != nondeterminism &&
                              !cause.ends_with(out_of_time);
      outcome.verdicts.push_back(is_in_full ? report(cause, cluster) : mention(cause, cluster));
      summary.causes.emplace_back(mix(0, cause), cluster.count);
    }
    for (const auto& [remark, runs] : tally_.remarks) {
      outcome.remarks.push_back(
          fmt::format("In {} of {}: {}", runs, count_of(tally_.ran, "seed"), remark));
    }
    outcome.properties = first_.properties;
    // One seed alone is not shared out among shards.
    if (options_.seeds > 1 || options_.shard.count > 1)
      outcome.properties.emplace_back(summary_property, to_text(summary));
    return outcome;
  }

 private:
  [[nodiscard]] uint64_t first_seed() const {
    return options_.first_seed + options_.shard.index - 1;
  }

  void print_summary(Duration elapsed) const {
    const bool is_short = tally_.ran < tally_.planned && options_.seeds != UINT64_MAX;
    fmt::print("[ SEARCH   ] {} in {:.2f} s{}: {}\n", count_of(tally_.ran, "seed"),
               std::chrono::duration<double>(elapsed).count(),
               is_short ? fmt::format(", of the {} that were asked for", tally_.planned) : "",
               tally_.failures.empty() ? "none failed"
                                       : fmt::format("{} failed, with {}", tally_.failed,
                                                     count_of(tally_.failures.size(), "cause")));
  }

  [[nodiscard]] std::string count(const Cluster& cluster) const {
    return fmt::format("{} of {} failed in this way: {}{}", cluster.count,
                       count_of(tally_.ran, "seed"), fmt::join(cluster.seeds, ", "),
                       cluster.count > cluster.seeds.size() ? ", ..." : "");
  }

  /// With no further run.
  [[nodiscard]] Verdict mention(const std::string& cause, const Cluster& cluster) const {
    std::string text = cluster.text;
    std::string command = stand_.settings().rerun_command(cluster.seeds.front());
    if (cause == nondeterminism) {
      text = fmt::format(
          "the scenario is not deterministic, so its seeds may not reproduce\n\n{}\n\nIt depends "
          "on "
          "something outside the sim world, such as a file, the process's id or /dev/urandom. If "
          "it "
          "must, set .check_determinism = false.",
          text);
      command.insert(0, "REHEARSE_DETERMINISM=1 ");
    }
    return {testing::TestPartResult::kFatalFailure, stand_.definition().file,
            stand_.definition().line,
            fmt::format("{}\n\n{}\nRerun: {}", text, count(cluster), command)};
  }

  Verdict report(const std::string& cause, const Cluster& cluster) {
    const auto explanation = explain_failure(stand_, cluster.seeds, cause);
    const uint64_t seed = explanation ? explanation->seed : cluster.seeds.front();
    const Outcome outcome = seed == first_seed() ? first_ : stand_.run_aloud(seed);
    const TrialResult result = result_of(outcome);
    if (result.cause != cause) return mention(cause, cluster);

    Verdict verdict = *outcome.first_failure();
    for (const Verdict& later : outcome.verdicts) {
      if (&later > outcome.first_failure())
        add_paragraph(verdict, fmt::format("{}:{}: {}", later.file, later.line, later.text));
    }
    add_paragraph(verdict, outcome.context);
    add_paragraph(verdict, count(cluster) + (explanation ? "\n" + to_text(*explanation) : ""));
    add_paragraph(verdict, record_failure(stand_, seed, result, explanation) +
                               "Rerun: " + stand_.settings().rerun_command(seed));
    return verdict;
  }

  TestStand& stand_;
  const SearchOptions& options_;
  Outcome first_;
  Tally tally_;
};

}  // namespace

Outcome explore(TestStand& stand, const SearchOptions& options) {
  return Exploration(stand, options).run();
}

}  // namespace rehearse
