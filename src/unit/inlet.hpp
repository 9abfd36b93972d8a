#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bus/topic.hpp"

namespace rehearse {

class UnitHost;

/// Where a unit takes a topic in: from a subscription, unless its host makes none, or straight from
/// a test. Needs the world's lock held.
class Inlet : public Resource {
 public:
  Inlet(UnitHost& host, std::string topic, const MessageType& type, const Qos& qos,
        TopicReader::Callback callback);
  ~Inlet() override;

  [[nodiscard]] const std::string& topic() const { return topic_; }
  [[nodiscard]] const MessageType& type() const { return type_; }

  /// How many messages its queue has lost.
  [[nodiscard]] uint64_t dropped() const { return reader_ ? reader_->dropped() : 0; }

  /// Hands a message of its type to the callback, in a task.
  void inject(const AnyMessage& message);

 private:
  /// The host's list. A running task can keep an inlet a little longer than its host.
  std::shared_ptr<std::vector<Inlet*>> inlets_;
  std::string topic_;
  const MessageType& type_;
  TopicReader::Callback callback_;
  std::optional<TopicReader> reader_;
  std::deque<AnyMessage> injected_;
  Job job_;
};

}  // namespace rehearse
