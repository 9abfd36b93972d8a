#pragma once

#include <memory>
#include <set>

#include "rehearse/live/rcl/internal/mirror.hpp"
#include "rehearse/live/rcl/internal/probe.hpp"

namespace rehearse::rcl {

/// What the endpoints of one transport share.
struct Session {
  Session(Scheduler& scheduler, RosGraph& world_graph, LiveOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { link.stop(); }

  /// The node to make the endpoint on. Call `probe.invalidate()` once it is made.
  rcl_node_t* node_for(const Endpoint& endpoint);

  RosGraph& graph;
  Link link;
  Mirror mirror;
  Probe probe;
  std::set<Gid> own_publishers;
};

/// Calls `init` on a new rcl handle, which is finished when the last copy goes.
template <class Handle, class Support, class Options>
std::shared_ptr<Handle> open_handle(Session& session, const Endpoint& endpoint, const Support* type,
                                    const Options& options,
                                    rcl_ret_t (*init)(Handle*, const rcl_node_t*, const Support*,
                                                      const char*, const Options*),
                                    rcl_ret_t (*finish)(Handle*, rcl_node_t*)) {
  rcl_node_t* node = session.node_for(endpoint);
  auto handle = std::make_unique<Handle>();
  {
    const auto lock = session.link.lock_nodes();
    check(init(handle.get(), node, type, endpoint.name.c_str(), &options));
  }
  session.probe.invalidate();
  return {handle.release(), [&link = session.link, node, finish](Handle* old) {
            const auto lock = link.lock_nodes();
            ignore(finish(old, node));
            delete old;
          }};
}

struct Sample {
  Arrival arrival;
  Gid sender;
  /// On the sender's clock.
  int64_t sent;
  /// Which of its sender's messages it is, from 1. It is 0 if the rmw does not tell.
  uint64_t sequence;
};

/// A subscription with this `qos`, whatever the endpoint's, that loses nothing to history depth. It
/// does not hear this session's own publishers.
std::unique_ptr<Resource> open_receiver(Session& session, const Endpoint& endpoint,
                                        const MessageType& type, const Qos& qos,
                                        std::function<void(Sample)> sink);

// As Transport's.

std::unique_ptr<Transport::Writer> open_writer(Session& session, const Endpoint& endpoint,
                                               const MessageType& type);
std::unique_ptr<Resource> open_tap(Session& session, const Endpoint& endpoint,
                                   const MessageType& type, Transport::Sink sink);
std::unique_ptr<Resource> open_server(Session& session, const Endpoint& endpoint, ServiceType type,
                                      Transport::RequestSink sink);
std::unique_ptr<Transport::Caller> open_caller(Session& session, const Endpoint& endpoint,
                                               ServiceType type);

/// For sending. Otherwise the faults of a hosted node whose thread this is would apply, and a stall
/// would block it with the world's lock held.
[[nodiscard]] inline Override<const Owner*> act_as_nobody() { return Scheduler::act_as(nullptr); }

}  // namespace rehearse::rcl
