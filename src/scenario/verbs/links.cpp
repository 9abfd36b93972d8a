#include "rehearse/scenario/verbs/links.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/bus/names.hpp"
#include "rehearse/events/matchers.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {
namespace {

std::string full_name(Verb& verb, const std::string& name, const std::optional<std::string>& ns) {
  if (name.find('*') != std::string::npos) return name;
  return NodeName("rehearse", ns.value_or(verb.run().settings().options.ns)).resolve(name);
}

/// The first of `nodes` that has never had an endpoint, as a complaint.
std::optional<std::string> find_unknown_node(const RosGraph& graph,
                                             const std::vector<std::string>& nodes) {
  std::vector<std::string> known;
  for (const Endpoint& endpoint : graph.endpoints()) known.push_back(node_of(endpoint.owner));
  for (const std::string& node : nodes) {
    if (std::ranges::count(known, node) == 0)
      return fmt::format("There was no node {}.{}", quote(node), did_you_mean(node, known));
  }
  return std::nullopt;
}

std::string explain_idleness(const RosGraph& graph, const std::string& name,
                             const LinkFault& fault) {
  if (fault.kind == LinkFault::Kind::Partition) return "Nothing was sent across it.";
  std::vector<std::string> names;
  for (const Endpoint& endpoint : graph.endpoints()) {
    if (!endpoint.is_observer) names.push_back(public_name(endpoint.name));
  }
  if (name.find('*') == std::string::npos && std::ranges::count(names, name) == 0)
    return "No node uses that name." + did_you_mean(name, names);
  if (fault.kind == LinkFault::Kind::SlowDiscovery)
    return "No endpoint was made during it. Inject it before the launch.";
  return "Nothing that it applies to was sent to a node or a mock during it.";
}

/// Says so if the fault is meant for a link that rclcpp keeps inside one process.
std::optional<std::string> find_intra_process_link(const RosGraph& graph,
                                                   const Injection& injection) {
  for (const Endpoint& from : graph.endpoints()) {
    const bool may_have_sent = from.sent > 0 || from.found_no_peer > 0;
    if (from.role != Role::Publisher || from.intra_process == nullptr || !may_have_sent ||
        is_infrastructure(from.name))
      continue;
    for (const Endpoint* to : ever(graph, Role::Subscription, from.name)) {
      if (!is_intra_process(from, *to) || !injection.applies_to({from, *to, EventKind::Message, 0}))
        continue;
      return fmt::format(
          "cannot strike {} from {} to {}, which rclcpp hands over inside one process. Launch the "
          "nodes "
          "apart, or narrow the fault with .from or .to.",
          quote(from.name), from.owner, to->owner);
    }
  }
  return std::nullopt;
}

InjectedFault add_fault(Verb& verb, const std::string& subject, const std::string& name,
                        const LinkFault& fault, const LinkOptions& options) {
  Run& run = verb.run();
  if (!run.is_sim())
    throw UsageError("link faults need the sim world. Give the scenario .world = World::Sim.");
  Injection& injection = run.links().inject(name, fault, options);
  run.check_at_end([&run, &injection, subject, name, where = verb.where()] {
    if (const auto link = find_intra_process_link(run.bus().graph(), injection))
      return run.fail(where, subject + " " + *link);
    auto [nodes, others] = injection.fault().sides;
    nodes.insert(nodes.end(), others.begin(), others.end());
    for (const auto& node : {injection.options().from, injection.options().to}) {
      if (node) nodes.push_back(*node);
    }
    const std::optional<std::string> unknown = find_unknown_node(run.bus().graph(), nodes);
    if (injection.was_used() && !unknown) return;
    run.doubt(
        where,
        fmt::format(
            "{} {}. {}", subject,
            injection.was_used() ? "did not do all that it says" : "never had anything to strike",
            unknown.value_or(explain_idleness(run.bus().graph(), name, injection.fault()))),
        injection.options().allow_unused, "If that is as it should be, pass .allow_unused = true.");
  });
  return InjectedFault(injection);
}

}  // namespace

InjectedFault LinkVerbs::inject(const std::string& name, const LinkFault& fault,
                                const LinkOptions& options, const Location& where) {
  return perform("inject", name, where, [&](Verb& verb) {
    LinkOptions resolved = options;
    for (std::optional<std::string>* node : {&resolved.from, &resolved.to}) {
      if (*node) *node = full_name(verb, **node, options.ns);
    }
    const std::string full = full_name(verb, name, options.ns);
    return add_fault(verb, fmt::format("the {} on {}", to_text(fault), quote(full)), full, fault,
                     resolved);
  });
}

InjectedFault LinkVerbs::partition(const std::vector<std::string>& nodes,
                                   const std::vector<std::string>& others,
                                   const PartitionOptions& options, const Location& where) {
  return perform("partition", "", where, [&](Verb& verb) {
    if (nodes.empty()) throw UsageError("it needs at least one node to cut off");
    LinkFault fault{LinkFault::Kind::Partition};
    for (const std::string& node : nodes)
      fault.sides.first.push_back(full_name(verb, node, options.ns));
    for (const std::string& node : others) {
      if (std::ranges::count(fault.sides.first, fault.sides.second.emplace_back(
                                                    full_name(verb, node, options.ns))) > 0)
        throw UsageError(quote(node) + " is on both sides");
    }
    return add_fault(
        verb, "the " + to_text(fault), "*", fault,
        {.after = options.after, .lasting = options.lasting, .allow_unused = options.allow_unused});
  });
}

void InjectedFault::heal(const Location& where) const {
  perform("heal", "", where, [this](Verb& verb) {
    verb.run().links().heal(*injection_);
    verb.settle_sim();
  });
}

uint64_t InjectedFault::strikes() const { return injection_->strikes(); }

Descriptor link_fault(std::string name) {
  return {EventKind::Fault, std::move(name), matches({{"change", "struck"}})};
}

}  // namespace rehearse
