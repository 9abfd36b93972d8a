#include "rehearse/bus/service.hpp"

#include <algorithm>

namespace rehearse {
namespace {

/// Records a request, or the response to the request with that seq. Returns the event's seq.
uint64_t record(Bus& bus, EventKind kind, const Endpoint& end, Duration time,
                const AnyMessage& payload, uint64_t request = 0) {
  if (is_part_of_action(end.name)) return 0;
  bus.log().record(bus.log().stream(kind, end.name, payload.type()),
                   {.time = time, .payload = payload, .request = request, .source = end.id});
  return bus.log().last_seq();
}

/// Where a service has several servers in this process, the oldest records its calls.
const Endpoint* recording_server(Bus& bus, const Endpoint& endpoint) {
  const auto& servers = bus.graph().find(Role::Server, endpoint.name);
  const auto found = std::ranges::find_if(servers, [&](const Endpoint* server) {
    return server->is_local && server->type == endpoint.type;
  });
  return found == servers.end() ? nullptr : *found;
}

}  // namespace

ServiceInlet::ServiceInlet(Bus& bus, const Owner& owner, const std::string& service,
                           ServiceType type, const Transport::RequestSink& sink, const Qos& qos)
    : listing_(bus, owner, service_end(Role::Server, service, type, qos)),
      server_(bus.transport().open_server(
          *listing_, type,
          [&bus, &self = *listing_, sink](const Arrival& request, Transport::Reply reply) {
            self.caller = request.source;
            const uint64_t seq =
                recording_server(bus, self) == &self
                    ? record(bus, EventKind::Request, self, request.time, request.message)
                    : 0;
            sink(request, [&bus, &self, seq, reply = std::move(reply)](const AnyMessage& response) {
              if (!self.is_alive) return;
              record(bus, EventKind::Response, self, bus.scheduler().now(), response, seq);
              reply(response);
            });
          })) {}

ServiceServer::ServiceServer(Bus& bus, const Owner& owner, const std::string& service,
                             ServiceType type, Handler handler)
    : job_(bus.scheduler(), owner, service,
           [this, handler = std::move(handler)] {
             const auto [request, reply] = std::move(queue_.front());
             queue_.pop_front();
             inlet_.endpoint().caller = request.source;
             handler(request.message, reply);
           }),
      inlet_(bus, owner, service, type, [this, &owner](const Arrival& request, Reply reply) {
        constexpr size_t most_requests = 1000;
        queue_.emplace_back(request, std::move(reply));
        if (owner.may_fall_far_behind() && queue_.size() > most_requests) return queue_.pop_front();
        job_.post();
      }) {}

ServiceClient::ServiceClient(Bus& bus, const Owner& owner, const std::string& service,
                             ServiceType type)
    : bus_(bus),
      owner_(owner),
      listing_(bus, owner, service_end(Role::Client, service, type)),
      caller_(bus.transport().open_caller(*listing_, type)),
      listener_(bus.graph(), bus.scheduler(), owner, service, [this] { send_held(); }) {}

void ServiceClient::call(AnyMessage request, Duration timeout, Callback callback) {
  const uint64_t id = next_id_++;
  auto finish = std::make_unique<Job>(bus_.scheduler(), owner_, listing_->name, [this, id] {
    const auto finished = calls_.extract(id);
    finished.mapped().callback(finished.mapped().response);
  });
  if (timeout < forever) finish->post_at(bus_.scheduler().now() + timeout);
  calls_.emplace(id, Call{std::move(request), std::move(callback), {}, std::move(finish)});
  send_held();
}

bool ServiceClient::is_ready() const {
  return std::ranges::any_of(
      bus_.graph().find(Role::Server, listing_->name), [this](const Endpoint* server) {
        return (server->is_local ? serves(*server, *listing_) : server->type == listing_->type) &&
               server->foreign_vendor.empty() && listing_->is_discovered &&
               bus_.transport().is_connected(*server);
      });
}

bool ServiceClient::has_local_server() const {
  return recording_server(bus_, *listing_) != nullptr;
}

void ServiceClient::send_held() {
  if (first_held_ == next_id_ || !is_ready()) return;
  const auto first = calls_.lower_bound(std::exchange(first_held_, next_id_));
  for (auto held = first; held != calls_.end(); ++held) send(held->first, held->second.request);
}

void ServiceClient::send(uint64_t id, const AnyMessage& request) {
  const uint64_t seq = has_local_server() ? 0
                                          : record(bus_, EventKind::Request, *listing_,
                                                   bus_.scheduler().now(), request);
  caller_->call(request, [this, id, seq](const Arrival& response) {
    if (seq != 0)
      record(bus_, EventKind::Response, *listing_, response.time, response.message, seq);
    const auto found = calls_.find(id);
    if (found == calls_.end() || found->second.response) return;
    found->second.response = response.message;
    found->second.finish->post();
  });
}

}  // namespace rehearse
