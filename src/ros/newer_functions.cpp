// The functions of rmw, rcl and rclcpp that we define, and that not every distribution has. If one
// is missing here, cmake/check_interception.cmake stops the build.

#include <rcl/timer.h>
#include <rclcpp/executor_options.hpp>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/internal/faults.hpp"
#include "rehearse/ros/internal/timers.hpp"
#include "rehearse/ros/rmw/internal/graph.hpp"

#if !REHEARSE_SINCE_JAZZY

extern "C" rcl_ret_t rcl_timer_init(rcl_timer_t* timer, rcl_clock_t* clock, rcl_context_t* context,
                                    int64_t period, rcl_timer_callback_t callback,
                                    rcl_allocator_t allocator) {
  static const auto next = rehearse::hidden(rcl_timer_init, "rcl_timer_init");
  return rehearse::ros::note_timer(next(timer, clock, context, period, callback, allocator), timer,
                                   clock);
}

#else

#include <rmw/dynamic_message_type_support.h>

extern "C" {

rcl_ret_t rcl_timer_init2(rcl_timer_t* timer, rcl_clock_t* clock, rcl_context_t* context,
                          int64_t period, rcl_timer_callback_t callback, rcl_allocator_t allocator,
                          bool autostart) {
  static const auto next = rehearse::hidden(rcl_timer_init2, "rcl_timer_init2");
  return rehearse::ros::note_timer(
      next(timer, clock, context, period, callback, allocator, autostart), timer, clock);
}

rcl_ret_t rcl_timer_call_with_info(rcl_timer_t* timer, rcl_timer_call_info_t* call_info) {
  static const auto next = rehearse::hidden(rcl_timer_call_with_info, "rcl_timer_call_with_info");
  rehearse::ros::hold_executor();
  return next(timer, call_info);
}

// The first releases of Jazzy do not declare it. In a macro, clang-tidy lets the declaration be.
#define REHEARSE_DECLARE_LATE_FUNCTION bool rmw_event_type_is_supported(rmw_event_type_t)
REHEARSE_DECLARE_LATE_FUNCTION;

}  // extern "C"

namespace rehearse::ros {

// Like the constructor of NodeOptions in launch_context.cpp. On Humble it is inline.
#define REHEARSE_EXECUTOR_OPTIONS_CONSTRUCTOR "_ZN6rclcpp15ExecutorOptionsC1Ev"
// NOLINTNEXTLINE(misc-use-internal-linkage): other libraries call it by its symbol.
void construct_executor_options(rclcpp::ExecutorOptions* options) asm(
    REHEARSE_EXECUTOR_OPTIONS_CONSTRUCTOR);
void construct_executor_options(rclcpp::ExecutorOptions* options) {
  static const auto next =
      hidden(construct_executor_options, REHEARSE_EXECUTOR_OPTIONS_CONSTRUCTOR);
  next(options);
  options->context = rclcpp::contexts::get_global_default_context();
}

}  // namespace rehearse::ros

namespace rehearse::rmw {
namespace {

void get_gid_for_client(const rmw_client_t* handle, rmw_gid_t* gid) {
  given(gid, "the GID") = gid_of(endpoint_of(handle));
}

bool event_type_is_supported(rmw_event_type_t type) {
  return distribution::publisher_events.has(type) || distribution::subscription_events.has(type);
}

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW(get_gid_for_client, 2)
REHEARSE_RMW(event_type_is_supported, 1)
REHEARSE_RMW_AS(rmw_count_services, 3, count_endpoints<rehearse::Role::Server>)
REHEARSE_RMW_AS(rmw_count_clients, 3, count_endpoints<rehearse::Role::Client>)
REHEARSE_RMW_AS(rmw_take_dynamic_message, 4, refuse)
REHEARSE_RMW_AS(rmw_take_dynamic_message_with_info, 5, refuse)
REHEARSE_RMW_AS(rmw_serialization_support_init, 3, refuse)

#endif

#if REHEARSE_SINCE_LYRICAL

#include <rmw/get_service_endpoint_info.h>

namespace rehearse::rmw {
namespace {

/// An end of a service is one endpoint here, as on Zenoh, and not a reader and a writer. Its type
/// hash is unset.
template <Role Wanted>
void describe_service_ends(const rmw_node_t* node, rcutils_allocator_t* allocator,
                           const char* service, bool as_in_dds,
                           rmw_service_endpoint_info_array_t* infos) {
  const auto endpoints = find_endpoints(node, allocator, Wanted, service);
  if (rmw_service_endpoint_info_array_check_zero(infos) != RMW_RET_OK)
    throw Refusal{RMW_RET_INVALID_ARGUMENT, ""};
  require(!as_in_dds, "a service has no name of its own on DDS");
  if (endpoints.empty()) return;
  pass_on(rmw_service_endpoint_info_array_init_with_size(infos, endpoints.size(), allocator));
  for (auto* info = infos->info_array; const Endpoint* endpoint : endpoints) {
    const NodeId id = node_with(*endpoint);
    const rmw_qos_profile_t qos = to_rmw(endpoint->qos);
    pass_on(rmw_service_endpoint_info_set_node_name(info, id.first.c_str(), allocator));
    pass_on(rmw_service_endpoint_info_set_node_namespace(info, id.second.c_str(), allocator));
    pass_on(rmw_service_endpoint_info_set_service_type(info, endpoint->type.c_str(), allocator));
    info->endpoint_type = Wanted == Role::Server ? RMW_ENDPOINT_SERVER : RMW_ENDPOINT_CLIENT;
    info->endpoint_count = 1;
    pass_on(rmw_service_endpoint_info_set_gids(info, gid_of(*endpoint).data, 1,
                                               RMW_GID_STORAGE_SIZE, allocator));
    pass_on(rmw_service_endpoint_info_set_qos_profiles(info++, &qos, 1, allocator));
  }
}

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW_AS(rmw_get_servers_info_by_service, 5, describe_service_ends<rehearse::Role::Server>)
REHEARSE_RMW_AS(rmw_get_clients_info_by_service, 5, describe_service_ends<rehearse::Role::Client>)

#endif
