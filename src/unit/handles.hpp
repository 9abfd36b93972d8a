#pragma once

// What a unit's `create_` functions return. The unit owns the real thing, so a handle may be copied
// or dropped freely. Handles are safe from any thread, and do nothing once they are closed.

#include <functional>
#include <optional>
#include <utility>

#include "rehearse/bus/action_client.hpp"
#include "rehearse/bus/action_server.hpp"
#include "rehearse/unit/clock.hpp"
#include "rehearse/unit/holder.hpp"
#include "rehearse/unit/inlet.hpp"

namespace rehearse {

template <class R>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Lease<R> lease) : lease_(std::move(lease)) {}

  /// Removes it from the graph. Its callbacks are not called again.
  void close() const { lease_.close(); }

 protected:
  [[nodiscard]] const Lease<R>& lease() const { return lease_; }

 private:
  Lease<R> lease_;
};

using Service = Handle<ServiceServer>;
using ActionServer = Handle<ActionServerCore>;

class Subscription : public Handle<Inlet> {
 public:
  using Handle::Handle;

  /// How many messages its queue has lost.
  [[nodiscard]] uint64_t dropped() const { return lease().use(std::mem_fn(&Inlet::dropped)); }
};

template <RosMessage T>
class Publisher : public Handle<TopicWriter> {
 public:
  using Handle::Handle;

  void publish(T message) const {
    lease().use([&](TopicWriter& writer) { writer.write(AnyMessage(std::move(message))); });
  }

  /// How many subscriptions would hear a message now.
  [[nodiscard]] size_t subscription_count() const {
    return lease().use([](const TopicWriter& writer) { return writer.audience(); });
  }
};

class Timer : public Handle<Ticker> {
 public:
  using Handle::Handle;

  /// Starts it again, with a whole period to go.
  void reset() const { lease().use(std::mem_fn(&Ticker::reset)); }

  /// Stops it until `reset`.
  void cancel() const { lease().use(std::mem_fn(&Ticker::cancel)); }
};

template <RosService S>
class Client : public Handle<ServiceClient> {
 public:
  using Request = typename S::Request;
  using Response = typename S::Response;
  using Handle::Handle;

  /// The request waits for a server if there is none yet.
  void call(Request request, std::function<void(const Response&)> on_response) const {
    call(std::move(request), forever,
         [on_response = std::move(on_response)](const std::optional<Response>& response) {
           if (response) on_response(*response);
         });
  }

  /// `on_outcome` gets nothing if `timeout`, in steady time, comes before the response.
  void call(Request request, Span timeout,
            std::function<void(const std::optional<Response>&)> on_outcome) const {
    lease().use([&](ServiceClient& client) {
      client.call(AnyMessage(std::move(request)), require_non_negative(timeout, "timeout"),
                  lease().unlocked([on_outcome = std::move(on_outcome)](const AnyMessage& answer) {
                    on_outcome(answer ? std::optional(answer.as<Response>()) : std::nullopt);
                  }));
    });
  }

  [[nodiscard]] bool is_ready() const { return lease().use(std::mem_fn(&ServiceClient::is_ready)); }
};

/// A goal that an action server has accepted.
template <RosAction A>
class ServerGoal {
 public:
  ServerGoal(Lease<ActionServerCore> server, const GoalId& id, AnyMessage goal)
      : server_(std::move(server)), id_(id), goal_(std::move(goal)) {}

  [[nodiscard]] const GoalId& id() const { return id_; }
  [[nodiscard]] const typename A::Goal& goal() const { return goal_.as<typename A::Goal>(); }

  [[nodiscard]] bool is_canceling() const { return status() == GoalStatus::Canceling; }
  [[nodiscard]] bool is_active() const {
    return status() == GoalStatus::Executing || is_canceling();
  }

  // These throw UsageError unless the goal is active. `canceled` also needs it to be canceling.

  void publish_feedback(typename A::Feedback feedback) const {
    server_.use(
        [&](auto& server) { server.publish_feedback(id_, AnyMessage(std::move(feedback))); });
  }
  void succeed(typename A::Result result) const {
    finish(GoalStatus::Succeeded, std::move(result));
  }
  void abort(typename A::Result result) const { finish(GoalStatus::Aborted, std::move(result)); }
  void canceled(typename A::Result result) const {
    finish(GoalStatus::Canceled, std::move(result));
  }

 private:
  [[nodiscard]] GoalStatus status() const {
    return server_.use([this](const auto& server) { return server.status(id_); });
  }

  void finish(GoalStatus status, typename A::Result result) const {
    server_.use([&](auto& server) { server.finish(id_, status, AnyMessage(std::move(result))); });
  }

  Lease<ActionServerCore> server_;
  GoalId id_;
  AnyMessage goal_;
};

template <RosAction A>
struct ActionServerCallbacks {
  /// Whether to accept a goal. By default every one is accepted.
  std::function<bool(const typename A::Goal&)> accept = {};
  /// Starts work on an accepted goal, and returns. The goal is finished later, from any callback.
  std::function<void(ServerGoal<A>)> on_goal = {};
  /// Called once a goal is canceling. Without it, requests to cancel are refused.
  std::function<void(ServerGoal<A>)> on_cancel = {};
};

template <RosAction A>
struct GoalCallbacks {
  std::function<void(bool accepted)> on_response = {};
  std::function<void(const typename A::Feedback&)> on_feedback = {};
  std::function<void(GoalStatus, const typename A::Result&)> on_result = {};
};

template <RosAction A>
class ActionClient : public Handle<ActionClientCore> {
 public:
  using Handle::Handle;

  /// The goal waits for a server if there is none yet.
  GoalId send_goal(typename A::Goal goal, const GoalCallbacks<A>& callbacks = {}) const {
    ActionClientCore::Handlers handlers;
    if (callbacks.on_response) handlers.on_response = lease().unlocked(callbacks.on_response);
    if (callbacks.on_feedback) {
      handlers.on_feedback =
          lease().unlocked([call = callbacks.on_feedback](const AnyMessage& data) {
            call(data.as<typename A::Feedback>());
          });
    }
    if (callbacks.on_result) {
      handlers.on_result =
          lease().unlocked([call = callbacks.on_result](GoalStatus status, const AnyMessage& data) {
            call(status, data.as<typename A::Result>());
          });
    }
    return lease().use([&](ActionClientCore& client) {
      return client.send_goal(AnyMessage(std::move(goal)), std::move(handlers));
    });
  }

  /// If the goal has not been accepted yet, the request is sent once it is.
  void cancel(const GoalId& id) const {
    lease().use([&](ActionClientCore& client) { client.cancel(id, {}); });
  }

  [[nodiscard]] bool is_ready() const {
    return lease().use(std::mem_fn(&ActionClientCore::is_ready));
  }
};

}  // namespace rehearse
