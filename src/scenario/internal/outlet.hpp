#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "rehearse/bus/topic.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse {

class Run;

/// The scenario's publisher on one topic. It holds each message until somebody can hear it, and
/// fails the scenario if nobody can by the deadline.
class Outlet {
 public:
  struct Parcel {
    AnyMessage message;
    std::optional<Qos> qos;
    std::optional<size_t> subscribers;
    Duration timeout;
    Location where;
    Duration deadline = {};
  };

  Outlet(Run& run, std::string topic, const MessageType& type);

  /// Sends the parcel now or later, after those before it.
  void send(Parcel parcel);

  [[nodiscard]] bool is_empty() const { return parcels_.empty(); }

  /// The writer for `qos`, or by default one that satisfies the subscribers present.
  TopicWriter& writer_for(const std::optional<Qos>& qos);

  /// Fails the scenario if a message is held that nobody is there to hear.
  void close();

  /// Fails the scenario if it has nodes, and nobody could ever hear what is sent with `qos`.
  void require_audience(const std::optional<Qos>& qos, const Location& where);

 private:
  struct Audience {
    size_t needed = 0;
    size_t connected = 0;
    /// Subscriptions that will be connected once their process has learned of us.
    size_t connecting = 0;
  };

  /// Whether the parcel waits for a subscriber that has not been discovered, and which would warn
  /// about a publisher that was opened now with too weak a QoS.
  [[nodiscard]] bool must_learn_qos_first(const Parcel& parcel) const;
  void flush();
  Audience audience_of(const TopicWriter& writer, std::optional<size_t> subscribers);
  /// Says so if no node subscribes, with the nearest name and `advice`.
  [[nodiscard]] std::string explain_absence(const char* advice) const;
  void fail(const Parcel& parcel, const Audience& audience, const std::string& when);

  Run& run_;
  std::string topic_;
  const MessageType& type_;
  /// One for each QoS, the most recently used last.
  std::vector<std::unique_ptr<TopicWriter>> writers_;
  std::deque<Parcel> parcels_;
  Job deadline_;
  GraphListener listener_;
};

}  // namespace rehearse
