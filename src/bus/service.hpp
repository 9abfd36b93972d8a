#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "rehearse/bus/bus.hpp"

namespace rehearse {

// A call enters the event log once: at its server if that is in this process, else at its client.

/// A server with no queue: it records each request, and passes it on at once, as a Transport does.
class ServiceInlet {
 public:
  ServiceInlet(Bus& bus, const Owner& owner, const std::string& service, ServiceType type,
               const Transport::RequestSink& sink, const Qos& qos = {});

  [[nodiscard]] Endpoint& endpoint() const { return *listing_; }

 private:
  Listing listing_;
  std::unique_ptr<Resource> server_;
};

/// Hands each request to a handler in a task. The handler may reply later, or never.
class ServiceServer : public Resource {
 public:
  /// Call it at most once, with the lock held. It does nothing once the server is gone.
  using Reply = Transport::Reply;
  using Handler = std::function<void(const AnyMessage& request, const Reply& reply)>;

  ServiceServer(Bus& bus, const Owner& owner, const std::string& service, ServiceType type,
                Handler handler);

 private:
  std::deque<std::pair<Arrival, Reply>> queue_;
  Job job_;
  ServiceInlet inlet_;
};

/// Sends requests, and hands each response to its callback in a task.
///
/// ROS 2 loses a request that is sent before a server is matched. This holds it until then.
class ServiceClient : public Resource {
 public:
  /// Gets an empty message if the deadline came first.
  using Callback = std::function<void(const AnyMessage& response)>;

  ServiceClient(Bus& bus, const Owner& owner, const std::string& service, ServiceType type);

  /// A request that is still held after `timeout` is never sent, and a later response is ignored.
  void call(AnyMessage request, Duration timeout, Callback callback);

  /// Whether a request would be sent at once.
  [[nodiscard]] bool is_ready() const;

  /// Whether a server in this process sees the calls.
  [[nodiscard]] bool has_local_server() const;

 private:
  struct Call {
    AnyMessage request;
    Callback callback;
    AnyMessage response;
    /// Runs the callback, when the response or the deadline comes.
    std::unique_ptr<Job> finish;
  };

  void send_held();
  void send(uint64_t id, const AnyMessage& request);

  Bus& bus_;
  const Owner& owner_;
  Listing listing_;
  std::map<uint64_t, Call> calls_;
  uint64_t next_id_ = 0;
  /// The calls from this id on have not been sent.
  uint64_t first_held_ = 0;
  std::unique_ptr<Transport::Caller> caller_;
  GraphListener listener_;
};

}  // namespace rehearse
