#include "rehearse/unit/unit.hpp"

#include <fmt/format.h>

#include "rehearse/bus/stamp.hpp"
#include "rehearse/unit/internal/handler_core.hpp"

namespace rehearse {

Duration Unit::now() const {
  const std::lock_guard lock(*scheduler());
  return host_.clock().now();
}

builtin_interfaces::msg::Time Unit::stamp() const { return to_stamp(now()); }

void Unit::log(LogLevel level, std::string_view text) const {
  const std::lock_guard lock(*scheduler());
  host_.log(level, text);
}

Subscription Unit::subscribe(std::string_view topic, const MessageType& type, const Qos& qos,
                             TopicReader::Callback callback) {
  const std::lock_guard lock(*scheduler());
  // NOLINTNEXTLINE(modernize-return-braced-init-list): the constructor is explicit.
  return Subscription(host_.holder().make<Inlet>(host_, host_.resolve(topic), type, qos,
                                                 unlocked(scheduler(), std::move(callback))));
}

Handler Unit::handle(std::string_view name, const HandlerOptions& options, std::vector<Port> ports,
                     detail::HandlerFunction function) try {
  const std::lock_guard lock(*scheduler());
  return Handler(host_.holder().make<HandlerCore>(host_, std::string(name), options,
                                                  std::move(ports), std::move(function)));
} catch (const UsageError& error) {
  throw UsageError(fmt::format("handler \"{}\": {}", name, error.what()));
}

Timer Unit::create_timer(Span period, std::function<void()> callback) {
  return create_ticker(&host_.clock(), period, std::move(callback));
}

Timer Unit::create_wall_timer(Span period, std::function<void()> callback) {
  return create_ticker(nullptr, period, std::move(callback));
}

Timer Unit::create_ticker(RosClock* clock, Duration period, std::function<void()> callback) {
  const std::lock_guard lock(*scheduler());
  // NOLINTNEXTLINE(modernize-return-braced-init-list): the constructor is explicit.
  return Timer(host_.holder().make<Ticker>(*scheduler(), clock, host_.owner(), period,
                                           unlocked(scheduler(), std::move(callback))));
}

ActionServer Unit::serve_action(std::string_view name, const ActionType& type,
                                std::function<bool(const AnyMessage&)> accept, OnGoal on_goal,
                                OnGoal on_cancel) {
  if (!on_goal) throw UsageError("an action server needs an .on_goal callback");
  const auto self = std::make_shared<Lease<ActionServerCore>>();
  ActionServerCore::Handlers handlers;
  handlers.now = [this] { return host_.clock().now(); };
  handlers.on_goal =
      unlocked(scheduler(), [self, accept = std::move(accept), on_goal = std::move(on_goal)](
                                const GoalId& id, const AnyMessage& goal) {
        if (!accept(goal)) return self->use([&](ActionServerCore& server) { server.reject(id); });
        self->use([&](ActionServerCore& server) { server.accept(id); });
        on_goal(*self, id, goal);
      });
  if (on_cancel) {
    handlers.on_cancel = unlocked(
        scheduler(), [self, on_cancel = std::move(on_cancel)](
                         const GoalId& id, const AnyMessage& goal) { on_cancel(*self, id, goal); });
  }
  const std::lock_guard lock(*scheduler());
  *self = open<ActionServerCore>(name, type, std::move(handlers));
  return ActionServer(*self);
}

}  // namespace rehearse
