// Loans, preallocation and network flows.

#include <rmw/get_network_flow_endpoints.h>

#include "rehearse/ros/rmw/internal/entry.hpp"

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
