#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "rehearse/bus/topic.hpp"
#include "rehearse/scenario/descriptor.hpp"

namespace rehearse {

/// A stream whose type the scenario has given, and how far the scenario has read it.
struct KnownStream {
  Stream* stream;
  /// The index of the first event that no verb has passed over.
  size_t cursor = 0;
  std::map<GoalId, size_t, std::less<>> goal_cursors = {};
  /// Set once a topic is watched.
  std::unique_ptr<TopicWatch> watch = {};
  /// The seq of the last thing that the scenario sent before the watch began, or 0.
  uint64_t unwatched_stimulus = 0;
  /// Whether `messages` has found nothing at all there.
  bool was_read_empty = false;
};

/// The topic or service in the graph that carries an event kind, and its two roles.
struct Carrier {
  std::string name;
  Role sender;
  Role receiver;
};

Carrier carrier_of(EventKind kind, const std::string& name);

/// "topic", "service" or "action".
const char* family_of(EventKind kind);

/// How much of a watched topic the log holds.
enum class Retention : uint8_t {
  All,
  Backlog,  ///< No more than of a topic that is not watched. It is for who checks each event as it
            ///< comes.
};

/// The streams that a scenario knows.
class Streams {
 public:
  Streams(Bus& bus, const Owner& owner) : bus_(bus), owner_(owner) {}

  /// The stream of `descriptor`, under its full `name`. A typed descriptor makes it known. Throws
  /// UsageError for an unknown stream or a wrong type.
  KnownStream& find(const Descriptor& descriptor, const std::string& name);

  /// The lifecycle of a node that has been launched or declared. A name that none has is tried
  /// under `ns` too. Throws UsageError if there is no such node, or it could never have that event.
  KnownStream& find_node(const Descriptor& descriptor, const std::string& ns);

  /// Those of the nodes that have one.
  std::map<std::string, Duration>& beat_timeouts() { return beat_timeouts_; }
  /// Says that two nodes that run at once have that name.
  void note_shared(const std::string& name) { shared_names_.insert(name); }

  /// A stream that is known already.
  KnownStream& at(EventKind kind, const std::string& name) { return known_.at({kind, name}); }

  [[nodiscard]] bool is_watched(const std::string& topic) const {
    const auto found = known_.find({EventKind::Message, topic});
    return found != known_.end() && found->second.watch;
  }

  /// Starts watching a topic, unless it is watched already.
  void watch(KnownStream& known, const std::optional<Qos>& qos,
             Retention retention = Retention::All);

  /// From now on subscribes to every topic that an rclcpp node in this process publishes, as a
  /// recorder does, so that a publisher that checks for subscribers sends. It keeps no messages.
  void subscribe_to_outputs();
  [[nodiscard]] bool is_subscribed_to_outputs() const { return output_listener_.has_value(); }

  /// Call it once the scenario has sent something that may make others send.
  void note_stimulus() {
    last_stimulus_ = bus_.log().last_seq();
    first_stimulus_ = std::min(first_stimulus_, last_stimulus_);
    stimulus_time_ = bus_.scheduler().now();
  }
  [[nodiscard]] std::optional<Duration> stimulus_time() const { return stimulus_time_; }
  /// The seq of the first. It is the greatest number until there is one.
  [[nodiscard]] uint64_t first_stimulus() const { return first_stimulus_; }

  /// The last seq that the verbs across streams have passed over.
  uint64_t& shared_cursor() { return shared_cursor_; }

 private:
  void declare(EventKind kind, const std::string& name, const MessageType& type);
  void check_graph(EventKind kind, const std::string& name, const std::string& type) const;
  [[noreturn]] void refuse_unknown(EventKind kind, const std::string& name) const;

  Bus& bus_;
  const Owner& owner_;
  std::map<std::pair<EventKind, std::string>, KnownStream> known_;
  std::map<std::string, Duration> beat_timeouts_;
  std::set<std::string> shared_names_;
  std::deque<Listing> output_subscriptions_;
  std::optional<GraphListener> output_listener_;
  uint64_t first_stimulus_ = UINT64_MAX;
  uint64_t last_stimulus_ = 0;
  std::optional<Duration> stimulus_time_;
  uint64_t shared_cursor_ = 0;
};

}  // namespace rehearse
