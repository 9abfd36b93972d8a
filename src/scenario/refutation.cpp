#include "rehearse/scenario/internal/refutation.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/report.hpp"
#include "rehearse/scenario/verbs/common.hpp"

namespace rehearse {
namespace {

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

/// The processes that send on a topic or a service, and all that can send to those in any number of
/// steps.
std::set<std::string> processes_upstream_of(const RosGraph& graph, const Carrier& carrier) {
  std::set<std::string> processes;
  for (const Endpoint* sender : ever(graph, carrier.sender, carrier.name)) {
    if (is_of_a_node(*sender)) processes.insert(process_of(*sender));
  }
  for (size_t known = 0; std::exchange(known, processes.size()) < processes.size();) {
    for (const Endpoint& end : graph.endpoints()) {
      const bool is_shared_by_all = is_infrastructure(end.name) && !is_part_of_action(end.name);
      if (end.role == Role::Publisher || is_shared_by_all || !processes.contains(process_of(end)))
        continue;
      Role other = Role::Publisher;
      if (end.role != Role::Subscription)
        other = end.role == Role::Server ? Role::Client : Role::Server;
      for (const Endpoint* sender : graph.find(other, end.name)) {
        if (is_of_a_node(*sender)) processes.insert(process_of(*sender));
      }
    }
  }
  return processes;
}

std::optional<UntakenInput> find_untaken_input(Verb& verb, const Target& target,
                                               std::optional<Duration> window_start) {
  if (!verb.run().has_ros() || target.stream().kind() >= EventKind::Lifecycle) return std::nullopt;
  const Duration now = verb.scheduler().now();
  std::optional<std::set<std::string>> upstream;
  for (const UntakenInput& input : verb.run().ros().find_untaken_inputs()) {
    // A busy node is always a little behind a periodic input, which is all that the end of a
    // scenario shows.
    const Duration cutoff =
        window_start.value_or(input.has_taken_any ? now - default_refute_window : now);
    const bool is_input = input.name.ends_with("/send_goal") ||
                          input.name.ends_with("/cancel_goal") || !is_infrastructure(input.name);
    if (input.since > cutoff || !is_input || (is_of_a_node(*input.sender) && !input.is_spun))
      continue;
    if (!upstream)
      upstream = processes_upstream_of(verb.graph(),
                                       carrier_of(target.stream().kind(), target.stream().name()));
    if (upstream->empty() || upstream->contains(input.process)) return input;
  }
  return std::nullopt;
}

/// In real time a node needs a moment to take its input, and a window must not close before it has.
void await_inputs_taken(Verb& verb, const Target& target, const Scheduler::Until& has_match) {
  const Duration start = verb.scheduler().now();
  const Duration deadline = start + verb.start_timeout({});
  while (verb.scheduler().now() < deadline && find_untaken_input(verb, target, start)) {
    if (verb.check(verb.scheduler().wait(has_match,
                                         verb.scheduler().now() + std::chrono::milliseconds(1))))
      return;
  }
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

void require_silence(Verb& verb, const Target& target, const RefuteOptions& options) {
  require_non_negative(options.timeout, "timeout");
  size_t index = start_of(verb, target, options.since);
  const Mark since = target.mark_before(index, options.since);
  const Event* match = nullptr;
  const auto has_match = [&] {
    return (match = match != nullptr ? match : target.scan_for_refuted(index)) != nullptr;
  };

  // The window counts only from when another process's event would reach us.
  bool is_heard = true;
  const bool is_lifecycle = target.stream().kind() == EventKind::Lifecycle;
  if (verb.run().has_outside_peers() && !is_lifecycle) {
    verb.start_timeout({});
    is_heard =
        verb.wait([&] { return has_match() || is_listening(verb, target, options.allow_absent); });
    if (!options.allow_untaken) await_inputs_taken(verb, target, has_match);
  }
  const Duration window_start = verb.scheduler().now();
  verb.start_timeout(options.timeout);
  if (verb.wait(has_match)) {
    if (target.judge(*match) == RuleResult::Unknown) verb.fail(report_nan(target, *match));
    verb.fail(fmt::format(": there was a {}\n\nRefuted: {}\nFound:\n{}",
                          noun_for(target.stream().kind()), target.requirement(),
                          list_events({match})));
  }
  require_attention(verb, target, since, options.allow_absent, is_heard);
  if (!options.allow_untaken) require_inputs_taken(verb, target, window_start);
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
  require_complete_history(verb, target, since);
}

void require_complete_history(Verb& verb, const Target& target, Mark since) {
  const Stream& stream = target.stream();
  const bool is_topic = stream.kind() == EventKind::Message;
  const std::string name = stream.kind() == EventKind::Cancel
                               ? stream.name() + "/_action/cancel_goal"
                               : carrier_of(stream.kind(), stream.name()).name;
  for (const Endpoint* sender :
       ever(verb.graph(), is_topic ? Role::Publisher : Role::Client, name)) {
    const bool has_lost_request = sender->lost_request > since.seq;
    // Nodes often wait for a server as they start, so only what a stimulus may have caused counts.
    const bool may_have_held_back =
        sender->found_no_peer > since.seq &&
        (is_topic || sender->found_no_peer >= verb.run().streams().first_stimulus());
    if (!has_lost_request && !may_have_held_back) continue;
    const char* what =
        is_topic ? "found no subscriber in another process, and so may have held a message back"
                 : "found no server after the scenario had sent something, and so may have held a "
                   "request back";
    if (has_lost_request) what = "sent a request while there was no server";
    fail_as_deaf(verb, fmt::format("On \"{}\", {} {}.\nCall {} first, or pass .since = mark().",
                                   stream.name(), sender->owner, what,
                                   is_topic ? "watch" : "the mock's verb"));
  }
}

void require_inputs_taken(Verb& verb, const Target& target, std::optional<Duration> window_start) {
  const std::optional<UntakenInput> input = find_untaken_input(verb, target, window_start);
  if (!input) return;
  verb.fail(fmt::format(
      " proves nothing: {} has not taken what {} sent on \"{}\" at {}.\nIf the node needs longer, "
      "wait "
      "longer. If that is as it should be, pass .allow_untaken = true.",
      input->node, input->sender->owner, public_name(input->name), format_instant(input->since)));
}

void detail::refute(const char* name, const Descriptor& descriptor, const RefuteOptions& options,
                    const Location& where) {
  perform(name, descriptor.name, where, [&](Verb& verb) {
    require_silence(verb, verb.bind(descriptor, options.ns, options.qos), options);
  });
}

}  // namespace rehearse
