#pragma once

// The parts of rmw's types that not every distribution has. Where one is missing, its function does
// nothing.

#include <rmw/event.h>
#include <rmw/events_statuses/events_statuses.h>
#include <rmw/get_topic_endpoint_info.h>
#include <rmw/rmw.h>
#include <rmw_dds_common/qos.hpp>
#include <rosidl_runtime_c/primitives_sequence.h>

#include "rehearse/distribution/distribution.hpp"

// NOLINTBEGIN(misc-unused-parameters): that depends on the distribution.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace rehearse::distribution {

/// The events of a publisher or a subscription. One that does not exist is `RMW_EVENT_INVALID`.
struct EventTypes {
  rmw_event_type_t deadline_missed;
  rmw_event_type_t liveliness;
  rmw_event_type_t incompatible_qos;
  rmw_event_type_t message_lost;
  rmw_event_type_t incompatible_type = RMW_EVENT_INVALID;
  rmw_event_type_t matched = RMW_EVENT_INVALID;

  [[nodiscard]] constexpr bool has(rmw_event_type_t type) const {
    return type != RMW_EVENT_INVALID &&
           (type == deadline_missed || type == liveliness || type == incompatible_qos ||
            type == message_lost || type == incompatible_type || type == matched);
  }
};

inline constexpr EventTypes publisher_events{
    RMW_EVENT_OFFERED_DEADLINE_MISSED,     RMW_EVENT_LIVELINESS_LOST,
    RMW_EVENT_OFFERED_QOS_INCOMPATIBLE,    RMW_EVENT_INVALID,
#if REHEARSE_SINCE_JAZZY
    RMW_EVENT_PUBLISHER_INCOMPATIBLE_TYPE, RMW_EVENT_PUBLICATION_MATCHED,
#endif
};

inline constexpr EventTypes subscription_events{
    RMW_EVENT_REQUESTED_DEADLINE_MISSED,      RMW_EVENT_LIVELINESS_CHANGED,
    RMW_EVENT_REQUESTED_QOS_INCOMPATIBLE,     RMW_EVENT_MESSAGE_LOST,
#if REHEARSE_SINCE_JAZZY
    RMW_EVENT_SUBSCRIPTION_INCOMPATIBLE_TYPE, RMW_EVENT_SUBSCRIPTION_MATCHED,
#endif
};

#if REHEARSE_SINCE_JAZZY
using IncompatibleTypeStatus = rmw_incompatible_type_status_t;
using MatchedStatus = rmw_matched_status_t;
#else
// Nobody can ask for these.
using IncompatibleTypeStatus = rmw_message_lost_status_t;
using MatchedStatus = rmw_message_lost_status_t;
#endif

/// What `rmw_destroy_wait_set` and `rmw_service_server_is_available` return for a null argument.
inline constexpr rmw_ret_t null_argument_code =
    REHEARSE_SINCE_LYRICAL ? RMW_RET_INVALID_ARGUMENT : RMW_RET_ERROR;

inline rmw_ret_t init_discovery_options(rmw_init_options_t& options) {
#if REHEARSE_SINCE_JAZZY
  return rmw_discovery_options_init(&options.discovery_options, 0, &options.allocator);
#else
  return RMW_RET_OK;
#endif
}

inline rmw_ret_t copy_discovery_options(const rmw_init_options_t& from, rmw_init_options_t& to) {
#if REHEARSE_SINCE_JAZZY
  to.discovery_options = rmw_get_zero_initialized_discovery_options();
  return rmw_discovery_options_copy(&from.discovery_options, &to.allocator, &to.discovery_options);
#else
  return RMW_RET_OK;
#endif
}

inline rmw_ret_t finish_discovery_options(rmw_init_options_t& options) {
#if REHEARSE_SINCE_JAZZY
  return rmw_discovery_options_fini(&options.discovery_options);
#else
  return RMW_RET_OK;
#endif
}

/// Replaces each "best available" policy with what suits the peers that `node` knows.
inline rmw_ret_t choose_best_available(const rmw_node_t* node, const char* topic, bool is_publisher,
                                       rmw_qos_profile_t& qos) {
#if REHEARSE_SINCE_JAZZY
  return is_publisher ? rmw_dds_common::qos_profile_get_best_available_for_topic_publisher(
                            node, topic, &qos, rmw_get_subscriptions_info_by_topic)
                      : rmw_dds_common::qos_profile_get_best_available_for_topic_subscription(
                            node, topic, &qos, rmw_get_publishers_info_by_topic);
#else
  return RMW_RET_OK;
#endif
}

/// `find_support` returns the type support of the endpoint's type, or null.
template <class FindSupport>
void set_type_hash(rmw_topic_endpoint_info_t& info, const FindSupport& find_support) {
#if REHEARSE_SINCE_JAZZY
  if (const rosidl_message_type_support_t* support = find_support())
    info.topic_type_hash = *support->get_type_hash_func(support);
#endif
}

inline void set_supports_content_filters(rmw_subscription_t& subscription, bool supports) {
#if REHEARSE_SINCE_LYRICAL
  subscription.is_cft_supported = supports;
#endif
}

/// Whether a C sequence of numbers points to a `rosidl::Buffer`, such as one in a GPU's memory.
inline bool holds_buffer(const void* sequence) {
#if REHEARSE_SINCE_LYRICAL
  return static_cast<const rosidl_runtime_c__uint8__Sequence*>(sequence)->is_rosidl_buffer;
#else
  return false;
#endif
}

}  // namespace rehearse::distribution

#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)
