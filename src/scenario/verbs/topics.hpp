#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "rehearse/scenario/verbs/common.hpp"

namespace rehearse {

namespace detail {

void watch(const Descriptor& topic, const WatchOptions& options, const Location& where);
void publish(const std::string& topic, AnyMessage message, const PublishOptions& options,
             const Location& where);
Mock mock_publisher(const std::string& topic, const MessageType& type, Duration period,
                    std::function<AnyMessage()> generate, const MockPublisherOptions& options,
                    const Location& where);
Event expect_next(const Descriptor& descriptor, const ExpectOptions& options,
                  const Location& where);
std::vector<Event> expect_each(const Descriptor& topic, const std::vector<Condition>& steps,
                               const SequenceOptions& options, const Location& where);
std::vector<Event> expect_count(const Descriptor& topic, int64_t count, const CountOptions& options,
                                const Location& where);
std::vector<Event> messages(const Descriptor& topic, const ReadOptions& options,
                            const Location& where);
Event latest(const Descriptor& topic, const ExpectOptions& options, const Location& where);

}  // namespace detail

/// The verbs on topics. Each that reads has a typed form, which starts watching and returns `T`s,
/// and an untyped one, for a topic whose type the scenario has already given, which returns
/// `Event`s.
class TopicVerbs {
 public:
  /// Keeps every message of a topic. Repeating it does nothing.
  template <TopicType T>
  static void watch(const std::string& topic, const WatchOptions& options = {},
                    const Location& where = Location::current()) {
    detail::watch(message<T>(topic), options, where);
  }
  static void watch(const std::string& topic, const WatchOptions& options = {},
                    const Location& where = Location::current()) {
    detail::watch(message(topic), options, where);
  }

  /// Waits until somebody can hear the message, and sends it. From a callback or another thread it
  /// returns at once, and the message goes out as soon as it can be heard.
  template <TopicType T>
  static void publish(const std::string& topic, T value, const PublishOptions& options = {},
                      const Location& where = Location::current()) {
    if constexpr (RosMessage<T>)
      detail::publish(topic, AnyMessage(std::move(value)), options, where);
  }

  /// Publishes what `generate()` returns once per `period` of ROS time, starting one period from
  /// now. It does not wait for anybody to listen.
  template <class Given = void, std::invocable Generator,
            RosMessage T = std::conditional_t<
                std::is_void_v<Given>, std::remove_cvref_t<std::invoke_result_t<Generator>>, Given>>
  static Mock mock_publisher(const std::string& topic, Span period, Generator generate,
                             const MockPublisherOptions& options = {},
                             const Location& where = Location::current()) {
    return detail::mock_publisher(
        topic, type_of<T>(), period,
        [generate = std::move(generate)]() mutable { return AnyMessage(T(generate())); }, options,
        where);
  }
  template <RosMessage T>
  static Mock mock_publisher(const std::string& topic, Span period, T value,
                             const MockPublisherOptions& options = {},
                             const Location& where = Location::current()) {
    return detail::mock_publisher(
        topic, type_of<T>(), period, [shared = AnyMessage(std::move(value))] { return shared; },
        options, where);
  }

  /// Waits for the first matching message at or after the topic's cursor, and moves the cursor past
  /// it.
  template <TopicType T>
  static T expect(const std::string& topic, Where<T> condition = {},
                  const ExpectOptions& options = {}, const Location& where = Location::current()) {
    return detail::payload<T>(
        detail::expect("expect", message<T>(topic, std::move(condition)), options, where));
  }
  template <TopicType T>
  static T expect(const std::string& topic, const ExpectOptions& options,
                  const Location& where = Location::current()) {
    return expect<T>(topic, Where<T>(), options, where);
  }
  static Event expect(const std::string& topic, Condition condition = {},
                      const ExpectOptions& options = {},
                      const Location& where = Location::current()) {
    return detail::expect("expect", message(topic, std::move(condition)), options, where);
  }
  static Event expect(const std::string& topic, const ExpectOptions& options,
                      const Location& where = Location::current()) {
    return expect(topic, Condition(), options, where);
  }

  /// Like `expect`, but the very next message must match.
  template <TopicType T>
  static T expect_next(const std::string& topic, Where<T> condition,
                       const ExpectOptions& options = {},
                       const Location& where = Location::current()) {
    return detail::payload<T>(
        detail::expect_next(message<T>(topic, std::move(condition)), options, where));
  }
  static Event expect_next(const std::string& topic, Condition condition,
                           const ExpectOptions& options = {},
                           const Location& where = Location::current()) {
    return detail::expect_next(message(topic, std::move(condition)), options, where);
  }

  /// One `expect` after another.
  template <TopicType T>
  static std::vector<T> expect_sequence(const std::string& topic,
                                        const std::vector<Where<T>>& steps,
                                        const SequenceOptions& options = {},
                                        const Location& where = Location::current()) {
    return detail::payloads<T>(
        detail::expect_each(message<T>(topic), {steps.begin(), steps.end()}, options, where));
  }
  static std::vector<Event> expect_sequence(const std::string& topic,
                                            const std::vector<Condition>& steps,
                                            const SequenceOptions& options = {},
                                            const Location& where = Location::current()) {
    return detail::expect_each(message(topic), steps, options, where);
  }

  /// Waits for the next `count` messages, and moves the cursor past them.
  template <TopicType T>
  static std::vector<T> expect_count(const std::string& topic, int64_t count,
                                     const CountOptions& options = {},
                                     const Location& where = Location::current()) {
    return detail::payloads<T>(detail::expect_count(message<T>(topic), count, options, where));
  }
  static std::vector<Event> expect_count(const std::string& topic, int64_t count,
                                         const CountOptions& options = {},
                                         const Location& where = Location::current()) {
    return detail::expect_count(message(topic), count, options, where);
  }

  /// Fails if a matching message is at or after the cursor or comes within the timeout, or if none
  /// could have been heard.
  template <TopicType T>
  static void refute_message(const std::string& topic, Where<T> condition = {},
                             const RefuteOptions& options = {},
                             const Location& where = Location::current()) {
    detail::refute("refute_message", message<T>(topic, std::move(condition)), options, where);
  }
  template <TopicType T>
  static void refute_message(const std::string& topic, const RefuteOptions& options,
                             const Location& where = Location::current()) {
    refute_message<T>(topic, Where<T>(), options, where);
  }
  static void refute_message(const std::string& topic, Condition condition = {},
                             const RefuteOptions& options = {},
                             const Location& where = Location::current()) {
    detail::refute("refute_message", message(topic, std::move(condition)), options, where);
  }
  static void refute_message(const std::string& topic, const RefuteOptions& options,
                             const Location& where = Location::current()) {
    refute_message(topic, Condition(), options, where);
  }

  /// Every message so far, whatever the cursor. It does not wait. If there is none, and none could
  /// have been heard by the end of the scenario, that fails then.
  template <TopicType T>
  static std::vector<T> messages(const std::string& topic, const ReadOptions& options = {},
                                 const Location& where = Location::current()) {
    return detail::payloads<T>(detail::messages(message<T>(topic), options, where));
  }
  static std::vector<Event> messages(const std::string& topic, const ReadOptions& options = {},
                                     const Location& where = Location::current()) {
    return detail::messages(message(topic), options, where);
  }

  /// The newest message, whatever the cursor. It waits only if there is none yet.
  template <TopicType T>
  static T latest(const std::string& topic, const ExpectOptions& options = {},
                  const Location& where = Location::current()) {
    return detail::payload<T>(detail::latest(message<T>(topic), options, where));
  }
  static Event latest(const std::string& topic, const ExpectOptions& options = {},
                      const Location& where = Location::current()) {
    return detail::latest(message(topic), options, where);
  }
};

}  // namespace rehearse
