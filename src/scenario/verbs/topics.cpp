#include "rehearse/scenario/verbs/topics.hpp"

#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/refutation.hpp"
#include "rehearse/scenario/internal/report.hpp"

namespace rehearse::detail {
namespace {

Outlet& outlet_for(Verb& verb, const std::string& topic, const MessageType& type,
                   const std::optional<std::string>& ns) {
  const std::string& name = verb.know({EventKind::Message, topic, {}, &type}, ns).stream->name();
  if (name == "/clock" && verb.run().settings().options.use_sim_time == SimTime::Manual) {
    throw UsageError(
        "manual sim time publishes /clock itself. Use set_time, or SimTime::External.");
  }
  return verb.run().outlet(name, type);
}

std::vector<Event> slice(const Stream& stream, size_t first, size_t end) {
  const auto begin = stream.events().begin();
  return {begin + static_cast<ptrdiff_t>(first), begin + static_cast<ptrdiff_t>(end)};
}

/// An empty list is as good as a refutation. A publisher may still come, so it is judged at the
/// end.
void doubt_silence(Verb& verb, const Target& target, const ReadOptions& options) {
  if (std::exchange(target.known->was_read_empty, true)) return;
  verb.run().check_at_end([target, options, where = verb.where()] {
    if (!target.stream().events().empty()) return;
    perform("messages", target.stream().name(), where, [&](Verb& last) {
      require_attention(last, target, options.since, false);
      if (!options.allow_untaken) require_inputs_taken(last, target, {});
    });
  });
}

}  // namespace

void watch(const Descriptor& topic, const WatchOptions& options, const Location& where) {
  perform("watch", topic.name, where,
          [&](Verb& verb) { verb.bind(topic, options.ns, options.qos); });
}

void publish(const std::string& topic, AnyMessage message, const PublishOptions& options,
             const Location& where) {
  perform("publish", topic, where, [&](Verb& verb) {
    const Duration timeout = verb.start_timeout(options.timeout);
    Outlet& outlet = outlet_for(verb, topic, message.type(), options.ns);
    outlet.send({std::move(message), verb.qos_or_default(options.qos), options.subscribers, timeout,
                 where});
    if (verb.run().has_failed()) throw RunEnded{};
    if (!verb.is_in_body()) return;
    // The outlet keeps the deadline, and fails the run when it passes.
    if (!outlet.is_empty()) {
      verb.check(verb.scheduler().wait([&] { return outlet.is_empty(); }, Duration::max()));
    }
    verb.settle_or_race(options.settle);
  });
}

Mock mock_publisher(const std::string& topic, const MessageType& type, Duration period,
                    std::function<AnyMessage()> generate, const MockPublisherOptions& options,
                    const Location& where) {
  return perform("mock_publisher", topic, where, [&](Verb& verb) {
    Run& run = verb.run();
    Outlet& outlet = outlet_for(verb, topic, type, options.ns);
    const std::optional<Qos> qos = verb.qos_or_default(options.qos);
    const std::string& name = outlet.writer_for(qos).endpoint().name;
    const Owner& owner = run.scheduler().add_owner(fmt::format("mock_publisher \"{}\"", name));
    if (!options.allow_unused)
      run.check_at_end([&outlet, qos, where] { outlet.require_audience(qos, where); });
    auto tick = [&run, &outlet, qos, where, generate = std::move(generate)] {
      outlet.send(
          {run.scheduler().unlocked(generate), qos, 0, run.settings().options.timeout, where});
    };
    return Mock(run.holder().make<Ticker>(run.scheduler(), &run.timekeeper().clock(), owner, period,
                                          std::move(tick)));
  });
}

Event expect_next(const Descriptor& descriptor, const ExpectOptions& options,
                  const Location& where) {
  return perform("expect_next", descriptor.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    return await_next(verb, verb.bind(descriptor, options.ns, options.qos), options.since);
  });
}

std::vector<Event> expect_each(const Descriptor& topic, const std::vector<Condition>& steps,
                               const SequenceOptions& options, const Location& where) {
  return perform("expect_sequence", topic.name, where, [&](Verb& verb) {
    if (steps.empty()) throw UsageError("there are no steps");
    std::vector<Target> targets;
    Descriptor step = topic;
    for (const Condition& condition : steps) {
      step.condition = condition;
      targets.push_back(verb.bind(step, options.ns, options.qos));
    }
    std::vector<Event> events;
    for (const Target& target : targets) {
      verb.start_timeout(options.timeout);
      const std::string context =
          fmt::format("At step {} of {}.\n", events.size() + 1, steps.size());
      const auto await = options.strict && !events.empty() ? await_next : await_match;
      events.push_back(await(verb, target, options.since, context));
    }
    return events;
  });
}

std::vector<Event> expect_count(const Descriptor& topic, int64_t count, const CountOptions& options,
                                const Location& where) {
  return perform("expect_count", topic.name, where, [&](Verb& verb) {
    if (count <= 0) {
      throw UsageError(fmt::format("the count is {}. To expect none, use refute_message.", count));
    }
    require_non_negative(options.window, "window");
    verb.start_timeout(options.timeout);
    const Target target = verb.bind(topic, options.ns, options.qos);
    const auto& events = target.stream().events();
    const size_t first = start_of(verb, target, options.since);
    const size_t end = first + count;
    if (!verb.wait([&] { return events.size() >= end; })) {
      verb.fail_on_timeout(fmt::format("Expected: {}\n{}", count_of(count, "message"),
                                       events.size() == first
                                           ? report_no_match(verb.graph(), target, first)
                                           : fmt::format("Only {} came.", events.size() - first)));
    }
    target.consume(end - 1);
    if (options.exactly) {
      const Duration window_start = verb.scheduler().now();
      verb.start_timeout(options.window);
      if (verb.wait([&] { return events.size() > end; })) {
        verb.fail(fmt::format(": there were more than {}\n\nThe first too many:\n{}",
                              count_of(count, "message"), list_events({&events[end]})));
      }
      require_hearing(verb, target, target.mark_before(first, options.since));
      if (!options.allow_untaken) require_inputs_taken(verb, target, window_start);
    }
    return slice(target.stream(), first, end);
  });
}

std::vector<Event> messages(const Descriptor& topic, const ReadOptions& options,
                            const Location& where) {
  return perform("messages", topic.name, where, [&](Verb& verb) {
    const Target target = verb.bind(topic, options.ns, options.qos);
    verb.require_history(target, options.since.seq);
    require_complete_history(verb, target, options.since);
    const Stream& stream = target.stream();
    if (stream.events().empty() && !options.allow_absent) doubt_silence(verb, target, options);
    return slice(stream, stream.index_after(options.since.seq), stream.events().size());
  });
}

Event latest(const Descriptor& topic, const ExpectOptions& options, const Location& where) {
  return perform("latest", topic.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    const Target target = verb.bind(topic, options.ns, options.qos);
    const auto& events = target.stream().events();
    const size_t first = target.stream().index_after(options.since.seq);
    const auto has_one = [&] { return events.size() > first; };
    if (!has_one() && !verb.wait(has_one)) {
      verb.fail_on_timeout(report_no_match(verb.graph(), target, first));
    }
    return events.back();
  });
}

}  // namespace rehearse::detail
