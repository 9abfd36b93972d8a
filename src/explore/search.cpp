#include "rehearse/explore/search.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <iterator>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/explore/determinism.hpp"
#include "rehearse/kernel/error.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;

void add(Tally& tally, const std::string& cause, const Cluster& more) {
  constexpr size_t most_causes = 100;
  constexpr size_t most_seeds = 8;
  const bool has_room = tally.failures.size() < most_causes || tally.failures.contains(cause);
  Cluster& cluster = tally.failures[has_room ? cause : "other causes"];
  if (cluster.seeds.empty() || more.seeds.front() < cluster.seeds.front()) cluster.text = more.text;
  cluster.count += more.count;
  cluster.seeds.insert(cluster.seeds.end(), more.seeds.begin(), more.seeds.end());
  std::ranges::sort(cluster.seeds);
  cluster.seeds.resize(std::min(cluster.seeds.size(), most_seeds));
}

class Search {
 public:
  Search(const Runner& run, const Reinvoker& reinvoke, const SearchOptions& options)
      : run_(run), reinvoke_(reinvoke), options_(options) {
    const auto [index, count] = options.shard;
    tally_.planned = (options.seeds / count) + (index <= options.seeds % count ? 1 : 0);
  }

  Tally run() {
    const std::vector<int> cores = allowed_cores();
    std::vector<pid_t> workers(
        std::min<uint64_t>(options_.jobs > 0 ? options_.jobs : cores.size(), tally_.planned));
    for (size_t i = 0; i < workers.size(); ++i) {
      workers[i] = fork_dependent();
      // One worker stays where it is, or programs that each have one would share a core.
      if (workers[i] == 0) work(workers.size() == 1 ? sched_getcpu() : cores[i % cores.size()]);
    }
    int worst = 0;
    for (const pid_t worker : workers) {
      const int status = await_exit(worker, 200ms, [this] { show_progress(); });
      if (status != 0) worst = status;
    }
    if (is_terminal_ && has_shown_) fmt::print(stderr, "\r\x1b[K");
    collect();
    if (worst != 0) throw std::runtime_error("a process of the search " + describe_exit(worst));
    return tally_;
  }

 private:
  struct Counters {
    std::atomic<uint64_t> claimed;
    std::atomic<uint64_t> ran;
    std::atomic<uint64_t> failed;
  };

  [[nodiscard]] Duration elapsed() const { return std::chrono::steady_clock::now() - start_; }

  [[noreturn]] void work(int core) noexcept try {
    const CorePin pin(core);
    for (uint64_t i = 0; (i = counters_->claimed++) < tally_.planned;) {
      if (i > 0 && elapsed() >= options_.budget) break;
      const uint64_t seed =
          options_.first_seed + (i * options_.shard.count) + options_.shard.index - 1;
      try_seed(seed, i);
      ++counters_->ran;
    }
    for (const auto& [cause, cluster] : tally_.failures) {
      ledger_.append({std::to_string(cluster.count), cause, cluster.text,
                      fmt::to_string(fmt::join(cluster.seeds, " "))});
    }
    for (const auto& [remark, count] : tally_.remarks)
      ledger_.append({std::to_string(count), remark});
    _exit(0);
  } catch (...) {
    fmt::print(stderr, "The search {}\n", describe_current_exception());
    _exit(1);
  }

  struct Check {
    /// That of the first run.
    TrialResult result;
    std::optional<std::string> difference;
  };

  /// Starting the program is slow, so only some checks do.
  [[nodiscard]] Check run_twice(uint64_t seed, bool may_reinvoke) const {
    const Trace first = trace(run_, seed);
    std::optional<std::string> difference = first_difference(seed, first, trace(run_, seed));
    if (!difference && may_reinvoke && reinvoke_ && !first.result.is_cut_short) {
      difference = first_difference(seed, first, reinvoke_(seed));
      if (difference) {
        *difference +=
            "\nThe other run was in a new invocation of the program, so the cause may be the "
            "address of a static, a function or a local variable, or what ran before the scenario.";
      }
    }
    return {first.result, difference};
  }

  /// `index` counts the seeds of the shard, from 0.
  void try_seed(uint64_t seed, uint64_t index) {
    // An odd number, so that the sample has both policies.
    constexpr uint64_t passes_per_check = 101;
    const bool checks = options_.checks_determinism;
    Check check;
    if (checks && (index < 3 || index % passes_per_check == 0)) {
      check = run_twice(seed, index == 0);
    } else {
      check.result = run_({.seed = seed});
      if (checks && !check.result.cause.empty() && !check.result.is_cut_short)
        check.difference = find_difference(seed, check.result);
    }
    const TrialResult& result = check.result;
    if (!result.cause.empty()) add(tally_, result.cause, {1, {seed}, result.text});
    if (check.difference) add(tally_, std::string(nondeterminism), {1, {seed}, *check.difference});
    if (!result.cause.empty() || check.difference) ++counters_->failed;
    for (const std::string& remark : result.remarks) ++tally_.remarks[remark];
  }

  [[nodiscard]] std::optional<std::string> find_difference(uint64_t seed,
                                                           const TrialResult& failure) const {
    const Check again = run_twice(seed, tally_.failures.empty());
    if (again.difference || again.result.cause == failure.cause) return again.difference;
    return fmt::format("Seed {} failed once in a way that two more runs did not:\n{}", seed,
                       failure.text);
  }

  void collect() {
    tally_.ran = counters_->ran;
    tally_.failed = counters_->failed;
    for (const Ledger::Record& record : ledger_.take()) {
      const uint64_t count = std::stoul(record[0]);
      if (record.size() == 2) {
        tally_.remarks[record[1]] += count;
        continue;
      }
      std::istringstream seeds(record[3]);
      add(tally_, record[1], {count, {std::istream_iterator<uint64_t>(seeds), {}}, record[2]});
    }
  }

  void show_progress() {
    if (elapsed() < next_progress_) return;
    next_progress_ = elapsed() + (is_terminal_ ? Duration{} : 10s);
    has_shown_ = true;
    fmt::print(stderr, "{}[ SEARCH   ] {}{} seeds, {} failed, {} s{}", is_terminal_ ? "\r" : "",
               counters_->ran.load(),
               options_.seeds == UINT64_MAX ? "" : fmt::format(" of {}", tally_.planned),
               counters_->failed.load(), elapsed() / 1s, is_terminal_ ? "\x1b[K" : "\n");
  }

  const Runner& run_;
  const Reinvoker& reinvoke_;
  const SearchOptions& options_;
  Tally tally_;
  SharedMemory<Counters> counters_;
  Ledger ledger_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_terminal_ = isatty(STDERR_FILENO) == 1;
  bool has_shown_ = false;
  Duration next_progress_ = is_terminal_ ? 500ms : 5000ms;
};

}  // namespace

Tally search(const Runner& run, const Reinvoker& reinvoke, const SearchOptions& options) {
  return Search(run, reinvoke, options).run();
}

}  // namespace rehearse
