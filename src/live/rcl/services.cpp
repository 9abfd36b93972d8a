#include "rehearse/live/rcl/internal/endpoints.hpp"

namespace rehearse::rcl {
namespace {

/// Takes one request or response, for `receive(message, id, time of arrival)`.
template <class Handle, class Receive>
std::optional<Delivery> take_call(const Handle& handle, const MessageType& type,
                                  rcl_ret_t (*take)(const Handle*, rmw_service_info_t*, void*),
                                  Receive receive) {
  const std::shared_ptr<void> data = type.create();
  rmw_service_info_t info{};
  const rcl_ret_t result = take(&handle, &info, data.get());
  if (result == RCL_RET_SERVICE_TAKE_FAILED || result == RCL_RET_CLIENT_TAKE_FAILED)
    return std::nullopt;
  check(result);
  return Delivery{info.source_timestamp, type.footprint(data.get()),
                  [receive, message = AnyMessage(type, data), id = info.request_id](
                      Duration arrived) { receive(Arrival{message, arrived}, id); }};
}

class Server : public Resource {
 public:
  Server(Session& session, const Endpoint& endpoint, ServiceType type, Transport::RequestSink sink)
      : sink_(std::move(sink)) {
    rcl_service_options_t options = rcl_service_get_default_options();
    options.qos.history = RMW_QOS_POLICY_HISTORY_KEEP_ALL;
    const auto handle =
        open_handle(session, endpoint, type.support, options, rcl_service_init, rcl_service_fini);
    const auto receive = [this, weak = std::weak_ptr(handle)](const Arrival& request,
                                                              rmw_request_id_t id) {
      sink_(request, [weak, id](const AnyMessage& response) mutable {
        const auto service = weak.lock();
        const auto unowned = act_as_nobody();
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): rcl only reads it.
        void* data = const_cast<void*>(response.data());
        const rcl_ret_t result = service ? rcl_send_response(service.get(), &id, data) : RCL_RET_OK;
        // A timeout means that the client has gone.
        result == RCL_RET_TIMEOUT ? ignore(result) : check(result);
      });
    };
    ticket_ = session.link.listen({.service = handle, .take = [handle, type, receive] {
                                     return take_call(*handle, *type.request,
                                                      rcl_take_request_with_info, receive);
                                   }});
  }

 private:
  Transport::RequestSink sink_;
  std::shared_ptr<void> ticket_;
};

class Client : public Transport::Caller {
 public:
  Client(Session& session, const Endpoint& endpoint, ServiceType type) {
    rcl_client_options_t options = rcl_client_get_default_options();
    options.qos.history = RMW_QOS_POLICY_HISTORY_KEEP_ALL;
    handle_ =
        open_handle(session, endpoint, type.support, options, rcl_client_init, rcl_client_fini);
    const auto receive = [this](const Arrival& response, rmw_request_id_t id) {
      if (const auto call = calls_.extract(id.sequence_number)) call.mapped()(response);
    };
    ticket_ = session.link.listen({.client = handle_, .take = [handle = handle_, type, receive] {
                                     return take_call(*handle, *type.response,
                                                      rcl_take_response_with_info, receive);
                                   }});
  }

  void call(const AnyMessage& request, Transport::Sink on_response) override {
    const auto unowned = act_as_nobody();
    int64_t number = 0;
    check(rcl_send_request(handle_.get(), request.data(), &number));
    calls_.emplace(number, std::move(on_response));
  }

 private:
  std::shared_ptr<rcl_client_t> handle_;
  std::map<int64_t, Transport::Sink> calls_;
  std::shared_ptr<void> ticket_;
};

}  // namespace

std::unique_ptr<Resource> open_server(Session& session, const Endpoint& endpoint, ServiceType type,
                                      Transport::RequestSink sink) {
  session.mirror.check_vendors(endpoint.name);
  return std::make_unique<Server>(session, endpoint, type, std::move(sink));
}

std::unique_ptr<Transport::Caller> open_caller(Session& session, const Endpoint& endpoint,
                                               ServiceType type) {
  session.mirror.check_vendors(endpoint.name);
  return std::make_unique<Client>(session, endpoint, type);
}

}  // namespace rehearse::rcl
