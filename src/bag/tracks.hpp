#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rehearse/bag/bag.hpp"
#include "rehearse/bag/replay_options.hpp"
#include "rehearse/bus/topic.hpp"

namespace rehearse {

/// A topic of a bag, on its way into a world.
struct Track {
  const BagTopic* topic;
  /// Its name in the world.
  std::string name;
  /// Whether the options ask for it, and it has a message.
  bool is_selected = false;
  /// Whether a node publishes it, so that it is not played.
  bool is_left_out = false;
  /// Why it cannot be played. That is an error once anything subscribes to it.
  std::string problem = {};
  /// What its messages are decoded as. Null if it is not played.
  const MessageType* type = nullptr;
  /// Whether that is the bag's own definition.
  bool is_as_recorded = false;
  /// The last is in use. If the QoS adapts, another is added for a subscriber that asks for more.
  std::vector<std::unique_ptr<TopicWriter>> writers = {};

  [[nodiscard]] bool is_played() const { return is_selected && !is_left_out && problem.empty(); }
  /// How many messages a late subscriber gets. 0 unless it was recorded as latched.
  [[nodiscard]] size_t latched_depth() const;
  /// What `ros2 bag play` would offer: the recorded QoS, or the default if the bag has none or its
  /// publishers differed. The depth is one that loses nothing.
  [[nodiscard]] Qos recorded_qos() const;
};

/// Decides which topics of a bag are played, and keeps a publisher for each.
/// Needs the world's lock held. Members throw UsageError and BagError.
class Tracks {
 public:
  /// With `keeps_bytes`, messages are not decoded, which only other processes can then hear.
  Tracks(Bus& bus, const Owner& owner, const Bag& bag, const ReplayOptions& options,
         bool keeps_bytes);

  /// Follows the graph as it is now.
  void survey();

  /// One for each topic of the bag.
  [[nodiscard]] const std::vector<Track>& all() const { return tracks_; }
  Track& of(const BagTopic& topic) { return tracks_[&topic - bag_.topics().data()]; }

  /// As its track's type. Nothing if that is not played.
  AnyMessage decode(const BagMessage& message);

  /// The bag's names of those that are played.
  [[nodiscard]] std::vector<std::string> played(bool only_latched = false) const;

  /// Whether the bag's own `/clock` is played.
  [[nodiscard]] bool plays_clock() const;

  /// Explains each topic that a node subscribes to, and cannot hear because of its QoS.
  [[nodiscard]] std::vector<std::string> qos_mismatches() const;

  struct Audience {
    /// Subscriptions of nodes that would hear a message now.
    size_t connected = 0;
    /// Ends of the tracks whose process has not learned of ours yet.
    size_t connecting = 0;
  };
  [[nodiscard]] Audience audience() const;

 private:
  void leave_out_if_published(Track& track) const;
  /// Null if nothing asks for another than the bag's.
  [[nodiscard]] const MessageType* wanted_type(const Track& track) const;
  /// Returns the problem, if there is one.
  std::string prepare(Track& track);
  void advertise(Track& track);

  Bus& bus_;
  const Owner& owner_;
  const Bag& bag_;
  const ReplayOptions& options_;
  bool keeps_bytes_;
  std::vector<Track> tracks_;
};

}  // namespace rehearse
