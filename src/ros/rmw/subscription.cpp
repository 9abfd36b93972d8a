#include <rmw/subscription_content_filter_options.h>

#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/rmw/internal/codec.hpp"
#include "rehearse/ros/rmw/internal/content_filter.hpp"
#include "rehearse/ros/rmw/internal/statuses.hpp"

namespace rehearse::rmw {
namespace {

using FilterOptions = rmw_subscription_content_filter_options_t;

/// A vendor that has no content filters ignores one, which `is_cft_enabled` tells the caller.
std::optional<ContentFilter> filter_from(const FilterOptions* options, const MessageType& type) {
  if (!world().vendor.has_content_filters || options == nullptr ||
      options->filter_expression == nullptr || *options->filter_expression == '\0') {
    return std::nullopt;
  }
  const rcutils_string_array_t& parameters = options->expression_parameters;
  return ContentFilter(options->filter_expression,
                       {parameters.data, parameters.data + parameters.size}, type);
}

struct Subscription : Inbox {
  Subscription(const Node& node, const Codec& message_codec, const char* topic,
               const rmw_qos_profile_t& requested, const rmw_subscription_options_t& options)
      : Inbox("message", node.owner, node.domain_prefix + topic, from_rmw(requested)),
        codec(message_codec),
        qos(actual_qos(requested, Role::Subscription)),
        filter(filter_from(options.content_filter_options, codec.type())),
        handle(make_handle(node, options)),
        listing(world().bus, node.owner,
                topic_end(Role::Subscription, name(), codec.type(), from_rmw(qos))),
        statuses(*listing, node.owner),
        reader(open_reader()) {}

  rmw_subscription_t make_handle(const Node& node, const rmw_subscription_options_t& options) {
    rmw_subscription_t made{};
    made.implementation_identifier = identifier;
    made.data = static_cast<Waitable*>(this);
    made.topic_name = &name()[node.domain_prefix.size()];
    made.options = options;
    made.is_cft_enabled = filter.has_value();
    distribution::set_supports_content_filters(made, world().vendor.has_content_filters);
    return made;
  }

  std::unique_ptr<Resource> open_reader() {
    if (handle.options.ignore_local_publications) world().ignore_local.insert(listing->id);
    return world().bus.transport().open_reader(*listing, codec.type(),
                                               std::bind_front(&Subscription::receive, this));
  }

  void receive(const Arrival& arrival) {
    const bool is_ignored = is_ignored_as_local(*arrival.source, *listing);
    if (is_ignored && !world().vendor.matches_ignored_publishers) return;
    if (filter && !filter->accepts(arrival.message)) return;
    statuses.note_message();
    statuses.hear_from(*arrival.source);
    if (is_ignored) return;
    put(arrival);
    listing->queued = size();
  }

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
  std::optional<ContentFilter> filter;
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
  pass_on(distribution::choose_best_available(node, topic, false, profile));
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
  note_poll();
  given(count, "the count") = subscription_behind(handle).statuses.count_peers();
}

void subscription_get_actual_qos(const rmw_subscription_t* handle, rmw_qos_profile_t* qos) {
  given(qos, "the QoS") = subscription_behind(handle).qos;
}

void subscription_event_init(rmw_event_t* event, const rmw_subscription_t* handle,
                             rmw_event_type_t type) {
  subscription_behind(handle).statuses.open(event, type);
}

Subscription& filterable(const rmw_subscription_t* handle) {
  if (!world().vendor.has_content_filters)
    throw Refusal{RMW_RET_UNSUPPORTED, "the chosen rmw has no content filters"};
  return subscription_behind(handle);
}

void subscription_set_content_filter(rmw_subscription_t* handle, const FilterOptions* options) {
  Subscription& subscription = filterable(handle);
  std::optional<ContentFilter> filter =
      filter_from(&given(options, "the filter"), subscription.codec.type());
  if (!filter && !subscription.filter)
    throw Refusal{RMW_RET_ERROR, "the subscription has no content filter to remove"};
  handle->is_cft_enabled = filter.has_value();
  subscription.filter = std::move(filter);
}

void subscription_get_content_filter(const rmw_subscription_t* handle,
                                     rcutils_allocator_t* allocator, FilterOptions* options) {
  const std::optional<ContentFilter>& filter = filterable(handle).filter;
  require(allocator != nullptr && options != nullptr, "the allocator or the filter is null");
  if (!filter) throw Refusal{RMW_RET_ERROR, "the subscription has no content filter"};
  std::vector<const char*> parameters;
  for (const std::string& parameter : filter->parameters()) parameters.push_back(parameter.c_str());
  pass_on(rmw_subscription_content_filter_options_init(
      filter->expression().c_str(), parameters.size(), parameters.data(), allocator, options));
}

}  // namespace

Endpoint& endpoint_of(const rmw_subscription_t* subscription) {
  return *subscription_behind(subscription).listing;
}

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
REHEARSE_RMW(subscription_set_content_filter, 2)
REHEARSE_RMW(subscription_get_content_filter, 3)
REHEARSE_RMW_AS(rmw_subscription_set_on_new_message_callback, 3,
                set_inbox_callback<rmw_subscription_t>)
