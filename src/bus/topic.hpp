#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rehearse/bus/bus.hpp"

namespace rehearse {

/// Sends messages on a topic, and records them in the event log.
class TopicWriter : public Resource {
 public:
  TopicWriter(Bus& bus, const Owner& owner, const std::string& topic, const MessageType& type,
              const Qos& qos);

  void write(const AnyMessage& message);

  bool await_delivery(Duration patience) { return writer_->await_delivery(patience); }

  /// How many subscriptions would hear a message now.
  [[nodiscard]] size_t audience() const;

  [[nodiscard]] Endpoint& endpoint() const { return *listing_; }

 private:
  Bus& bus_;
  Listing listing_;
  Stream* stream_;
  std::unique_ptr<Transport::Writer> writer_;
};

/// Queues a topic's messages, as many as its QoS depth, and hands each to a callback in a task.
class TopicReader : public Resource {
 public:
  using Callback = std::function<void(const AnyMessage&)>;

  TopicReader(Bus& bus, const Owner& owner, const std::string& topic, const MessageType& type,
              const Qos& qos, Callback callback);

  /// How many messages have been pushed out of the queue.
  [[nodiscard]] uint64_t dropped() const { return dropped_; }

 private:
  struct Queued {
    AnyMessage message;
    /// When its lifespan ends.
    Duration expiry;
  };

  void receive(const Arrival& arrival);
  std::optional<AnyMessage> take();

  Scheduler& scheduler_;
  const Owner& owner_;
  Listing listing_;
  std::deque<Queued> queue_;
  /// Turns of `job_` whose message was pushed out of the queue.
  size_t void_turns_ = 0;
  uint64_t dropped_ = 0;
  Job job_;
  std::unique_ptr<Resource> reader_;
};

/// A subscription that only looks on. With no `qos` it hears every publisher.
Endpoint watch_end(const std::string& topic, const MessageType& type,
                   const std::optional<Qos>& qos);

/// The scenario's subscription to a topic. It brings other processes' messages to the event log.
class TopicWatch : public Resource {
 public:
  /// With no `qos` it hears every publisher. With one it hears those that ROS 2 would match, and
  /// gets as much of their latched history as ROS 2 would give.
  TopicWatch(Bus& bus, const Owner& owner, const std::string& topic, const MessageType& type,
             const std::optional<Qos>& qos);

  [[nodiscard]] const Endpoint& endpoint() const { return *listing_; }

 private:
  Listing listing_;
  std::unique_ptr<Resource> tap_;
};

}  // namespace rehearse
