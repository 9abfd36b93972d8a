#include "rehearse/live/dds/internal/service.hpp"

namespace rehearse::dds {
namespace {

/// Compatible with ROS 2's profile for services, but a burst is not cut to the last ten.
constexpr Qos service_qos = {.depth = Qos::keep_all};

}  // namespace

Server::Server(Participant& participant, const Endpoint& endpoint, ServiceType type,
               Transport::RequestSink sink)
    : participant_(participant),
      endpoint_(endpoint),
      type_(type),
      sink_(std::move(sink)),
      responses_(participant, address_of(Lane::Reply, endpoint.name, *type.response), service_qos,
                 endpoint.owner, std::bind_front(&Server::note_match, this)),
      requests_(participant, address_of(Lane::Request, endpoint.name, *type.request), service_qos,
                endpoint.owner, Reader::Hears::Everyone, std::bind_front(&Server::receive, this)) {}

void Server::receive(const Sample& sample) {
  // Another vendor's request starts with a header of its own. Discovery has reported that client.
  if (foreign_vendor_of(sample.identity.writer_guid().guidPrefix)) return;
  auto request = participant_.decode(sample, *type_.request, endpoint_.name);
  if (!request) return;
  rtps::SampleIdentity identity = sample.identity;
  if (sample.related.writer_guid() != rtps::GUID_t::unknown()) {
    identity.writer_guid(sample.related.writer_guid());
  }
  sink_({std::move(*request), sample.time}, std::bind_front(&Server::respond, this, identity));
}

void Server::respond(const rtps::SampleIdentity& request, const AnyMessage& response) {
  const rtps::GUID_t& client = request.writer_guid();
  if (client.entityId.is_reader() && !clients_.contains(client)) {
    held_[client].emplace_back(request, response);
  } else {
    responses_.write(response, request);
  }
}

void Server::note_match(const rtps::GUID_t& reader) {
  clients_.insert(reader);
  if (const auto held = held_.extract(reader)) {
    for (const auto& [request, response] : held.mapped()) responses_.write(response, request);
  }
}

Caller::Caller(Participant& participant, const Endpoint& endpoint, ServiceType type)
    : participant_(participant),
      endpoint_(endpoint),
      type_(type),
      responses_(participant, address_of(Lane::Reply, endpoint.name, *type.response), service_qos,
                 endpoint.owner, Reader::Hears::Everyone, std::bind_front(&Caller::receive, this)),
      requests_(participant, address_of(Lane::Request, endpoint.name, *type.request), service_qos,
                endpoint.owner) {}

void Caller::call(const AnyMessage& request, Transport::Sink on_response) {
  rtps::SampleIdentity reply_to;
  reply_to.writer_guid(responses_.guid());
  waiting_[requests_.write(request, reply_to).sequence_number()] = std::move(on_response);
}

void Caller::receive(const Sample& sample) {
  const rtps::GUID_t& addressee = sample.related.writer_guid();
  if (addressee != responses_.guid() && addressee != requests_.guid()) return;
  const auto call = waiting_.extract(sample.related.sequence_number());
  if (!call) return;
  if (auto response = participant_.decode(sample, *type_.response, endpoint_.name)) {
    call.mapped()({std::move(*response), sample.time});
  }
}

}  // namespace rehearse::dds
