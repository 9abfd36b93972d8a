#include "rehearse/scenario/verbs/order.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/refutation.hpp"
#include "rehearse/scenario/internal/report.hpp"

namespace rehearse {
namespace {

/// A target, and how far its stream has been searched.
struct Search {
  Search(Verb& verb, Target bound, uint64_t after_seq)
      : target(std::move(bound)), first(target.stream().index_after(after_seq)), index(first) {
    verb.require_history(target, after_seq);
  }

  /// The first match, once there is one.
  const Event* find() { return match = match != nullptr ? match : target.scan(index); }

  Target target;
  size_t first;
  size_t index;
  const Event* match = nullptr;
};

std::string checklist_line(const Event* event, const std::string& description) {
  return fmt::format("  {:8} {}{}\n", event != nullptr ? "ok" : "missing", description,
                     event != nullptr ? ", " + identify(*event) : "");
}

std::vector<Event> expect_steps(const char* name, const std::vector<Step>& steps,
                                const WaitOptions& options, const Location& where) {
  return perform(name, "", where, [&](Verb& verb) {
    if (steps.empty()) throw UsageError("there are no steps");
    verb.start_timeout(options.timeout);
    std::vector<Target> targets;
    targets.reserve(steps.size());
    for (const Step& step : steps) targets.push_back(verb.bind(step.descriptor, options.ns));

    uint64_t& cursor = verb.run().streams().shared_cursor();
    std::vector<Event> events;
    for (const Target& target : targets) {
      Search search(verb, target, std::max(cursor, options.since.seq));
      if (verb.wait([&] { return search.find() != nullptr; })) {
        events.push_back(*search.match);
        cursor = search.match->seq;
        continue;
      }
      std::string checklist;
      for (size_t i = 0; i <= events.size(); ++i) {
        const std::string word = *steps[i].word != '\0' ? steps[i].word + std::string(" ") : "";
        checklist +=
            checklist_line(i < events.size() ? &events[i] : nullptr, word + targets[i].summary());
      }
      verb.fail_on_timeout(fmt::format("At step {} of {}:\n{}\n{}", events.size() + 1, steps.size(),
                                       checklist,
                                       report_no_match(verb.graph(), target, search.first)));
    }
    return events;
  });
}

/// Gives each descriptor an event of its own, by augmenting paths. Each first tries the earliest
/// free event, so where the greedy assignment works, that is the one that is found.
class Assignment {
 public:
  explicit Assignment(std::vector<Search> searches)
      : searches_(std::move(searches)), candidates_(searches_.size()), events_(searches_.size()) {}

  /// Takes in new events. Returns whether every descriptor now has one.
  bool update() {
    bool has_news = false;
    for (size_t i = 0; i < searches_.size(); ++i) {
      // The others cannot take all of this many, so further matches change nothing.
      while (candidates_[i].size() < searches_.size()) {
        const Event* event = searches_[i].target.scan(searches_[i].index);
        if (event == nullptr) break;
        candidates_[i].push_back(event);
        ++searches_[i].index;
        has_news = true;
      }
    }
    if (!has_news) return false;
    std::ranges::fill(events_, nullptr);
    bool is_complete = true;
    for (size_t i = 0; i < searches_.size(); ++i) {
      std::set<const Event*> contested;
      is_complete = assign(i, contested) && is_complete;
    }
    return is_complete;
  }

  [[nodiscard]] const std::vector<const Event*>& events() const { return events_; }

  [[nodiscard]] std::string report(const RosGraph& graph) const {
    std::string text;
    for (size_t i = 0; i < searches_.size(); ++i) {
      text += checklist_line(events_[i], searches_[i].target.summary());
    }
    const size_t missing = std::ranges::find(events_, nullptr) - events_.begin();
    if (!candidates_[missing].empty()) {
      return text + "\nEvery event that matches the first missing one is needed for another.";
    }
    return text + "\n" +
           report_no_match(graph, searches_[missing].target, searches_[missing].first);
  }

 private:
  bool assign(size_t descriptor, std::set<const Event*>& contested) {
    const auto holder_of = [this](const Event* event) -> size_t {
      return std::ranges::find(events_, event) - events_.begin();
    };
    const auto is_free = [&](const Event* event) { return holder_of(event) == events_.size(); };
    const auto can_be_freed = [&](const Event* event) {
      return contested.insert(event).second && assign(holder_of(event), contested);
    };
    const std::vector<const Event*>& candidates = candidates_[descriptor];
    auto found = std::ranges::find_if(candidates, is_free);
    if (found == candidates.end()) found = std::ranges::find_if(candidates, can_be_freed);
    if (found == candidates.end()) return false;
    events_[descriptor] = *found;
    return true;
  }

  std::vector<Search> searches_;
  std::vector<std::vector<const Event*>> candidates_;
  std::vector<const Event*> events_;
};

std::pair<Event, Event> expect_order(const char* name, const Descriptor& first,
                                     const Descriptor& second, const WaitOptions& options,
                                     const Location& where) {
  return perform(name, "", where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    Search earlier(verb, verb.bind(first, options.ns), options.since.seq);
    Search later(verb, verb.bind(second, options.ns), options.since.seq);
    verb.wait([&] { return later.find() != nullptr; });
    earlier.find();
    const std::string checklist =
        checklist_line(earlier.match, "first " + earlier.target.summary()) +
        checklist_line(later.match, "then " + later.target.summary());
    if (later.match == nullptr) {
      const Search& missing = earlier.match == nullptr ? earlier : later;
      verb.fail_on_timeout(checklist + "\n" +
                           report_no_match(verb.graph(), missing.target, missing.first));
    }
    if (earlier.match == nullptr || earlier.match->seq >= later.match->seq) {
      std::vector<const Event*> events{later.match};
      if (earlier.match != nullptr && earlier.match != later.match) events.push_back(earlier.match);
      verb.fail(fmt::format(": {}\n\nExpected first: {}\nExpected later: {}\n{}:\n{}",
                            earlier.match == later.match ? "one event is the first match of both"
                                                         : "the later event came first",
                            earlier.target.summary(), later.target.summary(),
                            earlier.match == nullptr ? "The first has not happened. The later one"
                                                     : "The first matches",
                            list_events(events)));
    }
    size_t index = later.first;
    if (const Event* doubtful = later.target.scan_for_refuted(index);
        doubtful != nullptr && doubtful->seq < earlier.match->seq)
      verb.fail(report_nan(later.target, *doubtful));
    require_hearing(verb, later.target, options.since);
    return std::pair(*earlier.match, *later.match);
  });
}

}  // namespace

std::vector<Event> OrderVerbs::expect_sequence(const std::vector<Descriptor>& steps,
                                               const WaitOptions& options, const Location& where) {
  std::vector<Step> wordless;
  wordless.reserve(steps.size());
  for (const Descriptor& descriptor : steps) wordless.push_back({"", descriptor});
  return expect_steps("expect_sequence", wordless, options, where);
}

std::vector<Event> OrderVerbs::expect_workflow(const std::vector<Step>& steps,
                                               const WaitOptions& options, const Location& where) {
  return expect_steps("expect_workflow", steps, options, where);
}

std::vector<Event> OrderVerbs::expect_together(const std::vector<Descriptor>& descriptors,
                                               const WaitOptions& options, const Location& where) {
  return perform("expect_together", "", where, [&](Verb& verb) {
    if (descriptors.empty()) throw UsageError("there is nothing to expect");
    verb.start_timeout(options.timeout);
    uint64_t& cursor = verb.run().streams().shared_cursor();
    std::vector<Search> searches;
    searches.reserve(descriptors.size());
    for (const Descriptor& descriptor : descriptors) {
      searches.emplace_back(verb, verb.bind(descriptor, options.ns),
                            std::max(cursor, options.since.seq));
    }
    Assignment assignment(std::move(searches));
    bool is_complete = false;
    if (!verb.wait([&] { return is_complete = is_complete || assignment.update(); })) {
      verb.fail_on_timeout(assignment.report(verb.graph()));
    }
    std::vector<Event> events;
    for (const Event* event : assignment.events()) {
      events.push_back(*event);
      cursor = std::max(cursor, event->seq);
    }
    return events;
  });
}

std::pair<Event, Event> OrderVerbs::expect_before(const Descriptor& earlier,
                                                  const Descriptor& later,
                                                  const WaitOptions& options,
                                                  const Location& where) {
  return expect_order("expect_before", earlier, later, options, where);
}

std::pair<Event, Event> OrderVerbs::expect_after(const Descriptor& later, const Descriptor& earlier,
                                                 const WaitOptions& options,
                                                 const Location& where) {
  return expect_order("expect_after", earlier, later, options, where);
}

Mark OrderVerbs::mark(const Location& where) {
  return perform("mark", "", where, [](Verb& verb) { return verb.run().bus().log().mark(); });
}

}  // namespace rehearse
