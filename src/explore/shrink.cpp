#include "rehearse/explore/shrink.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;
using RealTime = std::chrono::steady_clock;

constexpr size_t most_reasons = 8;

class Shrinker {
 public:
  Shrinker(const Runner& run, uint64_t seed, const std::string& cause, RealTime::time_point end)
      : run_(run), seed_(seed), cause_(cause), end_(end), schedule_(schedule_of(run, seed)) {}

  /// Returns false if the seed's own schedule does not fail again.
  bool remove_departures() {
    if (!fails(schedule_)) return false;
    if (adopt({})) return true;
    // What is hardest to follow goes first.
    using enum Occasion::Kind;
    for (const Occasion::Kind kind : {SyncPoint, Turn, Timer, Delivery}) {
      Schedule fewer = schedule_;
      if (std::erase_if(fewer, [&](const Departure& each) { return each.kind == kind; }) > 0)
        adopt(std::move(fewer));
    }
    for (size_t chunk = schedule_.size() / 2; chunk > 1; chunk /= 2) remove_chunks(chunk);
    while (remove_chunks(1)) continue;
    return true;
  }

  /// Ends each hold as early as it can, so that the last thing to overtake it is what matters.
  void shorten_holds() {
    if (schedule_.size() > most_reasons) return;
    for (size_t i = 0; i < schedule_.size() && is_minimal_; ++i) {
      if (schedule_[i].delay.time > Duration{}) adopt_with(i, &Delay::time, Duration{});
      const std::optional<Episode> episode = follow(run_, seed_, schedule_, {})[i];
      if (episode && episode->overtakers > 0 &&
          adopt_with(i, &Delay::patience, episode->overtakers)) {
        bisect(i, &Delay::patience, uint32_t{1});
      } else {
        bisect(i, &Delay::time, Duration(1us));
      }
    }
  }

  [[nodiscard]] Explanation explanation() const {
    return {.seed = seed_, .schedule = schedule_, .is_minimal = is_minimal_};
  }

 private:
  [[nodiscard]] bool fails(const Schedule& schedule) const {
    Script script(schedule);
    return run_({.seed = seed_, .policy = &script}).cause == cause_;
  }

  /// Takes `simpler` in place of the schedule, if it fails too.
  bool adopt(Schedule simpler) {
    is_minimal_ = is_minimal_ && RealTime::now() < end_;
    if (!is_minimal_ || !fails(simpler)) return false;
    schedule_ = std::move(simpler);
    return true;
  }

  template <class T>
  bool adopt_with(size_t index, T Delay::* member, T value) {
    Schedule changed = schedule_;
    changed[index].delay.*member = value;
    return adopt(std::move(changed));
  }

  /// Finds the least multiple of `unit` that still fails.
  template <class T>
  void bisect(size_t index, T Delay::* member, T unit) {
    for (T passes{}; schedule_[index].delay.*member - passes >= 2 * unit;) {
      const T middle = passes + ((schedule_[index].delay.*member - passes) / unit / 2 * unit);
      if (!adopt_with(index, member, middle)) passes = middle;
    }
  }

  /// From the end, since a departure cannot change the occasions that come before it.
  bool remove_chunks(size_t chunk) {
    const size_t size = schedule_.size();
    for (size_t end = size; end > 0 && is_minimal_; end -= std::min(end, chunk)) {
      Schedule fewer = schedule_;
      const auto last = fewer.begin() + static_cast<ptrdiff_t>(end);
      fewer.erase(last - static_cast<ptrdiff_t>(std::min(end, chunk)), last);
      if (!fewer.empty()) adopt(std::move(fewer));
    }
    return schedule_.size() < size;
  }

  const Runner& run_;
  uint64_t seed_;
  const std::string& cause_;
  RealTime::time_point end_;
  Schedule schedule_;
  bool is_minimal_ = true;
};

/// Fewer departures come first, and then the kinds that are easier to follow.
std::pair<size_t, int> difficulty_of(const Explanation& explanation) {
  int kinds = 0;
  for (const Departure& departure : explanation.schedule) kinds += static_cast<int>(departure.kind);
  return {explanation.schedule.size(), kinds};
}

std::string say(const Departure& departure, const Episode& episode) {
  const Duration late = episode.until - episode.since;
  const bool is_about_time = departure.delay.patience == 0 && late > Duration{};
  if (is_about_time || episode.overtakers == 0) {
    return fmt::format("{} {}late", to_text(episode.held),
                       late > Duration{} ? format_span(late) + " " : "");
  }
  return say_before(episode.overtaker, episode.held);
}

}  // namespace

std::optional<Explanation> explain(const Runner& run, const std::vector<uint64_t>& seeds,
                                   const std::string& cause, const StackNamer& name_stack,
                                   Duration budget) {
  const RealTime::time_point end = RealTime::now() + budget;
  std::optional<Shrinker> best;
  for (const uint64_t seed : seeds) {
    // Half of the time is kept for the last step.
    if (RealTime::now() > end - budget / 2) break;
    Shrinker shrinker(run, seed, cause, end);
    if (!shrinker.remove_departures()) continue;
    if (!best || difficulty_of(shrinker.explanation()) < difficulty_of(best->explanation()))
      best.emplace(std::move(shrinker));
    if (difficulty_of(best->explanation()) <= std::pair<size_t, int>(1, 0)) break;
  }
  if (!best) return std::nullopt;
  best->shorten_holds();
  Explanation explanation = best->explanation();
  if (explanation.schedule.empty() || explanation.schedule.size() > most_reasons)
    return explanation;
  const auto episodes = follow(run, explanation.seed, explanation.schedule, name_stack);
  for (size_t i = 0; const std::optional<Episode>& episode : episodes) {
    const Departure& departure = explanation.schedule[i++];
    if (episode) explanation.reasons.push_back({say(departure, *episode), *episode});
  }
  return explanation;
}

std::string to_text(const Explanation& explanation) {
  if (explanation.schedule.empty()) {
    return explanation.seed == 0
               ? "It fails in the orderly schedule."
               : "It fails in the orderly schedule too, with this seed's random numbers.";
  }
  const std::string caveat = explanation.is_minimal ? "" : "\nThere was no time to shrink it more.";
  if (explanation.reasons.empty()) {
    return fmt::format("It fails with {} from the orderly schedule.{}",
                       count_of(explanation.schedule.size(), "departure"), caveat);
  }
  const bool is_one = explanation.reasons.size() == 1;
  std::string text = is_one ? "It fails when" : "It fails when all of this happens:";
  const char* stop = is_one ? "." : "";
  for (const auto& [sentence, episode] : explanation.reasons) {
    text += fmt::format("{}{} (at {}){}{}", is_one ? " " : "\n  ", sentence,
                        format_instant(episode.since),
                        episode.stack.empty() ? stop : ", in:", episode.stack);
  }
  const auto is_least = [](const Departure& each) { return each.delay.time == 1us; };
  if (std::ranges::any_of(explanation.schedule, is_least)) {
    text +=
        "\nNo real system is that punctual. If the scenario checks exact times, give it "
        ".latency = 0s and .jitter = 0s.";
  }
  return text + caveat;
}

}  // namespace rehearse
