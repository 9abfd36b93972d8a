// Loans, preallocation, network flows and dynamic types.

#include <rmw/get_network_flow_endpoints.h>

#include "rehearse/ros/rmw/internal/entry.hpp"

#ifdef REHEARSE_RMW_JAZZY
#include <rmw/dynamic_message_type_support.h>
#endif

namespace rehearse::rmw {
namespace {

constexpr auto refuse = [](auto... /*arguments*/) -> void {
  throw Refusal{RMW_RET_UNSUPPORTED, "rmw_rehearse does not support this"};
};

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW_AS(rmw_borrow_loaned_message, 3, refuse)
REHEARSE_RMW_AS(rmw_return_loaned_message_from_publisher, 2, refuse)
REHEARSE_RMW_AS(rmw_publish_loaned_message, 3, refuse)
REHEARSE_RMW_AS(rmw_take_loaned_message, 4, refuse)
REHEARSE_RMW_AS(rmw_take_loaned_message_with_info, 5, refuse)
REHEARSE_RMW_AS(rmw_return_loaned_message_from_subscription, 2, refuse)
REHEARSE_RMW_AS(rmw_init_publisher_allocation, 3, refuse)
REHEARSE_RMW_AS(rmw_fini_publisher_allocation, 1, refuse)
REHEARSE_RMW_AS(rmw_init_subscription_allocation, 3, refuse)
REHEARSE_RMW_AS(rmw_fini_subscription_allocation, 1, refuse)
REHEARSE_RMW_AS(rmw_get_serialized_message_size, 3, refuse)
REHEARSE_RMW_AS(rmw_publisher_get_network_flow_endpoints, 3, refuse)
REHEARSE_RMW_AS(rmw_subscription_get_network_flow_endpoints, 3, refuse)
#ifdef REHEARSE_RMW_JAZZY
REHEARSE_RMW_AS(rmw_take_dynamic_message, 4, refuse)
REHEARSE_RMW_AS(rmw_take_dynamic_message_with_info, 5, refuse)
REHEARSE_RMW_AS(rmw_serialization_support_init, 3, refuse)
#endif
