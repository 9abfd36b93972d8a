#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/bag/recorder.hpp"
#include "rehearse/kernel/string_options.hpp"
#include "rehearse/unit/unit.hpp"

namespace rehearse {

/// What a unit has published, by topic. `/rosout` is not in it. To name a topic that the unit does
/// not publish, or a wrong type, throws UsageError.
class TopicMap {
 public:
  using Messages = std::vector<AnyMessage>;

  /// `topics` has an entry, which may be empty, for each publisher.
  TopicMap(NodeName node, std::map<std::string, Messages> topics)
      : node_(std::move(node)), topics_(std::move(topics)) {}

  [[nodiscard]] bool empty() const { return topics().empty(); }
  [[nodiscard]] bool contains(std::string_view topic) const { return !at(topic).empty(); }
  /// Those that have a message.
  [[nodiscard]] std::vector<std::string> topics() const;
  [[nodiscard]] const Messages& at(std::string_view topic) const;

  /// The topic's message. Throws UsageError unless there is exactly one.
  template <RosMessage T>
  [[nodiscard]] T get(std::string_view topic) const {
    return only(topic).as<T>();
  }

  template <RosMessage T>
  [[nodiscard]] std::vector<T> all(std::string_view topic) const {
    std::vector<T> messages;
    for (const AnyMessage& message : at(topic)) messages.push_back(message.as<T>());
    return messages;
  }

 private:
  [[nodiscard]] const AnyMessage& only(std::string_view topic) const;

  NodeName node_;
  std::map<std::string, Messages> topics_;
};

/// A callback or a handler has thrown, left a required output empty, or looped. The unit does not
/// run again.
class UnitFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct HarnessOptions {
  /// Without them the unit hears only what is injected.
  bool create_subscribers = true;
  /// Gets all that the unit publishes. It must outlive the harness.
  Recorder* recorder = nullptr;
  SingleString ns = "/";
  std::map<std::string, std::string> remap = {};
};

/// The part of a Harness that does not depend on the unit's type.
class HarnessBase {
 public:
  HarnessBase(const HarnessBase&) = delete;
  HarnessBase& operator=(const HarnessBase&) = delete;

  /// Hands a message straight to the handlers and callbacks of a topic. Returns what the unit has
  /// published once it is no longer busy.
  template <RosMessage T>
  TopicMap inject(std::string_view topic, T message) {
    return inject(topic, AnyMessage(std::move(message)));
  }
  TopicMap inject(std::string_view topic, const AnyMessage& message);

  /// Puts a message in the queues of the unit's subscriptions. Nothing runs until `update`.
  template <RosMessage T>
  void publish(std::string_view topic, T message) {
    publish(topic, AnyMessage(std::move(message)));
  }
  void publish(std::string_view topic, const AnyMessage& message);

  /// Runs all that is queued, and then for `span` of virtual time. Returns what the unit has
  /// published since the last `update` or `inject`.
  TopicMap update(Span span = Duration{});

 protected:
  HarnessBase(const HarnessOptions& options, const UnitHost::Factory& make);
  ~HarnessBase();

  [[nodiscard]] Unit& unit() const;

 private:
  class World;
  std::unique_ptr<World> world_;
};

/// One unit with no transport, for a plain test: no scenario, no other process and no thread. Its
/// time is virtual. Members throw UsageError and UnitFailure.
template <std::derived_from<Unit> T>
class Harness : public HarnessBase {
 public:
  /// `arguments` are for the unit's constructor.
  template <class... Arguments>
  explicit Harness(const HarnessOptions& options = {}, Arguments&&... arguments)
      : HarnessBase(options,
                    [&] { return std::make_unique<T>(std::forward<Arguments>(arguments)...); }) {}

  T* operator->() const { return static_cast<T*>(&unit()); }
  T& operator*() const { return *operator->(); }
};

}  // namespace rehearse
