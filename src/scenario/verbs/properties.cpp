#include "rehearse/scenario/verbs/properties.hpp"

#include <cmath>
#include <deque>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/internal/monitor.hpp"
#include "rehearse/scenario/internal/report.hpp"

namespace rehearse {
namespace {

using detail::Moment;
using detail::moment_of;
using detail::Monitor;

class Always : public Monitor {
 public:
  using Monitor::Monitor;

 private:
  void check(size_t /*index*/, const Event& event) override {
    if (!target(0).concerns(event)) return;
    note_exercised();
    const RuleResult outcome = target(0).judge(event);
    if (outcome == RuleResult::Holds) return;
    if (outcome == RuleResult::Unknown && target(0).accepts(event))
      return violate(report_nan(target(0), event));
    violate(fmt::format(" does not hold\n\nExpected: {}\nThe {} {}:\n{}", target(0).requirement(),
                        noun_for(event.kind), identify(event), report_findings(target(0), event)));
  }
};

class Never : public Monitor {
 public:
  Never(Verb& verb, const Target& refuted, const PropertyOptions& options)
      : Monitor(verb, "never", {refuted}, options) {
    // A condition that has met no event has not been tried.
    if (refuted.condition.is_anything() || refuted.stream().kind() >= EventKind::Lifecycle)
      note_exercised();
  }

 private:
  void check(size_t /*index*/, const Event& event) override {
    note_exercised();
    const RuleResult outcome = target(0).judge(event);
    if (outcome == RuleResult::Fails) return;
    if (outcome == RuleResult::Unknown) return violate(report_nan(target(0), event));
    violate(fmt::format(" does not hold: there was a {}\n\nRefuted: {}\nFound:\n{}",
                        noun_for(event.kind), target(0).requirement(), list_events({&event})));
  }

  [[nodiscard]] bool holds_in_silence() const override { return true; }
};

class Whenever : public Monitor {
 public:
  Whenever(Verb& verb, const Target& trigger, const Target& response, Duration within,
           const PropertyOptions& options)
      : Monitor(verb, "whenever", {trigger, response}, options), within_(within) {}

 private:
  void check(size_t index, const Event& event) override {
    if (index == 0) {
      const RuleResult outcome = target(0).judge(event);
      if (outcome == RuleResult::Unknown) return violate(report_nan(target(0), event));
      if (outcome == RuleResult::Fails || open_) return;
      open_ = event;
      set_deadline(moment_of(event), within_);
    } else if (open_ && target(1).accepts(event)) {
      if (time_between(moment_of(*open_), moment_of(event)) > within_) return miss_deadline();
      note_exercised();
      open_.reset();
      clear_deadline();
    }
  }

  void miss_deadline() override {
    if (!open_) return;
    // The answer may have needed a mock or a unit.
    if (run().had_body_ended(open_->time + within_) && !run().holder().is_empty()) return;
    const Target& response = target(1);
    const size_t first = response.stream().index_after(open_->seq);
    size_t index = first;
    const Event* late = response.scan(index);
    violate(
        fmt::format(" does not hold: there was no answer within {}\n\nAfter:\n{}\nExpected: {}\n{}",
                    format_span(within_), list_events({&*open_}), response.summary(),
                    late != nullptr ? "It came too late, " + identify(*late)
                                    : report_no_match(run().bus().graph(), response, first)));
  }

  [[nodiscard]] std::string why_not_exercised() const override {
    return "There was no " + target(0).summary() + ".";
  }

  [[nodiscard]] std::optional<std::string> unfinished() const override {
    if (!open_) return std::nullopt;
    return fmt::format("The scenario ended while a {} was still due. Wait for it.",
                       target(1).summary());
  }

  Duration within_;
  /// The oldest trigger that has had no answer.
  std::optional<Event> open_;
};

/// "0.300 s", or with sim time "2.000 s of sim time had passed".
std::string describe(const Moment& moment) {
  if (moment.sim_clock.elapsed == Duration{}) return format_instant(moment.steady);
  return format_instant(moment.sim_clock.elapsed) + " of sim time had passed";
}

/// Each run of some intervals between events takes a time within limits.
class Pace : public Monitor {
 public:
  struct Limits {
    size_t intervals;
    Duration shortest;
    Duration longest;
    /// "10 Hz, give or take 10%".
    std::string demand;
  };

  Pace(Verb& verb, const char* name, const Target& paced, Limits limits,
       const PropertyOptions& options)
      : Monitor(verb, name, {paced}, options), limits_(std::move(limits)), times_{now()} {
    set_deadline(times_.front(), limits_.longest);
  }

 private:
  void check(size_t /*index*/, const Event& event) override {
    if (!target(0).accepts(event)) return;
    const Duration span = time_between(times_.front(), moment_of(event));
    if (span > limits_.longest) return miss_deadline();
    times_.push_back(moment_of(event));
    if (times_.size() <= limits_.intervals) return;
    // The first time is that of the start, which may be just before an event.
    const bool is_between_events = std::exchange(is_full_, true);
    if (is_between_events || limits_.shortest == Duration{}) note_exercised();
    if (is_between_events && span < limits_.shortest) {
      return violate(fmt::format(
          " does not hold: it is too fast\n\nExpected: {}\n{} intervals took {}, up to {}.",
          limits_.demand, limits_.intervals, format_span(span), identify(event)));
    }
    times_.pop_front();
    set_deadline(times_.front(), limits_.longest);
  }

  void miss_deadline() override {
    if (run().had_body_ended(times_.front().steady + limits_.longest)) return;
    const std::string noun = noun_for(target(0).stream().kind());
    const std::string count =
        times_.size() == 1 ? "no " + noun : "only " + count_of(times_.size() - 1, noun);
    violate(fmt::format(" does not hold: {} came in the {} after {}\n\nExpected: {}, of {}{}",
                        count, format_span(limits_.longest), describe(times_.front()),
                        limits_.demand, target(0).requirement(),
                        target(0).stream().events().empty()
                            ? "\n" + report_no_match(run().bus().graph(), target(0), 0)
                            : ""));
  }

  [[nodiscard]] std::string why_not_exercised() const override {
    return "The scenario ended before there were enough events to measure.";
  }

  Limits limits_;
  std::deque<Moment> times_;
  bool is_full_ = false;
};

template <class Options>
Property keep_pace(Verb& verb, const char* name, const Descriptor& event, Pace::Limits limits,
                   const Options& options) {
  const Target target = verb.bind(event, options.ns, options.qos, Retention::Backlog);
  const PropertyOptions from_now{.since = {verb.run().bus().log().last_seq()},
                                 .allow_inconclusive = options.allow_inconclusive};
  return Monitor::start(verb,
                        std::make_shared<Pace>(verb, name, target, std::move(limits), from_now));
}

}  // namespace

void Property::stop() const { monitor_->finish(); }

Property PropertyVerbs::always(const Descriptor& event, const PropertyOptions& options,
                               const Location& where) {
  return perform("always", event.name, where, [&](Verb& verb) {
    const Target target = verb.bind(event, options.ns, options.qos, Retention::Backlog);
    if (target.condition.is_anything() && !target.status)
      throw UsageError("there is no condition, so it could never fail");
    return Monitor::start(verb,
                          std::make_shared<Always>(verb, "always", std::vector{target}, options));
  });
}

Property PropertyVerbs::never(const Descriptor& event, const PropertyOptions& options,
                              const Location& where) {
  return perform("never", event.name, where, [&](Verb& verb) {
    const Target target = verb.bind(event, options.ns, options.qos, Retention::Backlog);
    return Monitor::start(verb, std::make_shared<Never>(verb, target, options));
  });
}

Property PropertyVerbs::whenever(const Descriptor& trigger, const Descriptor& response, Span within,
                                 const PropertyOptions& options, const Location& where) {
  return perform("whenever", trigger.name, where, [&](Verb& verb) {
    const auto bind = [&](const Descriptor& event) {
      return verb.bind(event, options.ns,
                       event.kind == EventKind::Message ? options.qos : std::nullopt,
                       Retention::Backlog);
    };
    const Target first = bind(trigger);
    return Monitor::start(
        verb, std::make_shared<Whenever>(verb, first, bind(response),
                                         require_non_negative(within, "time limit"), options));
  });
}

Property PropertyVerbs::never_silent(const Descriptor& event, Span longest_gap,
                                     const GapOptions& options, const Location& where) {
  return perform("never_silent", event.name, where, [&](Verb& verb) {
    require_positive(longest_gap, "longest gap");
    return keep_pace(verb, "never_silent", event,
                     {1, {}, longest_gap, "no gap above " + format_span(longest_gap)}, options);
  });
}

Property PropertyVerbs::always_at_rate(const Descriptor& event, double hertz,
                                       const RateOptions& options, const Location& where) {
  return perform("always_at_rate", event.name, where, [&](Verb& verb) {
    if (!std::isfinite(hertz) || hertz <= 0) throw UsageError("the rate must be above zero");
    if (std::isnan(options.tolerance) || options.tolerance < 0 || options.tolerance >= 1)
      throw UsageError("the tolerance must be at least 0 and below 1");
    if (options.intervals == 0) throw UsageError("a rate needs at least one interval");
    const auto span_at = [&](double share) -> Duration {
      return Span(
          std::chrono::duration<double>(static_cast<double>(options.intervals) / (hertz * share)));
    };
    return keep_pace(
        verb, "always_at_rate", event,
        {options.intervals, span_at(1 + options.tolerance), span_at(1 - options.tolerance),
         fmt::format("{} Hz, give or take {:g}%", hertz, 100 * options.tolerance)},
        options);
  });
}

}  // namespace rehearse
