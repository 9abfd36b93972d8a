#include "rehearse/supervisor/worker.hpp"

#include "rehearse/supervisor/internal/hosted_instance.hpp"

namespace rehearse {

AnyMessage detail::MessageQueue::take() {
  if (messages.empty()) return {};
  AnyMessage message = std::move(messages.front());
  messages.pop_front();
  return message;
}

void WorkerBase::beat() {
  const std::lock_guard lock(*scheduler());
  instance_.beat();
}

void WorkerBase::set_ready() {
  const std::lock_guard lock(*scheduler());
  instance_.set_ready(true);
}

void WorkerBase::clear_ready() {
  const std::lock_guard lock(*scheduler());
  instance_.set_ready(false);
}

bool WorkerBase::is_stopping() const { return instance_.is_stopping(); }

std::shared_ptr<detail::MessageQueue> WorkerBase::open_queue(std::string_view topic,
                                                             const MessageType& type,
                                                             const Qos& qos) {
  auto queue = std::make_shared<detail::MessageQueue>();
  subscribe(topic, type, qos, [this, queue, depth = qos.depth](const AnyMessage& message) {
    deliver(*queue, message, depth);
  });
  return queue;
}

void WorkerBase::deliver(detail::MessageQueue& queue, const AnyMessage& message, size_t depth) {
  if (queue.messages.size() == depth) queue.messages.pop_front();
  queue.messages.push_back(queue.latest = message);
  const std::lock_guard lock(*scheduler());
  instance_.note_message(queue);
}

void WorkerBase::wait_for(const detail::WorkerWait& wait) {
  const std::lock_guard lock(*scheduler());
  instance_.wait(wait);
}

}  // namespace rehearse
