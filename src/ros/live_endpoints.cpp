#include "rehearse/ros/internal/live_endpoints.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/internal/host.hpp"

namespace rehearse::ros {
namespace {

struct LiveSubscription {
  Host* host;
  /// Its `owner` is its node.
  Endpoint endpoint;
  bool ignores_local_publications;
  /// When it was last taken from, or else made.
  Duration caught_up_at;
  bool has_taken_any = false;
};

struct LiveEndpoints {
  std::mutex mutex;
  std::map<const rcl_subscription_t*, LiveSubscription> subscriptions;
  std::multimap<const Host*, rmw_gid_t> publishers;
};

LiveEndpoints& live_endpoints() {
  static auto& endpoints = *new LiveEndpoints;
  return endpoints;
}

bool is_in_live_scenario() { return Run::current() != nullptr && !Run::current()->is_sim(); }

/// The launch that the calling thread belongs to, in the live world.
Host* live_host() { return is_in_live_scenario() ? Host::current() : nullptr; }

/// The graph learns of a client by discovery, which may come after its first request.
void mark_lost_request(Run& run, const std::string& service, uint64_t seq) {
  const std::vector<Endpoint*>& clients = run.bus().graph().find(Role::Client, service);
  for (Endpoint* client : clients) {
    if (!client->is_local) client->lost_request = seq;
  }
  if (!std::ranges::all_of(clients, &Endpoint::is_local)) return;
  run.scheduler().post_at(run.scheduler().now() + std::chrono::milliseconds(10), run.owner(),
                          service, [&run, service, seq] { mark_lost_request(run, service, seq); });
}

}  // namespace

void note_live_request(const rcl_client_t* client) {
  const char* name = live_host() != nullptr ? rcl_client_get_service_name(client) : nullptr;
  if (name == nullptr) return;
  Run& run = *Run::current();
  run.scheduler().mailbox().put([&run, service = std::string(name)] {
    if (run.bus().graph().find(Role::Server, service).empty())
      mark_lost_request(run, service, run.bus().log().seq_of_now());
  });
}

rcl_subscription_options_t options_for_middleware(const rcl_subscription_options_t& options) {
  rcl_subscription_options_t changed = options;
  if (live_host() != nullptr) changed.rmw_subscription_options.ignore_local_publications = false;
  return changed;
}

void add_live_subscription(const rcl_subscription_t* subscription, const rcl_node_t* node,
                           const rcl_subscription_options_t& options) {
  Host* host = live_host();
  if (host == nullptr) return;
  const Endpoint endpoint{.role = Role::Subscription,
                          .name = rcl_subscription_get_topic_name(subscription),
                          .type = "",
                          .qos = from_rmw(*rcl_subscription_get_actual_qos(subscription)),
                          .owner = std::string("node ") + rcl_node_get_fully_qualified_name(node)};
  const std::lock_guard lock(live_endpoints().mutex);
  live_endpoints().subscriptions.insert_or_assign(
      subscription,
      LiveSubscription{host, endpoint, options.rmw_subscription_options.ignore_local_publications,
                       Run::current()->scheduler().now()});
}

void remove_live_subscription(const rcl_subscription_t* subscription) {
  if (!is_in_live_scenario()) return;
  const std::lock_guard lock(live_endpoints().mutex);
  live_endpoints().subscriptions.erase(subscription);
}

void note_live_take(const rcl_subscription_t* subscription) {
  if (!is_in_live_scenario()) return;
  const std::lock_guard lock(live_endpoints().mutex);
  const auto found = live_endpoints().subscriptions.find(subscription);
  if (found == live_endpoints().subscriptions.end()) return;
  found->second.caught_up_at = Run::current()->scheduler().now();
  found->second.has_taken_any = true;
}

bool is_ignored(const rcl_subscription_t* subscription, const rmw_gid_t& sender) {
  if (!is_in_live_scenario()) return false;
  const std::lock_guard lock(live_endpoints().mutex);
  const auto found = live_endpoints().subscriptions.find(subscription);
  if (found == live_endpoints().subscriptions.end() || !found->second.ignores_local_publications)
    return false;
  const auto [first, last] = live_endpoints().publishers.equal_range(found->second.host);
  return std::any_of(first, last, [&](const auto& entry) {
    bool is_equal = false;
    return rmw_compare_gids_equal(&entry.second, &sender, &is_equal) == RMW_RET_OK && is_equal;
  });
}

std::vector<UntakenInput> find_untaken_live_inputs(const RosGraph& graph) {
  std::vector<UntakenInput> inputs;
  const std::lock_guard lock(live_endpoints().mutex);
  for (const auto& [handle, subscription] : live_endpoints().subscriptions) {
    const Endpoint& end = subscription.endpoint;
    // What a content filter rejects is never there to take.
    if (subscription.host->is_held_up() || !subscription.host->is_running() ||
        rcl_subscription_is_cft_enabled(handle))
      continue;
    for (const Endpoint* sender : graph.find(Role::Publisher, end.name)) {
      if (is_of_a_node(*sender) || sender->last_sent_at <= subscription.caught_up_at ||
          find_conflict(sender->qos, end.qos))
        continue;
      inputs.push_back({.name = end.name,
                        .node = end.owner,
                        .process = end.owner,
                        .sender = sender,
                        .since = sender->last_sent_at,
                        .is_spun = true,
                        .has_taken_any = subscription.has_taken_any});
    }
  }
  return inputs;
}

}  // namespace rehearse::ros

extern "C" rcl_ret_t rcl_publisher_init(rcl_publisher_t* publisher, const rcl_node_t* node,
                                        const rosidl_message_type_support_t* type_support,
                                        const char* topic_name,
                                        const rcl_publisher_options_t* options) {
  using namespace rehearse::ros;
  static const auto next = rehearse::hidden(rcl_publisher_init, "rcl_publisher_init");
  const rcl_ret_t result = next(publisher, node, type_support, topic_name, options);
  rmw_gid_t gid{};
  if (const Host* host = result == RCL_RET_OK ? live_host() : nullptr;
      host != nullptr &&
      rmw_get_gid_for_publisher(rcl_publisher_get_rmw_handle(publisher), &gid) == RMW_RET_OK) {
    const std::lock_guard lock(live_endpoints().mutex);
    live_endpoints().publishers.emplace(host, gid);
  }
  return result;
}
