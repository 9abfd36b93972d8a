#include "rehearse/ros/internal/unspun.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include <fmt/format.h>
#include <rcl/wait.h>
#include <rclcpp/contexts/default_context.hpp>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/ros/internal/host.hpp"
#include "rehearse/ros/internal/live_endpoints.hpp"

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

/// `take` is one of rcl's functions that take a message.
template <class Take, class Message>
rcl_ret_t take_with(Take take, const rcl_subscription_t* subscription, Message* message,
                    rmw_message_info_t* info, rmw_subscription_allocation_t* allocation) {
  // An events executor, or the scenario itself, takes with no wait set.
  forget_subscription(subscription);
  hold_executor();
  note_live_take(subscription);
  rmw_message_info_t own_info = rmw_get_zero_initialized_message_info();
  if (info == nullptr) info = &own_info;
  for (;;) {
    const rcl_ret_t result = take(subscription, message, info, allocation);
    if (result != RCL_RET_OK || !is_ignored(subscription, info->publisher_gid)) return result;
    if constexpr (std::is_same_v<Message, void*>) {
      if (rcl_return_loaned_message_from_subscription(subscription, *message) != RCL_RET_OK)
        return RCL_RET_ERROR;
      *message = nullptr;
    }
  }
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
  if (options == nullptr) return next(subscription, node, type_support, topic_name, options);
  const rcl_subscription_options_t given = rehearse::ros::options_for_middleware(*options);
  const rcl_ret_t result = next(subscription, node, type_support, topic_name, &given);
  if (result != RCL_RET_OK) return result;
  rehearse::ros::note_subscription(subscription, node);
  rehearse::ros::add_live_subscription(subscription, node, *options);
  return result;
}

rcl_ret_t rcl_subscription_fini(rcl_subscription_t* subscription, rcl_node_t* node) {
  static const auto next = rehearse::hidden(rcl_subscription_fini, "rcl_subscription_fini");
  rehearse::ros::forget_subscription(subscription);
  rehearse::ros::remove_live_subscription(subscription);
  return next(subscription, node);
}

rcl_ret_t rcl_wait_set_add_subscription(rcl_wait_set_t* wait_set,
                                        const rcl_subscription_t* subscription, size_t* index) {
  static const auto next =
      rehearse::hidden(rcl_wait_set_add_subscription, "rcl_wait_set_add_subscription");
  rehearse::ros::forget_subscription(subscription);
  return next(wait_set, subscription, index);
}

rcl_ret_t rcl_take(const rcl_subscription_t* subscription, void* ros_message,
                   rmw_message_info_t* message_info, rmw_subscription_allocation_t* allocation) {
  static const auto next = rehearse::hidden(rcl_take, "rcl_take");
  return rehearse::ros::take_with(next, subscription, ros_message, message_info, allocation);
}

rcl_ret_t rcl_take_serialized_message(const rcl_subscription_t* subscription,
                                      rcl_serialized_message_t* serialized_message,
                                      rmw_message_info_t* message_info,
                                      rmw_subscription_allocation_t* allocation) {
  static const auto next =
      rehearse::hidden(rcl_take_serialized_message, "rcl_take_serialized_message");
  return rehearse::ros::take_with(next, subscription, serialized_message, message_info, allocation);
}

rcl_ret_t rcl_take_loaned_message(const rcl_subscription_t* subscription, void** loaned_message,
                                  rmw_message_info_t* message_info,
                                  rmw_subscription_allocation_t* allocation) {
  static const auto next = rehearse::hidden(rcl_take_loaned_message, "rcl_take_loaned_message");
  return rehearse::ros::take_with(next, subscription, loaned_message, message_info, allocation);
}

}  // extern "C"
