#include "rehearse/scenario/internal/expectation.hpp"

#include <algorithm>

#include <fmt/core.h>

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

/// Whether other processes have found us, and a topic has a publisher unless that is not needed.
bool is_listening(Verb& verb, const Target& target, bool allow_absent) {
  const Carrier carrier = carrier_of(target.stream().kind(), target.stream().name());
  const bool needs_sender = carrier.sender == Role::Publisher;
  bool is_found = allow_absent;
  for (const Endpoint& endpoint : verb.graph().endpoints()) {
    const bool is_sender = endpoint.role == carrier.sender && endpoint.name == carrier.name;
    if (is_sender && endpoint.is_alive && !endpoint.may_be_dead &&
        !verb.run().bus().transport().is_connected(endpoint)) {
      return false;
    }
    is_found = is_found || (needs_sender ? is_sender : !endpoint.is_local);
  }
  return is_found;
}

[[noreturn]] void fail_as_deaf(Verb& verb, const std::string& cause) {
  verb.fail(" cannot tell, since it could not have heard everything\n\n" + cause);
}

/// Fails if there was never anything to hear the stream's events from or with.
void require_presence(Verb& verb, const Target& target) {
  const Stream& stream = target.stream();
  const Carrier carrier = carrier_of(stream.kind(), stream.name());
  if (stream.kind() == EventKind::Message) {
    if (!ever(verb.graph(), Role::Publisher, carrier.name).empty()) return;
    fail_as_deaf(verb, "The topic has never had a publisher." +
                           nearest_name(verb.graph(), Role::Publisher, carrier.name) +
                           "\nIf that is as it should be, pass .allow_absent = true.");
  }
  if (!ever(verb.graph(), Role::Server, carrier.name).empty()) return;
  fail_as_deaf(verb, describe_servers(verb.graph(), stream.kind(), stream.name()) +
                         "\nClients send nothing until there is one, so mock it first.");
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

void require_silence(Verb& verb, const Target& target, const RefuteOptions& options) {
  require_non_negative(options.timeout, "timeout");
  size_t index = start_of(verb, target, options.since);
  const Event* match = nullptr;
  const auto has_match = [&] {
    return (match = match != nullptr ? match : target.scan(index)) != nullptr;
  };

  // The window counts only from when another process's event would reach us.
  bool is_heard = true;
  const bool is_lifecycle = target.stream().kind() == EventKind::Lifecycle;
  if (verb.run().has_outside_peers() && !is_lifecycle) {
    verb.start_timeout({});
    is_heard =
        verb.wait([&] { return has_match() || is_listening(verb, target, options.allow_absent); });
  }
  verb.start_timeout(options.timeout);
  if (verb.wait(has_match)) {
    verb.fail(fmt::format(": there was a {}\n\nRefuted: {}\nFound:\n{}",
                          noun_for(target.stream().kind()), target.requirement(),
                          list_events({match})));
  }
  require_attention(verb, target, options.since, options.allow_absent, is_heard);
}

void require_attention(Verb& verb, const Target& target, Mark since, bool allow_absent,
                       bool is_heard) {
  const Stream& stream = target.stream();
  if (stream.kind() == EventKind::Fault) {
    const auto covers = [&](const Injection& each) { return each.covers(stream.name()); };
    if (allow_absent || std::ranges::any_of(verb.run().links().injections(), covers)) return;
    verb.fail(" proves nothing: no link fault has been injected there.");
  }
  if (stream.kind() == EventKind::Lifecycle) {
    const bool has_started =
        stream.lost_through() > 0 || std::ranges::any_of(stream.events(), [](const Event& event) {
          return describe_lifecycle(event.payload) == to_text(Change::Started);
        });
    if (allow_absent || has_started || target.change == Change::Started) return;
    verb.fail(
        " proves nothing: the node has never been started. If that is as it should be, pass "
        ".allow_absent = true.");
  }
  if (!allow_absent) require_presence(verb, target);
  if (const auto unspun =
          verb.run().has_ros() ? verb.run().ros().find_unspun_node() : std::nullopt) {
    verb.fail(" proves nothing: " + *unspun);
  }
  if (!is_heard) fail_as_deaf(verb, "No other process has answered discovery.");
  require_hearing(verb, target, since);
}

void require_hearing(Verb& verb, const Target& target, Mark since) {
  const RosGraph& graph = verb.graph();
  const Stream& stream = target.stream();
  if (stream.kind() == EventKind::Lifecycle) return;
  const Carrier carrier = carrier_of(stream.kind(), stream.name());
  const auto senders = ever(graph, carrier.sender, carrier.name);
  const bool has_outside_sender = !std::ranges::all_of(senders, &Endpoint::is_local);

  std::vector<const Endpoint*> ears;
  if (target.known->watch) {
    ears.push_back(&target.known->watch->endpoint());
  } else {
    ears = ever(graph, Role::Server, carrier.name);
    std::erase_if(ears, [](const Endpoint* server) { return !server->is_local; });
  }
  for (const Endpoint* ear : ears) {
    for (const Endpoint* sender : senders) {
      if (const auto cause = explain_mismatch(graph, *sender, *ear)) fail_as_deaf(verb, *cause);
    }
  }
  if (ears.empty() && has_outside_sender) {
    fail_as_deaf(verb, "Calls between other processes cannot be seen. Mock the server.");
  }
  if (has_outside_sender && target.known->unwatched_stimulus > since.seq) {
    fail_as_deaf(
        verb,
        fmt::format("The watch of \"{}\" began after the scenario had sent something, so an answer "
                    "from another "
                    "process may have been missed.\nCall watch first, or pass .since = mark().",
                    stream.name()));
  }
}

Event detail::expect(const char* name, const Descriptor& descriptor, const ExpectOptions& options,
                     const Location& where) {
  return perform(name, descriptor.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    return await_match(verb, verb.bind(descriptor, options.ns, options.qos), options.since);
  });
}

void detail::refute(const char* name, const Descriptor& descriptor, const RefuteOptions& options,
                    const Location& where) {
  perform(name, descriptor.name, where, [&](Verb& verb) {
    require_silence(verb, verb.bind(descriptor, options.ns, options.qos), options);
  });
}

}  // namespace rehearse
