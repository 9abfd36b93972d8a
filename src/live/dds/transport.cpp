#include "rehearse/live/transport.hpp"

#include <utility>

#include "rehearse/live/dds/internal/discovery.hpp"
#include "rehearse/live/dds/internal/service.hpp"
#include "rehearse/live/dds/internal/tap.hpp"

namespace rehearse {
namespace dds {
namespace {

class TopicSender : public Transport::Writer {
 public:
  TopicSender(Participant& participant, const Endpoint& endpoint, const MessageType& type)
      : writer_(participant, address_of(Lane::Topic, endpoint.name, type), endpoint.qos,
                endpoint.owner) {}

  void write(const AnyMessage& message) override { writer_.write(message); }
  bool await_delivery(Duration patience) override {
    return writer_.await_acknowledgments(patience);
  }

 private:
  dds::Writer writer_;
};

class TopicReceiver : public Resource {
 public:
  TopicReceiver(Participant& participant, const Endpoint& endpoint, const MessageType& type,
                Transport::Sink sink)
      : reader_(participant, address_of(Lane::Topic, endpoint.name, type), endpoint.qos,
                endpoint.owner, Reader::Hears::Everyone,
                [&participant, &endpoint, &type, sink = std::move(sink)](const Sample& sample) {
                  if (auto message = participant.decode(sample, type, endpoint.name)) {
                    sink({std::move(*message), sample.time});
                  }
                }) {}

 private:
  Reader reader_;
};

class DdsTransport : public Transport {
 public:
  DdsTransport(Scheduler& scheduler, RosGraph& graph, LiveOptions options)
      : discovery_(scheduler, graph, std::move(options)) {}

  std::unique_ptr<Writer> open_writer(const Endpoint& endpoint, const MessageType& type) override {
    return std::make_unique<TopicSender>(discovery_.participant(), endpoint, type);
  }

  std::unique_ptr<Resource> open_reader(const Endpoint& endpoint, const MessageType& type,
                                        Sink sink) override {
    return std::make_unique<TopicReceiver>(discovery_.participant(), endpoint, type,
                                           std::move(sink));
  }

  std::unique_ptr<Resource> open_tap(const Endpoint& endpoint, const MessageType& type,
                                     Sink sink) override {
    return std::make_unique<Tap>(discovery_, endpoint, type, std::move(sink));
  }

  std::unique_ptr<Resource> open_server(const Endpoint& endpoint, ServiceType type,
                                        RequestSink sink) override {
    discovery_.check_vendors(endpoint.name);
    return std::make_unique<Server>(discovery_.participant(), endpoint, type, std::move(sink));
  }

  std::unique_ptr<Caller> open_caller(const Endpoint& endpoint, ServiceType type) override {
    discovery_.check_vendors(endpoint.name);
    return std::make_unique<dds::Caller>(discovery_.participant(), endpoint, type);
  }

  bool is_connected(const Endpoint& peer) override { return discovery_.is_connected(peer); }
  void doubt_peers() override { discovery_.doubt_peers(); }

 private:
  Discovery discovery_;
};

}  // namespace
}  // namespace dds

std::unique_ptr<Transport> make_live_transport(Scheduler& scheduler, RosGraph& graph,
                                               LiveOptions options) {
  return std::make_unique<dds::DdsTransport>(scheduler, graph, std::move(options));
}

std::string own_rmw() { return "rmw_fastrtps_cpp"; }

}  // namespace rehearse
