#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <builtin_interfaces/msg/time.hpp>

#include "rehearse/unit/handler.hpp"
#include "rehearse/unit/handles.hpp"
#include "rehearse/unit/host.hpp"

namespace rehearse {

/// Answers one request. It may be kept, and called later from any thread.
template <RosService S>
using Responder = std::function<void(typename S::Response)>;

/// The base of a node that needs no ROS 2. It runs unchanged under `launch<T>()` in either world,
/// and as a process of its own under `run<T>()`.
///
/// Callbacks run one at a time, after the constructor has returned, and must not block. Names
/// follow ROS 2's rules; an invalid one throws UsageError.
class Unit {
 public:
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  virtual ~Unit() = default;

  /// "/robot1/cleaner".
  [[nodiscard]] std::string name() const { return host_.node().full(); }

  /// ROS time. With sim time, it is that of the last `/clock` message.
  [[nodiscard]] Duration now() const;
  [[nodiscard]] builtin_interfaces::msg::Time stamp() const;

  /// Publishes a line on `/rosout`.
  void log(LogLevel level, std::string_view text) const;

  template <RosMessage T>
  Publisher<T> create_publisher(std::string_view topic, const Qos& qos = {}) {
    return Publisher<T>(open<TopicWriter>(topic, type_of<T>(), qos));
  }

  template <RosMessage T, std::invocable<const T&> Callback>
  Subscription create_subscription(std::string_view topic, Callback callback, const Qos& qos = {}) {
    auto typed = [callback = std::move(callback)](const AnyMessage& message) mutable {
      callback(*static_cast<const T*>(message.data()));
    };
    return subscribe(topic, type_of<T>(), qos, std::move(typed));
  }

  /// Calls `function` whenever `.sync` has a set of inputs, and publishes the outputs that it has
  /// set. It takes one argument for each port, in their order.
  template <class... P, class Function>
  Handler create_handler(std::string_view name, const HandlerOptions& options,
                         const Ports<P...>& ports, Function function) {
    static_assert(
        std::is_invocable_v<Function&, typename P::Argument...>,
        "A handler takes, for each port in order: const T& for an Input, const T* for an "
        "OptionalInput, const std::vector<T>& for an accumulated one, and std::optional<T>& "
        "for an output");
    return handle(name, options, ports.list, detail::typed_handler<P...>(std::move(function)));
  }

  /// A timer on ROS time.
  Timer create_timer(Span period, std::function<void()> callback);

  /// A timer on steady time, whatever `/clock` does.
  Timer create_wall_timer(Span period, std::function<void()> callback);

  template <RosService S>
  Service create_service(std::string_view name,
                         std::function<typename S::Response(const typename S::Request&)> handler) {
    return create_service<S>(name, [handler = std::move(handler)](
                                       const typename S::Request& request,
                                       const Responder<S>& respond) { respond(handler(request)); });
  }

  /// A service that answers when it is ready, by calling the responder.
  template <RosService S>
  Service create_service(std::string_view name,
                         std::function<void(const typename S::Request&, Responder<S>)> handler) {
    auto typed = [this, handler = std::move(handler)](const AnyMessage& request,
                                                      const ServiceServer::Reply& reply) {
      handler(request.as<typename S::Request>(),
              [&world = *scheduler(), reply](typename S::Response response) {
                const std::lock_guard lock(world);
                reply(AnyMessage(std::move(response)));
              });
    };
    return Service(
        open<ServiceServer>(name, service_type_of<S>(), unlocked(scheduler(), std::move(typed))));
  }

  template <RosService S>
  Client<S> create_client(std::string_view name) {
    return Client<S>(open<ServiceClient>(name, service_type_of<S>()));
  }

  template <RosAction A>
  ActionServer create_action_server(std::string_view name, ActionServerCallbacks<A> callbacks) {
    const auto typed = [](std::function<void(ServerGoal<A>)> call) -> OnGoal {
      if (!call) return {};
      return [call = std::move(call)](const Lease<ActionServerCore>& server, const GoalId& id,
                                      const AnyMessage& goal) { call({server, id, goal}); };
    };
    auto accept = [call = std::move(callbacks.accept)](const AnyMessage& goal) {
      return !call || call(goal.as<typename A::Goal>());
    };
    return serve_action(name, action_type_of<A>(), std::move(accept),
                        typed(std::move(callbacks.on_goal)), typed(std::move(callbacks.on_cancel)));
  }

  template <RosAction A>
  ActionClient<A> create_action_client(std::string_view name) {
    return ActionClient<A>(open<ActionClientCore>(name, action_type_of<A>()));
  }

 protected:
  /// Throws UsageError unless `launch` or `run` is making the unit.
  explicit Unit(std::string_view name) : host_(UnitHost::claim(name)) {}

 private:
  friend class WorkerBase;

  using OnGoal =
      std::function<void(const Lease<ActionServerCore>&, const GoalId&, const AnyMessage& goal)>;

  template <class R, class... Arguments>
  Lease<R> open(std::string_view name, Arguments&&... arguments) {
    const std::lock_guard lock(*scheduler());
    return host_.holder().make<R>(host_.bus(), host_.owner(), host_.resolve(name),
                                  std::forward<Arguments>(arguments)...);
  }

  [[nodiscard]] Scheduler* scheduler() const { return &host_.bus().scheduler(); }

  Subscription subscribe(std::string_view topic, const MessageType& type, const Qos& qos,
                         TopicReader::Callback callback);
  Handler handle(std::string_view name, const HandlerOptions& options, std::vector<Port> ports,
                 detail::HandlerFunction function);
  Timer create_ticker(RosClock* clock, Duration period, std::function<void()> callback);
  ActionServer serve_action(std::string_view name, const ActionType& type,
                            std::function<bool(const AnyMessage&)> accept, OnGoal on_goal,
                            OnGoal on_cancel);

  UnitHost& host_;
};

}  // namespace rehearse
