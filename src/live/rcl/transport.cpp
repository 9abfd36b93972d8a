#include "rehearse/live/transport.hpp"

#include "rehearse/live/rcl/internal/endpoints.hpp"

namespace rehearse {
namespace rcl {

Session::Session(Scheduler& scheduler, Graph& world_graph, LiveOptions options)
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

class RclTransport : public Transport {
 public:
  RclTransport(Scheduler& scheduler, Graph& graph, LiveOptions options)
      : session_(scheduler, graph, std::move(options)) {
    session_.mirror.hooks().insert(&on_newcomer_);
  }

  std::unique_ptr<Writer> open_writer(const Endpoint& endpoint, const MessageType& type) override {
    return rcl::open_writer(session_, endpoint, type);
  }

  std::unique_ptr<Resource> open_reader(const Endpoint& endpoint, const MessageType& type,
                                        Sink sink) override {
    return rcl::open_reader(session_, endpoint, type, std::move(sink));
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

 private:
  /// A node that has the name of an earlier one has not answered yet.
  std::function<void(const Endpoint&)> on_newcomer_ = [this](const Endpoint& /*endpoint*/) {
    session_.probe.invalidate();
  };
  Session session_;
};

}  // namespace
}  // namespace rcl

std::unique_ptr<Transport> make_live_transport(Scheduler& scheduler, Graph& graph,
                                               LiveOptions options) {
  return std::make_unique<rcl::RclTransport>(scheduler, graph, std::move(options));
}

std::string own_rmw() { return rmw_get_implementation_identifier(); }

}  // namespace rehearse
