#pragma once

// Services as rmw_fastrtps_cpp has them. A request's related identity names the client's reader,
// and the response's repeats that with the request's sequence number.

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "rehearse/live/dds/internal/participant.hpp"

namespace rehearse::dds {

class Server : public Resource {
 public:
  Server(Participant& participant, const Endpoint& endpoint, ServiceType type,
         Transport::RequestSink sink);

 private:
  void receive(const Sample& sample);
  void respond(const rtps::SampleIdentity& request, const AnyMessage& response);
  void note_match(const rtps::GUID_t& reader);

  Participant& participant_;
  const Endpoint& endpoint_;
  ServiceType type_;
  Transport::RequestSink sink_;
  /// The clients' readers that have ever been matched.
  std::set<rtps::GUID_t> clients_;
  /// A request can come before its client's reader is matched. Its response waits here.
  std::map<rtps::GUID_t, std::vector<std::pair<rtps::SampleIdentity, AnyMessage>>> held_;
  Writer responses_;
  Reader requests_;
};

class Caller : public Transport::Caller {
 public:
  Caller(Participant& participant, const Endpoint& endpoint, ServiceType type);

  void call(const AnyMessage& request, Transport::Sink on_response) override;

 private:
  void receive(const Sample& sample);

  Participant& participant_;
  const Endpoint& endpoint_;
  ServiceType type_;
  std::map<rtps::SequenceNumber_t, Transport::Sink> waiting_;
  Reader responses_;
  Writer requests_;
};

}  // namespace rehearse::dds
