#include "rehearse/scenario/internal/expectation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/report.hpp"
#include "rehearse/scenario/verbs/common.hpp"

namespace rehearse {
namespace {

/// Watches for the event after which a goal has no more: its rejection or its result.
class GoalEnd {
 public:
  GoalEnd(Verb& verb, const Target& target) {
    if (!target.goal || target.stream().kind() == EventKind::Cancel) return;
    for (const EventKind kind : {EventKind::Rejected, EventKind::Result}) {
      KnownStream& known = verb.run().streams().at(kind, target.stream().name());
      ends_.push_back({{.known = &known, .condition = {}, .goal = target.goal}, 0});
    }
  }

  const Event* find() {
    for (auto& [end, index] : ends_) {
      if (const Event* event = end.scan(index)) return event;
    }
    return nullptr;
  }

 private:
  std::vector<std::pair<Target, size_t>> ends_;
};

std::string report_miss(Verb& verb, const Target& target, size_t first,
                        const std::string& context) {
  std::string text = fmt::format("{}Expected: {}\n{}", context, target.requirement(),
                                 report_no_match(verb.graph(), target, first));
  if (target.known->unwatched_stimulus > 0 && verb.run().has_outside_peers()) {
    text +=
        "\nThe watch began after the scenario had sent something, so an answer from another "
        "process may have been missed. Call watch first.";
  }
  return text;
}

}  // namespace

size_t start_of(Verb& verb, const Target& target, Mark since) {
  const size_t first = target.start(since);
  if (first == 0) verb.require_history(target, since.seq);
  return first;
}

Event await_match(Verb& verb, const Target& target, Mark since, const std::string& context) {
  const size_t first = start_of(verb, target, since);
  size_t index = first;
  GoalEnd goal_end(verb, target);
  const Event* match = nullptr;
  const bool is_decided = verb.wait([&] {
    match = target.scan(index);
    return match != nullptr || goal_end.find() != nullptr;
  });
  if (!is_decided) verb.fail_on_timeout(report_miss(verb, target, first, context));
  if (match == nullptr) {
    const Event& end = *goal_end.find();
    verb.fail(fmt::format(": the goal {}, {}\n\n{}",
                          end.kind == EventKind::Rejected
                              ? "was rejected"
                              : fmt::format("ended as {}", to_text(end.status)),
                          identify(end), report_miss(verb, target, first, context)));
  }
  target.consume(index);
  return *match;
}

Event await_next(Verb& verb, const Target& target, Mark since, const std::string& context) {
  const size_t index = start_of(verb, target, since);
  const auto& events = target.stream().events();
  if (!verb.wait([&] { return index < events.size(); })) {
    verb.fail_on_timeout(report_miss(verb, target, index, context));
  }
  if (!target.accepts(events[index])) {
    verb.fail(fmt::format(": the next message does not match\n\n{}Expected: {}\nThe next, {}:\n{}",
                          context, target.requirement(), identify(events[index]),
                          report_findings(target, events[index])));
  }
  target.consume(index);
  return events[index];
}

Event detail::expect(const char* name, const Descriptor& descriptor, const ExpectOptions& options,
                     const Location& where) {
  return perform(name, descriptor.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    return await_match(verb, verb.bind(descriptor, options.ns, options.qos), options.since);
  });
}

}  // namespace rehearse
