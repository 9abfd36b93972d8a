#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "rehearse/bus/graph.hpp"
#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// Something that stays open until it is destroyed.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// A message on its way in.
struct Arrival {
  AnyMessage message;
  /// When it reached this process, on the scheduler's clock.
  Duration time;
  /// The publisher or client that sent it, if that is known.
  const Endpoint* source = nullptr;
  /// In sim, when it was sent, and which of its sender's it is, from 1.
  Duration sent = {};
  uint64_t sequence = 0;
  /// From a tap: when it was sent, since 1970, on the sender's clock.
  Duration publish_time = {};
  /// From a tap: how many of its publisher's messages were lost just before it, if DDS tells.
  uint64_t missed = 0;
};

/// The port that a world implements: it moves messages, and adds other processes' endpoints to the
/// graph. Queues, the event log and actions are built on top of it, once for all worlds.
///
/// Every member, and every function passed in, is called with the world's lock held. Those
/// functions only queue or record, so a transport may call them at once, from inside a write. They
/// are not called after their resource is destroyed.
class Transport : public Resource {
 public:
  using Sink = std::function<void(const Arrival&)>;
  using Reply = std::function<void(const AnyMessage& response)>;
  using RequestSink = std::function<void(const Arrival& request, Reply reply)>;

  class Writer : public Resource {
   public:
    virtual void write(const AnyMessage& message) = 0;

    /// Blocks until every reliable subscriber has all that was written, or returns false.
    virtual bool await_delivery(Duration /*patience*/) { return true; }
  };

  class Caller : public Resource {
   public:
    virtual void call(const AnyMessage& request, Sink on_response) = 0;
  };

  virtual std::unique_ptr<Writer> open_writer(const Endpoint& endpoint,
                                              const MessageType& type) = 0;

  virtual std::unique_ptr<Resource> open_reader(const Endpoint& endpoint, const MessageType& type,
                                                Sink sink) = 0;

  /// Hears the publishers of other processes, and loses nothing to history depth. An endpoint that
  /// `hears_all` matches each of them in the best way that it offers.
  virtual std::unique_ptr<Resource> open_tap(const Endpoint& endpoint, const MessageType& type,
                                             Sink sink) = 0;

  virtual std::unique_ptr<Resource> open_server(const Endpoint& endpoint, ServiceType type,
                                                RequestSink sink) = 0;

  virtual std::unique_ptr<Caller> open_caller(const Endpoint& endpoint, ServiceType type) = 0;

  /// Whether `peer` is known to have matched all of our endpoints, and we all of its process's, so
  /// that what either side sends now will arrive. The graph announces a change when this turns
  /// true.
  [[nodiscard]] virtual bool is_connected(const Endpoint& peer) = 0;

  /// From now on a peer is connected only once it has answered again.
  virtual void doubt_peers() {}

  // DDS learns of a crash or of a broken network only when a lease ends. These let sim do the same.

  /// The process of `maker` has died. Its endpoints are silent from now on.
  virtual void note_crash(const Owner& /*maker*/) {}
  /// Whether `peer`, which is alive or has crashed lately, is in the graph as `viewer` knows it.
  [[nodiscard]] virtual bool has_discovered(const Endpoint& viewer, const Endpoint& peer) {
    return have_met(viewer, peer);
  }
  /// If a crash or a partition keeps `publisher` from renewing its liveliness at `subscription`,
  /// when it last did.
  [[nodiscard]] virtual std::optional<Duration> silent_since(const Endpoint& /*publisher*/,
                                                             const Endpoint& /*subscription*/) {
    return std::nullopt;
  }
};

}  // namespace rehearse
