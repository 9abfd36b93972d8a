#include <algorithm>

#include "rehearse/bus/action_witness.hpp"
#include "rehearse/bus/topic.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/message/cdr.hpp"
#include "rehearse/ros/rmw/internal/codec.hpp"
#include "rehearse/ros/rmw/internal/statuses.hpp"

namespace rehearse::rmw {
namespace {

struct Publisher {
  Publisher(const Node& node, const Codec& message_codec, const char* topic,
            const rmw_qos_profile_t& requested)
      : codec(message_codec),
        qos(actual_qos(requested, Role::Publisher)),
        writer(world().bus, node.owner, node.domain_prefix + topic, codec.type(), from_rmw(qos)),
        statuses(writer.endpoint(), node.owner),
        witness(world().bus, writer.endpoint().name) {}

  void send(const AnyMessage& message) {
    statuses.note_published();
    witness.note_message(message);
    writer.write(message);
  }

  Codec codec;
  rmw_qos_profile_t qos;
  TopicWriter writer;
  Statuses statuses;
  ActionWitness witness;
  rmw_publisher_t handle{};
};

Publisher& publisher_behind(const rmw_publisher_t* handle) {
  return behind<Publisher>(handle, "the publisher");
}

rmw_publisher_t* create_publisher(const rmw_node_t* node, const rosidl_message_type_support_t* type,
                                  const char* topic, const rmw_qos_profile_t* qos,
                                  const rmw_publisher_options_t* options) {
  const Node& owner = check_endpoint(node, type, topic, qos);
  check_topic_options(options);
  rmw_qos_profile_t profile = *qos;
  pass_on(distribution::choose_best_available(node, topic, true, profile));
  auto* publisher = new Publisher(owner, Codec::of(type), topic, profile);
  const Endpoint& endpoint = publisher->writer.endpoint();
  publisher->handle = {identifier, publisher, &endpoint.name[owner.domain_prefix.size()], *options,
                       false};
  return &publisher->handle;
}

void destroy_publisher(rmw_node_t* node, rmw_publisher_t* handle) {
  given(handle, "the publisher");
  ours(node, "the node");
  delete &publisher_behind(handle);
}

void publish(const rmw_publisher_t* handle, const void* message,
             rmw_publisher_allocation_t* /*unused*/) {
  Publisher& publisher = publisher_behind(handle);
  require(message != nullptr, "the message is null");
  publisher.send(publisher.codec.read(message));
}

void publish_serialized_message(const rmw_publisher_t* handle,
                                const rmw_serialized_message_t* bytes,
                                rmw_publisher_allocation_t* /*unused*/) {
  Publisher& publisher = publisher_behind(handle);
  given(bytes, "the message");
  publisher.send(
      rehearse::deserialize(publisher.codec.type(), {bytes->buffer, bytes->buffer_length}));
}

void publisher_count_matched_subscriptions(const rmw_publisher_t* handle, size_t* count) {
  note_poll();
  given(count, "the count") = publisher_behind(handle).statuses.count_peers();
}

void publisher_get_actual_qos(const rmw_publisher_t* handle, rmw_qos_profile_t* qos) {
  given(qos, "the QoS") = publisher_behind(handle).qos;
}

void publisher_assert_liveliness(const rmw_publisher_t* handle) {
  publisher_behind(handle).statuses.assert_liveliness();
}

/// Whether a reliable subscription that is still matched crashed before the last message was sent.
bool awaits_crashed_subscription(const Endpoint& publisher) {
  return publisher.sent > 0 &&
         std::ranges::any_of(world().bus.graph().find_crashed(Role::Subscription, publisher.name),
                             [&](const Endpoint* peer) {
                               return peer->qos.reliability == Reliability::Reliable &&
                                      connects(publisher, *peer) &&
                                      world().bus.transport().has_discovered(publisher, *peer) &&
                                      peer->crashed_at <= publisher.last_sent_at;
                             });
}

rmw_ret_t publisher_wait_for_all_acked(const rmw_publisher_t* handle, rmw_time_t timeout) {
  constexpr Duration interval = std::chrono::milliseconds(1);
  Publisher& publisher = publisher_behind(handle);
  const Duration deadline = scheduler().now() + from_rmw(timeout);
  while (publisher.qos.reliability == RMW_QOS_POLICY_RELIABILITY_RELIABLE &&
         (!publisher.writer.await_delivery({}) ||
          awaits_crashed_subscription(publisher.writer.endpoint()))) {
    if (scheduler().now() >= deadline) return RMW_RET_TIMEOUT;
    Strand::current()->sleep_until(std::min(scheduler().now() + interval, deadline));
  }
  return RMW_RET_OK;
}

void publisher_event_init(rmw_event_t* event, const rmw_publisher_t* handle,
                          rmw_event_type_t type) {
  publisher_behind(handle).statuses.open(event, type);
}

void get_gid_for_publisher(const rmw_publisher_t* handle, rmw_gid_t* gid) {
  given(gid, "the GID") = gid_of(publisher_behind(handle).writer.endpoint());
}

void compare_gids_equal(const rmw_gid_t* first, const rmw_gid_t* second, bool* result) {
  given(result, "the result") =
      std::ranges::equal(ours(first, "a GID").data, ours(second, "a GID").data);
}

}  // namespace

Endpoint& endpoint_of(const rmw_publisher_t* publisher) {
  return publisher_behind(publisher).writer.endpoint();
}

}  // namespace rehearse::rmw

REHEARSE_RMW(create_publisher, 5)
REHEARSE_RMW(destroy_publisher, 2)
REHEARSE_RMW(publish, 3)
REHEARSE_RMW(publish_serialized_message, 3)
REHEARSE_RMW(publisher_count_matched_subscriptions, 2)
REHEARSE_RMW(publisher_get_actual_qos, 2)
REHEARSE_RMW(publisher_assert_liveliness, 1)
REHEARSE_RMW(publisher_wait_for_all_acked, 2)
REHEARSE_RMW(publisher_event_init, 3)
REHEARSE_RMW(get_gid_for_publisher, 2)
REHEARSE_RMW(compare_gids_equal, 3)
