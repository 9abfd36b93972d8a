#include "rehearse/scenario/internal/streams.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/events/link_fault.hpp"
#include "rehearse/kernel/spelling.hpp"

namespace rehearse {
namespace {

constexpr std::array action_kinds{EventKind::Goal, EventKind::Rejected, EventKind::Feedback,
                                  EventKind::Cancel, EventKind::Result};

/// The name of a service's or an action's type, from that of one of its parts.
std::string whole_type(EventKind kind, const std::string& part) {
  if (kind == EventKind::Message) return part;
  return part.substr(0, part.rfind('_'));
}

}  // namespace

Carrier carrier_of(EventKind kind, const std::string& name) {
  if (kind == EventKind::Message) return {name, Role::Publisher, Role::Subscription};
  if (kind == EventKind::Request) return {name, Role::Client, Role::Server};
  return {name + "/_action/send_goal", Role::Client, Role::Server};
}

const char* family_of(EventKind kind) {
  if (kind == EventKind::Message) return "topic";
  return kind == EventKind::Request ? "service" : "action";
}

KnownStream& Streams::find(const Descriptor& descriptor, const std::string& name) {
  if (descriptor.kind == EventKind::Fault) {
    declare(EventKind::Fault, name, link_fault_type());
  } else if (descriptor.message != nullptr) {
    declare(EventKind::Message, name, *descriptor.message);
  } else if (descriptor.service) {
    declare(EventKind::Request, name, *descriptor.service->request);
  } else if (descriptor.action != nullptr) {
    for (const EventKind kind : action_kinds) {
      declare(kind, name, descriptor.action->payload_of(kind));
    }
  }
  const auto found = known_.find({descriptor.kind, name});
  if (found == known_.end()) refuse_unknown(descriptor.kind, name);
  return found->second;
}

KnownStream& Streams::find_node(const Descriptor& descriptor, const std::string& ns) {
  std::string name = descriptor.name;
  const auto is_node = [&] { return bus_.log().has(EventKind::Lifecycle, name, lifecycle_type()); };
  if (!is_node()) name.insert(0, ns == "/" ? ns : ns + "/");
  if (!is_node()) {
    std::vector<std::string> names;
    for (const Stream& stream : bus_.log().streams()) {
      if (stream.kind() == EventKind::Lifecycle) names.push_back(stream.name());
    }
    throw UsageError(fmt::format("no node \"{}\" has been launched or is supervised.{}",
                                 descriptor.name, did_you_mean(descriptor.name, names)));
  }
  if (shared_names_.contains(name))
    throw UsageError(fmt::format("two nodes are called \"{}\". Launch one with a .name.", name));
  const bool is_about_beats =
      descriptor.change == Change::Stale || descriptor.change == Change::Recovered;
  if (is_about_beats && !beat_timeouts_.contains(name))
    throw UsageError(fmt::format("node \"{}\" has no .beat_timeout, so it is never stale", name));
  declare(EventKind::Lifecycle, name, lifecycle_type());
  return at(EventKind::Lifecycle, name);
}

void Streams::watch(KnownStream& known, const std::optional<Qos>& qos, Retention retention) {
  if (known.stream->kind() != EventKind::Message) return;
  if (!known.watch) {
    known.watch =
        std::make_unique<TopicWatch>(bus_, owner_, known.stream->name(), known.stream->type(), qos);
    known.unwatched_stimulus = last_stimulus_;
  }
  if (retention == Retention::All) bus_.log().keep(*known.stream);
}

void Streams::subscribe_to_outputs() {
  if (output_listener_) return;
  const auto subscribe_to_new_topics = [this, next = size_t{0}]() mutable {
    for (RosGraph& graph = bus_.graph(); next < graph.endpoints().size(); ++next) {
      const Endpoint& end = graph.endpoints()[next];
      if (end.role != Role::Publisher || !end.is_local || end.maker->process == nullptr ||
          is_infrastructure(end.name) ||
          std::ranges::any_of(graph.find(Role::Subscription, end.name), &Endpoint::is_observer)) {
        continue;
      }
      output_subscriptions_.emplace_back(bus_, owner_, watch_end(end.name, *end.message, {}));
    }
  };
  output_listener_.emplace(bus_.graph(), bus_.scheduler(), owner_, "the nodes' outputs",
                           subscribe_to_new_topics);
  bus_.graph().announce_change();
}

void Streams::declare(EventKind kind, const std::string& name, const MessageType& type) {
  if (const auto found = known_.find({kind, name}); found != known_.end()) {
    const MessageType& known = found->second.stream->type();
    if (&known == &type) return;
    if (known.name() == type.name()) return (void)bus_.log().stream(kind, name, type);
    throw UsageError(fmt::format("this scenario already uses that {} with type {}, not {}",
                                 family_of(kind), whole_type(kind, known.name()),
                                 whole_type(kind, type.name())));
  }
  if (kind == EventKind::Message && is_part_of_action(name)) {
    throw UsageError("that topic is a part of an action. Use the verbs on actions.");
  }
  if (kind == EventKind::Message || kind == EventKind::Request || kind == EventKind::Goal) {
    check_graph(kind, name, whole_type(kind, type.name()));
  }
  Stream& stream = bus_.log().stream(kind, name, type);
  if (kind != EventKind::Message) bus_.log().keep(stream);
  known_.emplace(std::pair(kind, name), KnownStream{&stream});
}

void Streams::check_graph(EventKind kind, const std::string& name, const std::string& type) const {
  const Carrier carrier = carrier_of(kind, name);
  const auto type_of_endpoint = [kind](const Endpoint& endpoint) {
    return kind == EventKind::Goal ? whole_type(kind, endpoint.type) : endpoint.type;
  };
  const Endpoint* other = nullptr;
  for (const Role role : {carrier.sender, carrier.receiver}) {
    for (const Endpoint* endpoint : bus_.graph().find(role, carrier.name)) {
      if (type_of_endpoint(*endpoint) == type) return;
      other = endpoint;
    }
  }
  if (other == nullptr) return;
  throw UsageError(fmt::format("{} uses that {} with type {}, not {}", other->owner,
                               family_of(kind), type_of_endpoint(*other), type));
}

void Streams::refuse_unknown(EventKind kind, const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& [key, known] : known_) {
    if (key.first == kind) names.push_back(key.second);
  }
  const char* first_step = "mock_action<A>";
  if (kind == EventKind::Message) first_step = "watch<T>";
  if (kind == EventKind::Request) first_step = "mock_service<S>";
  throw UsageError(
      fmt::format("the type of {} \"{}\" is not known.{} Give the type as a template argument, or "
                  "call {} first.",
                  family_of(kind), name, did_you_mean(name, names), first_step));
}

}  // namespace rehearse
