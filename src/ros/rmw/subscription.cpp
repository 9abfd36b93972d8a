#include <rmw/get_topic_endpoint_info.h>
#include <rmw_dds_common/qos.hpp>

#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/rmw/internal/codec.hpp"
#include "rehearse/ros/rmw/internal/statuses.hpp"

namespace rehearse::rmw {
namespace {

struct Subscription : Inbox {
  Subscription(const Node& node, const Codec& message_codec, const char* topic,
               const rmw_qos_profile_t& requested, const rmw_subscription_options_t& options)
      : Inbox("message", node.owner, topic, from_rmw(requested).depth),
        codec(message_codec),
        qos(actual_qos(requested)),
        // A content filter is ignored, which is_cft_enabled tells the caller.
        handle{identifier, static_cast<Waitable*>(this), name().c_str(), options, false, false},
        listing(world().bus, node.owner,
                topic_end(Role::Subscription, topic, codec.type(), from_rmw(qos))),
        statuses(*listing, node.owner),
        reader(world().bus.transport().open_reader(
            *listing, codec.type(), [this, context = node.handle.context](const Arrival& arrival) {
              if (handle.options.ignore_local_publications &&
                  world().contexts[arrival.source->id] == context)
                return;
              statuses.note_message();
              put(arrival);
              listing->queued = size();
            })) {}

  /// Takes a message if there is one, and fills in `info` if that is not null.
  std::optional<AnyMessage> take_message(rmw_message_info_t* info) {
    std::optional<Arrival> arrival = take();
    listing->queued = size();
    if (!arrival) return std::nullopt;
    ++taken;
    if (info != nullptr) {
      *info = {timestamp_of(arrival->sent), timestamp_of(arrival->time),
               arrival->sequence,           taken,
               gid_of(*arrival->source),    false};
    }
    return std::move(arrival->message);
  }

  Codec codec;
  rmw_qos_profile_t qos;
  rmw_subscription_t handle;
  Listing listing;
  Statuses statuses;
  uint64_t taken = 0;
  std::unique_ptr<Resource> reader;
};

Subscription& subscription_behind(const rmw_subscription_t* handle) {
  return behind<Subscription>(handle, "the subscription");
}

rmw_subscription_t* create_subscription(const rmw_node_t* node,
                                        const rosidl_message_type_support_t* type,
                                        const char* topic, const rmw_qos_profile_t* qos,
                                        const rmw_subscription_options_t* options) {
  const Node& owner = check_endpoint(node, type, topic, qos);
  check_topic_options(options);
  rmw_qos_profile_t profile = *qos;
#ifdef REHEARSE_RMW_JAZZY
  pass_on(rmw_dds_common::qos_profile_get_best_available_for_topic_subscription(
      node, topic, &profile, rmw_get_publishers_info_by_topic));
#endif
  return &(new Subscription(owner, Codec::of(type), topic, profile, *options))->handle;
}

void destroy_subscription(rmw_node_t* node, rmw_subscription_t* handle) {
  given(handle, "the subscription");
  ours(node, "the node");
  delete &subscription_behind(handle);
}

/// `Target` is a struct of the node's, or a serialized message.
template <class Target>
void take_into(const rmw_subscription_t* handle, Target* target, bool* is_taken,
               rmw_message_info_t* info) {
  require(target != nullptr && is_taken != nullptr, "the message or the flag is null");
  Subscription& subscription = subscription_behind(handle);
  const std::optional<AnyMessage> message = subscription.take_message(info);
  *is_taken = message.has_value();
  if (!message) return;
  if constexpr (std::is_void_v<Target>) {
    subscription.codec.write(*message, target);
  } else {
    write_serialized(*message, target);
  }
}

template <class Target>
void take_plain(const rmw_subscription_t* handle, Target* target, bool* is_taken,
                rmw_subscription_allocation_t* /*unused*/) {
  take_into(handle, target, is_taken, nullptr);
}

template <class Target>
void take_informed(const rmw_subscription_t* handle, Target* target, bool* is_taken,
                   rmw_message_info_t* info, rmw_subscription_allocation_t* /*unused*/) {
  take_into(handle, target, is_taken, &given(info, "the info"));
}

void take_sequence(const rmw_subscription_t* handle, size_t count, rmw_message_sequence_t* messages,
                   rmw_message_info_sequence_t* infos, size_t* taken,
                   rmw_subscription_allocation_t* /*unused*/) {
  subscription_behind(handle);
  require(messages != nullptr && infos != nullptr && taken != nullptr,
          "a sequence or the count is null");
  require(count > 0 && count <= messages->capacity && count <= infos->capacity,
          "the count does not fit");
  for (*taken = 0; *taken < count; ++*taken) {
    bool is_taken = false;
    take_into(handle, messages->data[*taken], &is_taken, &infos->data[*taken]);
    if (!is_taken) break;
  }
  messages->size = infos->size = *taken;
}

void subscription_count_matched_publishers(const rmw_subscription_t* handle, size_t* count) {
  given(count, "the count") = subscription_behind(handle).statuses.count_peers();
}

void subscription_get_actual_qos(const rmw_subscription_t* handle, rmw_qos_profile_t* qos) {
  given(qos, "the QoS") = subscription_behind(handle).qos;
}

void subscription_event_init(rmw_event_t* event, const rmw_subscription_t* handle,
                             rmw_event_type_t type) {
  subscription_behind(handle).statuses.open(event, type);
}

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW(create_subscription, 5)
REHEARSE_RMW(destroy_subscription, 2)
REHEARSE_RMW_AS(rmw_take, 4, take_plain<void>)
REHEARSE_RMW_AS(rmw_take_with_info, 5, take_informed<void>)
REHEARSE_RMW_AS(rmw_take_serialized_message, 4, take_plain<rmw_serialized_message_t>)
REHEARSE_RMW_AS(rmw_take_serialized_message_with_info, 5, take_informed<rmw_serialized_message_t>)
REHEARSE_RMW(take_sequence, 6)
REHEARSE_RMW(subscription_count_matched_publishers, 2)
REHEARSE_RMW(subscription_get_actual_qos, 2)
REHEARSE_RMW(subscription_event_init, 3)
REHEARSE_RMW_AS(rmw_subscription_set_on_new_message_callback, 3,
                set_inbox_callback<rmw_subscription_t>)
