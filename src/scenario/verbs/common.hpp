#pragma once

// The type-erased verbs that the typed ones of several kinds of stream share.

#include <utility>
#include <vector>

#include "rehearse/scenario/descriptor.hpp"
#include "rehearse/unit/holder.hpp"

namespace rehearse {

/// A mock publisher, service or action. It lasts until the scenario ends, whether or not this is
/// kept.
class Mock {
 public:
  explicit Mock(Lease<Resource> lease) : lease_(std::move(lease)) {}

  /// Ends it, and takes it out of the graph. What it has not sent yet is never sent.
  void stop() const { lease_.close(); }

 private:
  Lease<Resource> lease_;
};

namespace detail {

Event expect(const char* name, const Descriptor& descriptor, const ExpectOptions& options,
             const Location& where);

void refute(const char* name, const Descriptor& descriptor, const RefuteOptions& options,
            const Location& where);

/// For the options of a service or an action, which have no QoS.
template <class Options>
ExpectOptions without_qos(const Options& options) {
  return {.timeout = options.timeout, .ns = options.ns, .since = options.since};
}

template <TopicType T>
T payload(const Event& event) {
  // The concept has said what is wrong with any other, and one error is enough.
  if constexpr (RosMessage<T>) {
    return event.as<T>();
  } else {
    return {};
  }
}

template <TopicType T>
std::vector<T> payloads(const std::vector<Event>& events) {
  std::vector<T> messages;
  messages.reserve(events.size());
  for (const Event& event : events) messages.push_back(payload<T>(event));
  return messages;
}

}  // namespace detail
}  // namespace rehearse
