#include "rehearse/scenario/verbs/actions.hpp"

#include "rehearse/bus/action_server.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/mocking.hpp"

namespace rehearse::detail {
namespace {

using Handler = std::function<AnyMessage(const AnyMessage&, MockedGoal&)>;

/// Its server may be stopped from inside the handler, so it is reached through a weak pointer.
class RunningGoal : public MockedGoal {
 public:
  RunningGoal(Scheduler& scheduler, std::weak_ptr<ActionServerCore> server, const GoalId& id)
      : scheduler_(scheduler), server_(std::move(server)), id_(id) {}

  void publish_feedback(const AnyMessage& feedback) override {
    const std::lock_guard lock(scheduler_);
    if (const auto server = server_.lock()) server->publish_feedback(id_, feedback);
  }

  [[nodiscard]] bool is_canceling() const override {
    const std::lock_guard lock(scheduler_);
    const auto server = server_.lock();
    return server && server->status(id_) == GoalStatus::Canceling;
  }

  bool sleep_for(Duration span) override {
    const std::lock_guard lock(scheduler_);
    const Stop stop = scheduler_.wait([this] { return is_canceling(); },
                                      scheduler_.now() + require_non_negative(span, "duration"));
    if (stop == Stop::Failed) throw RunEnded{};
    return stop == Stop::Deadline;
  }

  void end_as(GoalStatus status) override { outcome_ = status; }

  void finish(const AnyMessage& result) {
    if (const auto server = server_.lock()) server->finish(id_, outcome_, result);
  }

 private:
  Scheduler& scheduler_;
  std::weak_ptr<ActionServerCore> server_;
  GoalId id_;
  GoalStatus outcome_ = GoalStatus::Succeeded;
};

class MockAction : public MockServer {
 public:
  MockAction(Run& run, const std::string& name, const ActionType& type, Handler handler,
             MockActionOptions options)
      : MockServer(run.scheduler(), "mock_action", name),
        scheduler_(run.scheduler()),
        handler_(std::make_shared<Handler>(std::move(handler))),
        options_(std::move(options)) {
    ActionServerCore::Handlers handlers;
    handlers.now = [&clock = run.timekeeper().clock()] { return clock.now(); };
    handlers.on_goal = [this](const GoalId& id, const AnyMessage& goal) {
      if (Duration(options_.delay) >= forever) return;
      scheduler_.post_at(scheduler_.now() + Duration(options_.delay), owner(), "a goal",
                         [this, id, goal] { decide(id, goal); });
    };
    // A waiting handler sees the goal's status change.
    if (options_.cancelable) handlers.on_cancel = [](const GoalId&, const AnyMessage&) {};
    server_ = std::make_shared<ActionServerCore>(run.bus(), owner(), name, type, handlers);
  }

 private:
  void decide(const GoalId& id, const AnyMessage& goal) {
    if (options_.reject_if && (*options_.reject_if)->test(FieldValue(goal))) {
      return server_->reject(id);
    }
    server_->accept(id);
    Strand::start(
        scheduler_, owner(), "a goal",
        [&scheduler = scheduler_, server = std::weak_ptr(server_), handler = handler_, id, goal] {
          RunningGoal running(scheduler, server, id);
          running.finish(scheduler.unlocked([&] { return (*handler)(goal, running); }));
        });
  }

  Scheduler& scheduler_;
  std::shared_ptr<Handler> handler_;
  MockActionOptions options_;
  std::shared_ptr<ActionServerCore> server_;
};

}  // namespace

Mock mock_action(const Descriptor& action, Handler handler, const MockActionOptions& options,
                 const Location& where) {
  return perform("mock_action", action.name, where, [&](Verb& verb) {
    const Stream& goals = *verb.know(action, options.ns).stream;
    require_non_negative(options.delay, "delay");
    if (options.reject_if) (*options.reject_if)->check(Shape(goals.type()), "");
    return install_mock<MockAction>(verb, goals, *action.action, std::move(handler), options);
  });
}

std::pair<std::string, GoalId> send_goal(const Descriptor& action, const AnyMessage& goal,
                                         const CallOptions& options, const Location& where) {
  return perform("send_goal", action.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    const std::string& name = verb.know(action, options.ns).stream->name();
    ActionClientCore& client = verb.run().action_client(name, *action.action);
    if (!verb.wait([&] { return client.is_ready(); })) {
      verb.fail_on_timeout("The goal was not sent. " +
                           describe_servers(verb.graph(), EventKind::Goal, name));
    }
    const GoalId id = client.send_goal(goal, {});
    verb.run().streams().note_stimulus();
    verb.settle_or_race(options.settle);
    return std::pair(name, id);
  });
}

bool cancel_goal(const Descriptor& goal, const CallOptions& options, const Location& where) {
  return perform("cancel_goal", goal.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    const std::string& name = verb.know(goal, options.ns).stream->name();
    const auto agreed = std::make_shared<std::optional<bool>>();
    verb.run().action_client(name, *goal.action).cancel(goal.goal.value(), [agreed](bool answer) {
      *agreed = answer;
    });
    verb.run().streams().note_stimulus();
    if (!verb.wait([&] { return agreed->has_value(); })) {
      verb.fail_on_timeout("No answer came. " +
                           describe_servers(verb.graph(), EventKind::Goal, name));
    }
    verb.settle_or_race(options.settle);
    return agreed->value();
  });
}

}  // namespace rehearse::detail
