// Servers and clients.

#include "rehearse/bus/service.hpp"

#include <algorithm>
#include <cstring>

#include "rehearse/bus/action_witness.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/ros/rmw/internal/codec.hpp"
#include "rehearse/ros/rmw/internal/entities.hpp"

namespace rehearse::rmw {
namespace {

/// What the two ends of a service share. `Handle` is rmw's struct for the end.
template <class Handle>
struct End : Inbox {
  End(const char* noun, const Node& node, const std::pair<Codec, Codec>& codecs,
      const char* service, const rmw_qos_profile_t& requested)
      : Inbox(noun, node.owner, node.domain_prefix + service, from_rmw(requested)),
        request(codecs.first),
        response(codecs.second),
        qos(actual_qos(requested, Role::Publisher)),
        receiving_qos(actual_qos(requested, Role::Subscription)),
        handle{identifier, static_cast<Waitable*>(this), &name()[node.domain_prefix.size()]} {}

  [[nodiscard]] ServiceType type() const { return {&request.type(), &response.type()}; }

  Codec request;
  Codec response;
  rmw_qos_profile_t qos;
  rmw_qos_profile_t receiving_qos;
  Handle handle;
};

/// A client's GID, and the number of its request.
using CallId = std::pair<std::array<uint8_t, 16>, int64_t>;

CallId id_of(const Endpoint& client, uint64_t sequence) {
  CallId id{{}, static_cast<int64_t>(sequence)};
  std::memcpy(id.first.data(), gid_of(client).data, id.first.size());
  return id;
}

struct Server : End<rmw_service_t> {
  struct Call {
    AnyMessage request;
    Transport::Reply reply;
  };

  Server(const Node& node, const std::pair<Codec, Codec>& codecs, const char* service,
         const rmw_qos_profile_t& requested)
      : End("request", node, codecs, service, requested),
        witness(world().bus, name()),
        inlet(
            world().bus, node.owner, name(), type(),
            [this](const Arrival& arrival, Transport::Reply reply) {
              witness.note_request(arrival.message);
              calls[id_of(*arrival.source, arrival.sequence)] = {arrival.message, std::move(reply)};
              put(arrival);
            },
            from_rmw(qos)) {
    inlet.endpoint().receiving_qos = from_rmw(receiving_qos);
  }

  ActionWitness witness;
  std::map<CallId, Call> calls;
  ServiceInlet inlet;
};

struct Client : End<rmw_client_t> {
  Client(const Node& node, const std::pair<Codec, Codec>& codecs, const char* service,
         const rmw_qos_profile_t& requested)
      : End("response", node, codecs, service, requested),
        listing(world().bus, node.owner, {Role::Client, name(), type().name(), from_rmw(qos)}),
        caller(world().bus.transport().open_caller(*listing, type())) {
    listing->receiving_qos = from_rmw(receiving_qos);
  }

  Listing listing;
  std::unique_ptr<Transport::Caller> caller;
  uint64_t sent = 0;
};

template <class T>
using HandleOf = decltype(T::handle);

template <class T>
HandleOf<T>* create_end(const rmw_node_t* node, const rosidl_service_type_support_t* type,
                        const char* name, const rmw_qos_profile_t* qos) {
  const Node& owner = check_endpoint(node, type, name, qos);
  return &(new T(owner, Codec::of(type), name, *qos))->handle;
}

template <class T>
void destroy_end(rmw_node_t* node, HandleOf<T>* handle) {
  given(handle, "the endpoint");
  ours(node, "the node");
  delete &behind<T>(handle, "the endpoint");
}

template <class T>
void get_qos(const HandleOf<T>* handle, rmw_qos_profile_t* qos) {
  given(qos, "the QoS") = behind<T>(handle, "the endpoint").qos;
}

template <class T>
void get_receiving_qos(const HandleOf<T>* handle, rmw_qos_profile_t* qos) {
  given(qos, "the QoS") = behind<T>(handle, "the endpoint").receiving_qos;
}

template <class T, auto Payload>
void take_call(const HandleOf<T>* handle, rmw_service_info_t* info, void* message, bool* is_taken) {
  T& end = behind<T>(handle, "the endpoint");
  require(info != nullptr && message != nullptr && is_taken != nullptr, "an argument is null");
  const std::optional<Arrival> arrival = end.take();
  *is_taken = arrival.has_value();
  if (!arrival) return;
  (end.*Payload).write(arrival->message, message);
  const CallId id = id_of(*arrival->source, arrival->sequence);
  *info = {timestamp_of(arrival->sent), timestamp_of(arrival->time), {{}, id.second}};
  std::memcpy(info->request_id.writer_guid, id.first.data(), id.first.size());
}

constexpr auto take_request = take_call<Server, &Server::request>;
constexpr auto take_response = take_call<Client, &Client::response>;

void send_request(const rmw_client_t* handle, const void* request, int64_t* number) {
  auto& client = behind<Client>(handle, "the client");
  require(request != nullptr && number != nullptr, "the request or its number is null");
  const AnyMessage message = client.request.read(request);
  *number = static_cast<int64_t>(++client.sent);
  if (world().bus.graph().find(Role::Server, client.name()).empty())
    client.listing->lost_request = world().bus.log().seq_of_now();
  client.caller->call(message, [&client, sequence = client.sent](const Arrival& response) {
    client.put({response.message, response.time, &*client.listing, response.sent, sequence});
  });
}

void send_response(const rmw_service_t* handle, rmw_request_id_t* header, void* response) {
  auto& server = behind<Server>(handle, "the service");
  require(header != nullptr && response != nullptr, "the response or its header is null");
  CallId id{{}, header->sequence_number};
  std::memcpy(id.first.data(), header->writer_guid, id.first.size());
  const AnyMessage message = server.response.read(response);
  // As on DDS, a response that no client waits for is lost.
  if (const auto call = server.calls.extract(id)) {
    server.witness.note_response(call.mapped().request, message);
    call.mapped().reply(message);
  }
}

void service_server_is_available(const rmw_node_t* node, const rmw_client_t* handle,
                                 bool* is_available) {
  if (node == nullptr || handle == nullptr || is_available == nullptr)
    throw Refusal{distribution::null_argument_code, "an argument is null"};
  ours(node, "the node");
  Endpoint& client = *behind<Client>(handle, "the client").listing;
  note_poll();
  *is_available = false;
  for_each_known(client, Role::Server, client.name, [&](const Endpoint& server) {
    *is_available = *is_available || serves(server, client);
  });
  if (!*is_available && world().bus.graph().find(Role::Server, client.name).empty())
    client.found_no_peer = world().bus.log().seq_of_now();
}

}  // namespace

Endpoint& endpoint_of(const rmw_client_t* client) {
  return *behind<Client>(client, "the client").listing;
}

}  // namespace rehearse::rmw

REHEARSE_RMW_AS(rmw_create_service, 4, create_end<rehearse::rmw::Server>)
REHEARSE_RMW_AS(rmw_create_client, 4, create_end<rehearse::rmw::Client>)
REHEARSE_RMW_AS(rmw_destroy_service, 2, destroy_end<rehearse::rmw::Server>)
REHEARSE_RMW_AS(rmw_destroy_client, 2, destroy_end<rehearse::rmw::Client>)
REHEARSE_RMW_AS(rmw_service_request_subscription_get_actual_qos, 2,
                get_receiving_qos<rehearse::rmw::Server>)
REHEARSE_RMW_AS(rmw_service_response_publisher_get_actual_qos, 2, get_qos<rehearse::rmw::Server>)
REHEARSE_RMW_AS(rmw_client_request_publisher_get_actual_qos, 2, get_qos<rehearse::rmw::Client>)
REHEARSE_RMW_AS(rmw_client_response_subscription_get_actual_qos, 2,
                get_receiving_qos<rehearse::rmw::Client>)
REHEARSE_RMW_AS(rmw_service_set_on_new_request_callback, 3, set_inbox_callback<rmw_service_t>)
REHEARSE_RMW_AS(rmw_client_set_on_new_response_callback, 3, set_inbox_callback<rmw_client_t>)
REHEARSE_RMW(take_request, 4)
REHEARSE_RMW(take_response, 4)
REHEARSE_RMW(send_request, 3)
REHEARSE_RMW(send_response, 3)
REHEARSE_RMW(service_server_is_available, 3)
