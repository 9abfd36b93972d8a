// With intra-process communication, rclcpp gives a message to the middleware only if somebody in
// another process subscribes, so the event log would miss the others. In sim a publisher therefore
// starts with that communication off, which changes nothing while it has no subscription in its own
// process.

#include "rehearse/ros/internal/intra_process.hpp"

#include <algorithm>

#include <rclcpp/experimental/intra_process_manager.hpp>
#include <rclcpp/publisher_base.hpp>
#include <rclcpp/subscription_base.hpp>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/distribution/internal/rclcpp.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/ros/rmw/internal/entities.hpp"

namespace rehearse::ros {
namespace {

using rclcpp::experimental::IntraProcessManager;

struct SwitchedOffPublisher {
  const Endpoint* endpoint;
  std::weak_ptr<rclcpp::PublisherBase> publisher;
  bool* is_enabled;
};

struct IntraProcessSubscription {
  const Endpoint* endpoint;
  std::weak_ptr<IntraProcessManager> manager;
  uint64_t id;
};

// In sim one thread runs at a time, so these need no lock.

std::vector<SwitchedOffPublisher>& switched_off_publishers() {
  static auto& publishers = *new std::vector<SwitchedOffPublisher>;
  return publishers;
}

std::vector<IntraProcessSubscription>& intra_process_subscriptions() {
  static auto& subscriptions = *new std::vector<IntraProcessSubscription>;
  return subscriptions;
}

bool may_switch_off(const Endpoint& publisher) {
  // rclcpp subscribes to its own topics unseen, and keeps a latched message for later
  // subscriptions.
  return !is_infrastructure(publisher.name) && !publisher.qos.is_latched() &&
         std::ranges::none_of(
             rmw::world().bus.graph().find(Role::Subscription, publisher.name),
             [&](const Endpoint* peer) { return is_intra_process(publisher, *peer); });
}

void switch_on_publishers_for(const Endpoint& subscription) {
  std::erase_if(switched_off_publishers(), [&](const SwitchedOffPublisher& each) {
    if (each.publisher.expired()) return true;
    if (each.endpoint->name != subscription.name || !is_intra_process(*each.endpoint, subscription))
      return false;
    *each.is_enabled = true;
    return true;
  });
}

}  // namespace

void remove_crashed_intra_process_subscriptions() {
  std::erase_if(intra_process_subscriptions(), [](const IntraProcessSubscription& each) {
    if (const auto manager = each.endpoint->crashed_at ? each.manager.lock() : nullptr)
      manager->remove_subscription(each.id);
    return !each.endpoint->is_alive;
  });
}

}  // namespace rehearse::ros

void rclcpp::PublisherBase::setup_intra_process(
    uint64_t intra_process_publisher_id,
    rehearse::distribution::Parameter<IntraProcessManagerSharedPtr> ipm) {
  using namespace rehearse;
  static const auto next = hidden<void(PublisherBase*, uint64_t, decltype(ipm))>(
      nullptr, distribution::publisher_intra_process_symbol);
  next(this, intra_process_publisher_id, ipm);
  if (!rehearse::rmw::is_serving) return;
  Endpoint& endpoint =
      rehearse::rmw::endpoint_of(rcl_publisher_get_rmw_handle(publisher_handle_.get()));
  endpoint.intra_process = ipm.get();
  if (!ros::may_switch_off(endpoint)) return;
  intra_process_is_enabled_ = false;
  ros::switched_off_publishers().push_back(
      {&endpoint, weak_from_this(), &intra_process_is_enabled_});
}

void rclcpp::SubscriptionBase::setup_intra_process(uint64_t intra_process_subscription_id,
                                                   IntraProcessManagerWeakPtr weak_ipm) {
  using namespace rehearse;
  static const auto next = hidden<void(SubscriptionBase*, uint64_t, IntraProcessManagerWeakPtr)>(
      nullptr,
      "_ZN6rclcpp16SubscriptionBase19setup_intra_processEmSt8weak_ptrINS_"
      "12experimental19IntraProcessManagerEE");
  next(this, intra_process_subscription_id, weak_ipm);
  if (!rehearse::rmw::is_serving) return;
  Endpoint& endpoint =
      rehearse::rmw::endpoint_of(rcl_subscription_get_rmw_handle(subscription_handle_.get()));
  endpoint.intra_process = weak_ipm.lock().get();
  ros::intra_process_subscriptions().push_back(
      {&endpoint, weak_ipm, intra_process_subscription_id});
  ros::switch_on_publishers_for(endpoint);
}
