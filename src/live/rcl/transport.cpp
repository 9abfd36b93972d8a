#include "rehearse/live/transport.hpp"

#include "rehearse/live/rcl/internal/endpoints.hpp"
#include "rehearse/sim/transport.hpp"

namespace rehearse {
namespace rcl {

Session::Session(Scheduler& scheduler, RosGraph& world_graph, LiveOptions options)
    : graph(world_graph),
      link(scheduler, std::move(options)),
      mirror(link, graph),
      probe(link, mirror, graph) {
  mirror.note_own_node(rcl_node_get_fully_qualified_name(link.main_node()));
  link.start([this](bool has_graph_changed) {
    mirror.survey(has_graph_changed);
    probe.collect();
  });
}

rcl_node_t* Session::node_for(const Endpoint& endpoint) {
  mirror.note_own_node(node_of(endpoint.owner));
  return link.node_for(endpoint.owner);
}

namespace {

struct BothWriters : Transport::Writer {
  BothWriters(std::unique_ptr<Writer> first, std::unique_ptr<Writer> second)
      : writers{std::move(first), std::move(second)} {}

  void write(const AnyMessage& message) override {
    for (const auto& writer : writers) writer->write(message);
  }

  std::array<std::unique_ptr<Writer>, 2> writers;
};

struct BothReaders : Resource {
  BothReaders(std::unique_ptr<Resource> first, std::unique_ptr<Resource> second)
      : readers{std::move(first), std::move(second)} {}

  std::array<std::unique_ptr<Resource>, 2> readers;
};

class RclTransport : public Transport {
 public:
  RclTransport(Scheduler& scheduler, RosGraph& graph, LiveOptions options)
      : inside_(make_sim_transport(scheduler, graph)),
        session_(scheduler, graph, std::move(options)) {
    session_.mirror.hooks().insert(&on_newcomer_);
  }

  std::unique_ptr<Writer> open_writer(const Endpoint& endpoint, const MessageType& type) override {
    return std::make_unique<BothWriters>(inside_->open_writer(endpoint, type),
                                         rcl::open_writer(session_, endpoint, type));
  }

  std::unique_ptr<Resource> open_reader(const Endpoint& endpoint, const MessageType& type,
                                        Sink sink) override {
    auto outside = open_receiver(session_, endpoint, type, endpoint.qos,
                                 [sink](const Sample& sample) { sink(sample.arrival); });
    return std::make_unique<BothReaders>(inside_->open_reader(endpoint, type, std::move(sink)),
                                         std::move(outside));
  }

  std::unique_ptr<Resource> open_tap(const Endpoint& endpoint, const MessageType& type,
                                     Sink sink) override {
    return rcl::open_tap(session_, endpoint, type, std::move(sink));
  }

  std::unique_ptr<Resource> open_server(const Endpoint& endpoint, ServiceType type,
                                        RequestSink sink) override {
    return rcl::open_server(session_, endpoint, type, std::move(sink));
  }

  std::unique_ptr<Caller> open_caller(const Endpoint& endpoint, ServiceType type) override {
    return rcl::open_caller(session_, endpoint, type);
  }

  bool is_connected(const Endpoint& peer) override {
    const std::string node = node_of(peer.owner);
    return peer.is_local || node.empty() || session_.probe.is_confirmed(node);
  }

  void doubt_peers() override { session_.probe.note_death(); }

 private:
  /// A node that has the name of an earlier one has not answered yet.
  std::function<void(const Endpoint&)> on_newcomer_ = [this](const Endpoint& /*endpoint*/) {
    session_.probe.invalidate();
  };
  /// Messages between units and mocks go straight across, so they arrive as they are logged.
  std::unique_ptr<Transport> inside_;
  Session session_;
};

}  // namespace
}  // namespace rcl

std::unique_ptr<Transport> make_live_transport(Scheduler& scheduler, RosGraph& graph,
                                               LiveOptions options) {
  return std::make_unique<rcl::RclTransport>(scheduler, graph, std::move(options));
}

std::string own_rmw() { return rmw_get_implementation_identifier(); }

}  // namespace rehearse
