#pragma once

// What a worker's code gets as `self`.

#include <coroutine>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "rehearse/supervisor/task.hpp"
#include "rehearse/unit/unit.hpp"

namespace rehearse {

namespace detail {

class HostedInstance;

/// Only its worker's executor touches it.
struct MessageQueue {
  AnyMessage take();

  std::deque<AnyMessage> messages;
  AnyMessage latest;
};

/// What a worker waits for: whichever of these comes first.
struct WorkerWait {
  /// From the time that it is awaited.
  Duration span = forever;
  /// The span is a period, and counts from the last tick.
  bool is_tick = false;
  bool ends_on_stop = true;
  MessageQueue* queue = nullptr;
};

}  // namespace detail

/// A worker's subscription. It queues as many messages as its depth. Only that worker may use it.
template <RosMessage T>
class Receiver {
 public:
  explicit Receiver(std::shared_ptr<detail::MessageQueue> queue) : queue_(std::move(queue)) {}

  /// Removes the oldest message. Null if there is none.
  [[nodiscard]] std::shared_ptr<const T> take() const {
    return queue_->take().template shared<T>();
  }

  /// The newest that has ever come, taken or not. Null before the first.
  [[nodiscard]] std::shared_ptr<const T> latest() const {
    return queue_->latest.template shared<T>();
  }

 private:
  friend class Worker;
  friend class ThreadWorker;

  std::shared_ptr<detail::MessageQueue> queue_;
};

/// What both kinds of worker can do. Each is a unit too, so it can publish, serve and log. Its
/// callbacks run on its executor, while it waits. Waits are on the steady clock.
class WorkerBase : public Unit {
 public:
  /// Says that it is alive. It and the next three are safe from any thread.
  void beat();

  /// Opens the gate of the nodes that depend on it with `ready`.
  void set_ready();
  void clear_ready();

  [[nodiscard]] bool is_stopping() const;

  /// In Mode::Pause, these are called before it is put aside, and before it goes on.
  void on_pause(std::function<void()> callback) { on_pause_ = std::move(callback); }
  void on_resume(std::function<void()> callback) { on_resume_ = std::move(callback); }

  template <RosMessage T>
  Receiver<T> receive(std::string_view topic, const Qos& qos = {}) {
    return Receiver<T>(open_queue(topic, type_of<T>(), qos));
  }

 protected:
  explicit WorkerBase(detail::HostedInstance& instance) : Unit("worker"), instance_(instance) {}

  /// Blocks a thread, or says when a coroutine is to be resumed.
  void wait_for(const detail::WorkerWait& wait);
  void deliver(detail::MessageQueue& queue, const AnyMessage& message, size_t depth);

  /// Null once it has been asked to stop.
  AnyMessage take_from(detail::MessageQueue& queue) const {
    // It is taken in any case, or it would end every later wait at once.
    const AnyMessage message = queue.take();
    return is_stopping() ? AnyMessage() : message;
  }

 private:
  friend class detail::HostedInstance;

  std::shared_ptr<detail::MessageQueue> open_queue(std::string_view topic, const MessageType& type,
                                                   const Qos& qos);

  detail::HostedInstance& instance_;
  std::function<void()> on_pause_;
  std::function<void()> on_resume_;
};

/// The `self` of a coroutine. Between two awaits it has its executor to itself, and must not block.
class Worker : public WorkerBase {
  template <class Finish>
  struct [[nodiscard]] Awaiter : detail::WorkerAwaiter {
    [[nodiscard]] bool await_ready() const { return false; }
    void await_suspend(std::coroutine_handle<> /*coroutine*/) { self->wait_for(wait); }
    auto await_resume() { return finish(); }

    Worker* self;
    detail::WorkerWait wait;
    Finish finish;
  };

  template <class Finish>
  Awaiter<Finish> await(const detail::WorkerWait& wait, Finish finish) {
    return {{}, this, wait, std::move(finish)};
  }

 public:
  explicit Worker(detail::HostedInstance& instance) : WorkerBase(instance) {}

  /// Ends one `period` after the last tick was due, and skips the ticks that were missed. It is
  /// false, at once, when the worker is asked to stop.
  auto tick(Span period) {
    return await({.span = period, .is_tick = true}, [this] { return !is_stopping(); });
  }

  /// False, at once, when the worker is asked to stop.
  auto sleep(Span span) {
    return await({.span = span}, [this] { return !is_stopping(); });
  }

  /// A sleep that a stop does not cut short.
  auto delay(Span span) {
    return await({.span = span, .ends_on_stop = false}, [] {});
  }

  auto stop_requested() {
    return await({}, [] {});
  }

  /// Takes the oldest message, once there is one. Null after `timeout`, or when it is asked to
  /// stop.
  template <RosMessage T>
  auto next(const Receiver<T>& from, Span timeout = forever) {
    return await({.span = timeout, .queue = from.queue_.get()}, [this, queue = from.queue_.get()] {
      return take_from(*queue).template shared<T>();
    });
  }

  /// The response, or nothing after `timeout`. A stop does not cut it short.
  template <RosService S>
  Task<std::optional<typename S::Response>> call(Client<S> client, typename S::Request request,
                                                 Span timeout) {
    const auto queue = std::make_shared<detail::MessageQueue>();
    client.call(std::move(request), timeout, [this, queue](const auto& response) {
      deliver(*queue, response ? AnyMessage(*response) : AnyMessage(), 1);
    });
    const detail::WorkerWait wait{.ends_on_stop = false, .queue = queue.get()};
    co_await await(wait, [] {});
    if (!queue->latest) co_return std::nullopt;
    co_return queue->latest.template as<typename S::Response>();
  }
};

/// The `self` of a hand-written thread, which may block as it likes. These waits are Worker's, and
/// only that thread may call them. Its callbacks run, and in Mode::Pause it pauses, inside them.
class ThreadWorker : public WorkerBase {
 public:
  explicit ThreadWorker(detail::HostedInstance& instance) : WorkerBase(instance) {}

  bool tick(Span period) { return block({.span = period, .is_tick = true}); }
  bool sleep(Span span) { return block({.span = span}); }
  void stop_requested() { block({}); }

  template <RosMessage T>
  std::shared_ptr<const T> next(const Receiver<T>& from, Span timeout = forever) {
    block({.span = timeout, .queue = from.queue_.get()});
    return take_from(*from.queue_).template shared<T>();
  }

 private:
  bool block(const detail::WorkerWait& wait) {
    wait_for(wait);
    return !is_stopping();
  }
};

}  // namespace rehearse
