#include "rehearse/ros/internal/unspun.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include <fmt/core.h>
#include <rcl/wait.h>
#include <rclcpp/contexts/default_context.hpp>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/ros/internal/host.hpp"

namespace rehearse::ros {
namespace {

struct Unspun {
  const rcl_subscription_t* subscription;
  std::string node;
  std::string topic;
};

/// Spares every executor the lock, since there is nearly never one.
constinit std::atomic<bool> has_unspun = false;

void with_unspun(const std::function<void(std::vector<Unspun>&)>& use) {
  static auto& mutex = *new std::mutex;
  static auto& all = *new std::vector<Unspun>;
  const std::lock_guard lock(mutex);
  use(all);
  has_unspun = !all.empty();
}

void note_subscription(const rcl_subscription_t* subscription, const rcl_node_t* node) {
  if (Run::current() == nullptr || Host::current() != nullptr ||
      node->context != rclcpp::contexts::get_global_default_context()->get_rcl_context().get()) {
    return;
  }
  const Unspun made{subscription, rcl_node_get_fully_qualified_name(node),
                    rcl_subscription_get_topic_name(subscription)};
  if (!is_infrastructure(made.topic)) with_unspun([&](auto& all) { all.push_back(made); });
}

void forget_subscription(const rcl_subscription_t* subscription) {
  if (!has_unspun) return;
  with_unspun([&](auto& all) {
    std::erase_if(all, [&](const Unspun& each) { return each.subscription == subscription; });
  });
}

}  // namespace

std::optional<std::string> find_unspun_node(const RosGraph& graph) {
  std::optional<std::string> complaint;
  if (!has_unspun) return complaint;
  with_unspun([&](const auto& all) {
    for (const Endpoint& sender : graph.endpoints()) {
      const auto found = std::ranges::find(all, sender.name, &Unspun::topic);
      if (found == all.end() || sender.sent == 0 || is_of_a_node(sender)) continue;
      complaint = fmt::format(
          "node {} has never been spun, so it has not taken what was sent on \"{}\". Pass it to "
          "adopt.",
          found->node, found->topic);
    }
  });
  return complaint;
}

}  // namespace rehearse::ros

extern "C" {

rcl_ret_t rcl_subscription_init(rcl_subscription_t* subscription, const rcl_node_t* node,
                                const rosidl_message_type_support_t* type_support,
                                const char* topic_name, const rcl_subscription_options_t* options) {
  static const auto next = rehearse::hidden(rcl_subscription_init, "rcl_subscription_init");
  const rcl_ret_t result = next(subscription, node, type_support, topic_name, options);
  if (result == RCL_RET_OK) rehearse::ros::note_subscription(subscription, node);
  return result;
}

rcl_ret_t rcl_subscription_fini(rcl_subscription_t* subscription, rcl_node_t* node) {
  static const auto next = rehearse::hidden(rcl_subscription_fini, "rcl_subscription_fini");
  rehearse::ros::forget_subscription(subscription);
  return next(subscription, node);
}

rcl_ret_t rcl_wait_set_add_subscription(rcl_wait_set_t* wait_set,
                                        const rcl_subscription_t* subscription, size_t* index) {
  static const auto next =
      rehearse::hidden(rcl_wait_set_add_subscription, "rcl_wait_set_add_subscription");
  rehearse::ros::forget_subscription(subscription);
  return next(wait_set, subscription, index);
}

/// An events executor, or the scenario itself, takes with no wait set.
rcl_ret_t rcl_take(const rcl_subscription_t* subscription, void* ros_message,
                   rmw_message_info_t* message_info, rmw_subscription_allocation_t* allocation) {
  static const auto next = rehearse::hidden(rcl_take, "rcl_take");
  rehearse::ros::forget_subscription(subscription);
  return next(subscription, ros_message, message_info, allocation);
}

}  // extern "C"
