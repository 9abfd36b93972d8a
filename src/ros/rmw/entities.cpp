#include "rehearse/ros/rmw/internal/entities.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rmw/error_handling.h>
#include <rmw/validate_full_topic_name.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/rmw/internal/statuses.hpp"
#include "rehearse/ros/rmw/world.hpp"

namespace rehearse::rmw {
namespace {

World* current_world = nullptr;

}  // namespace

rmw_ret_t explain_exception() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    if (!refusal.text.empty()) RMW_SET_ERROR_MSG(refusal.text.c_str());
    return refusal.code;
  } catch (...) {
    RMW_SET_ERROR_MSG(describe_current_exception().c_str());
    return RMW_RET_ERROR;
  }
}

World::World(Bus& world_bus)
    : bus(world_bus),
      listener(bus.graph(), bus.scheduler(), bus.scheduler().root_owner(), "the graph", [this] {
        for (Statuses* each : statuses) each->follow_graph();
        for (Node* node : nodes) node->graph_guard.trigger();
      }) {}

World& world() { return *current_world; }

void serve(Bus& bus) {
  current_world = new World(bus);
  is_serving = true;
}

void stop_serving() { is_serving = false; }

void close() {
  stop_serving();
  delete std::exchange(current_world, nullptr);
}

bool is_ignored_as_local(const Endpoint& publisher, const Endpoint& subscription) {
  if (!world().ignore_local.contains(subscription.id)) return false;
  const auto context = world().contexts.find(publisher.maker);
  return context != world().contexts.end() &&
         context->second == world().contexts.at(subscription.maker) &&
         publisher.maker->process == subscription.maker->process;
}

void cut_off(const rmw_node_t* node) {
  Node& gone = behind<Node>(node, "the node");
  std::erase(world().nodes, &gone);
  std::erase_if(world().inboxes,
                [&](const Inbox* inbox) { return &inbox->owner() == &gone.owner; });
  world().bus.transport().note_crash(gone.owner);
}

void assign_to_process(const rmw_node_t* node, const Owner& process) {
  behind<Node>(node, "the node").owner.process = &process;
}

std::vector<UntakenInput> find_untaken_inputs() {
  std::vector<UntakenInput> inputs;
  for (const Inbox* inbox : world().inboxes) {
    if (std::optional<UntakenInput> input = inbox->find_untaken())
      inputs.push_back(std::move(*input));
  }
  return inputs;
}

std::string report_untaken() {
  std::vector<std::string> lines;
  for (const Inbox* inbox : is_serving ? world().inboxes : std::vector<const Inbox*>()) {
    if (auto line = inbox->describe_backlog()) lines.push_back(std::move(*line));
  }
  if (lines.empty()) return "";
  return fmt::format("Not taken, since no thread is free to spin for it:\n  {}",
                     fmt::join(lines, "\n  "));
}

template <class Visit>
void Waitable::for_each_blocked(const Visit& visit) {
  for (const Place& place : other_places_) {
    if (place.is_blocked()) visit(place);
  }
  if (place_.is_blocked()) visit(place_);
}

Waitable::~Waitable() {
  for_each_blocked([](const Place& place) { place.wait->entries[place.index].first = nullptr; });
}

void Waitable::keep_place() {
  std::erase_if(other_places_, [](const Place& place) { return !place.is_blocked(); });
  other_places_.push_back(place_);
}

void Waitable::notify(const std::string* cause) {
  may_be_ready_ = true;
  for_each_blocked([cause](const Place& place) { place.wait->strand->wake(cause); });
  ++untold_;
  if (herald_) herald_->post();
}

void Waitable::set_callback(rmw_event_callback_t callback, const void* data, size_t waiting) {
  herald_.reset();
  if (callback == nullptr) return;
  herald_ = std::make_unique<Job>(scheduler(), scheduler().root_owner(), "new data",
                                  [this, callback, data] {
                                    if (untold_ > 0) callback(data, std::exchange(untold_, 0));
                                  });
  if (const size_t count = std::min(std::exchange(untold_, 0), waiting); count > 0)
    callback(data, count);
}

Inbox::Inbox(const char* noun, const Owner& owner, std::string name, const Qos& qos)
    : noun_(noun),
      owner_(owner),
      name_(std::move(name)),
      qos_(qos),
      is_feedback_(name_.ends_with("/_action/feedback")) {
  world().inboxes.push_back(this);
}

Inbox::~Inbox() { std::erase(world().inboxes, this); }

void Inbox::put(const Arrival& arrival) {
  if (!ignored_since_) ignored_since_ = arrival.time;
  last_sender_ = arrival.source;
  if (arrivals_.size() == qos_.depth) arrivals_.pop_front();
  arrivals_.push_back({arrival, ++world().arrivals});
  // The graph keeps an endpoint, and so its name, for good.
  notify(arrival.source != nullptr ? &arrival.source->name : nullptr);
}

std::optional<Arrival> Inbox::take() {
  if (!is_ready()) note_poll();
  ignored_since_.reset();
  note_taken();
  if (!is_ready()) return std::nullopt;
  was_ever_taken_from_ = true;
  Strand::current()->note_progress();
  Arrival arrival = std::move<Arrival&>(arrivals_.front());
  arrivals_.pop_front();
  return arrival;
}

bool Inbox::is_behind_another(const Wait& wait) const {
  if (!is_feedback_ || arrivals_.front().time < scheduler().now()) return false;
  const std::string goals = name_.substr(0, name_.rfind('/')) + "/send_goal";
  return std::ranges::any_of(wait.entries, [&](const auto& entry) {
    const auto* other = dynamic_cast<const Inbox*>(entry.first);
    return other != nullptr && other->name_ == goals &&
           std::string_view(other->noun_) == "response" && other->size() > 0 &&
           other->arrivals_.front().order < arrivals_.front().order;
  });
}

bool Inbox::check_ready() {
  const auto has_expired = [this](const Arrival& arrival) {
    const Qos& qos = world().vendor.uses_subscriptions_lifespan ? qos_ : arrival.source->qos;
    return scheduler().now() - arrival.sent >= qos.lifespan;
  };
  while (!arrivals_.empty() && has_expired(arrivals_.front())) arrivals_.pop_front();
  // The node has looked, and all that it has not taken has expired.
  if (arrivals_.empty()) ignored_since_.reset();
  return !arrivals_.empty();
}

std::optional<std::string> Inbox::describe_backlog() const {
  // Every node subscribes to this, even a helper that is never spun.
  if (arrivals_.empty() || name_ == "/parameter_events") return std::nullopt;
  const bool is_response = std::string_view(noun_) == "response";
  if (arrivals_.front().time == scheduler().now() && !is_response) return std::nullopt;
  return fmt::format("the {} of \"{}\" that reached {} at {}", noun_, name_, owner_.name,
                     format_instant(arrivals_.front().time));
}

std::optional<UntakenInput> Inbox::find_untaken() const {
  if (arrivals_.empty() && !ignored_since_) return std::nullopt;
  // A client may well have given up on a response.
  if (std::string_view(noun_) == "response") return std::nullopt;
  const Owner& process = owner_.process != nullptr ? *owner_.process : owner_;
  const Duration newest = arrivals_.empty() ? forever : arrivals_.back().time;
  return UntakenInput{.name = name_,
                      .node = owner_.name,
                      .process = process.name,
                      .sender = last_sender_,
                      .since = std::min(ignored_since_.value_or(forever), newest),
                      .is_spun = was_ever_waited_for(),
                      .has_taken_any = was_ever_taken_from_};
}

Node& check_endpoint(const rmw_node_t* node, const void* type, const char* name,
                     const rmw_qos_profile_t* qos) {
  Node& owner = behind<Node>(node, "the node");
  require(type != nullptr, "the type support is null");
  require(given(name, "the name") != '\0', "the name is empty");
  if (!given(qos, "the QoS").avoid_ros_namespace_conventions) {
    int result = RMW_TOPIC_VALID;
    pass_on(rmw_validate_full_topic_name(name, &result, nullptr));
    require(result == RMW_TOPIC_VALID, rmw_full_topic_name_validation_result_string(result));
  }
  require(qos->history != RMW_QOS_POLICY_HISTORY_UNKNOWN &&
              qos->reliability != RMW_QOS_POLICY_RELIABILITY_UNKNOWN &&
              qos->durability != RMW_QOS_POLICY_DURABILITY_UNKNOWN &&
              qos->liveliness != RMW_QOS_POLICY_LIVELINESS_UNKNOWN,
          "a QoS policy is unknown");
  return owner;
}

rmw_qos_profile_t actual_qos(const rmw_qos_profile_t& requested, Role role) {
  Qos qos = from_rmw(requested);
  if (role == Role::Subscription &&
      requested.reliability == RMW_QOS_POLICY_RELIABILITY_SYSTEM_DEFAULT)
    qos.reliability = world().vendor.subscription_reliability;
  if (role == Role::Publisher && requested.durability == RMW_QOS_POLICY_DURABILITY_SYSTEM_DEFAULT)
    qos.durability = world().vendor.publisher_durability;
  if (!world().vendor.has_timed_policies)
    qos = {.depth = qos.depth, .reliability = qos.reliability, .durability = qos.durability};
  rmw_qos_profile_t actual = to_rmw(qos);
  actual.avoid_ros_namespace_conventions = requested.avoid_ros_namespace_conventions;
  return actual;
}

rmw_gid_t gid_of(const Endpoint& endpoint) {
  rmw_gid_t gid{identifier, {'s', 'i', 'm'}};
  // Where DDS has the entity's id.
  std::memcpy(&gid.data[12], &endpoint.id, sizeof endpoint.id);
  return gid;
}

}  // namespace rehearse::rmw
