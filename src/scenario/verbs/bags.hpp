#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/bag/recorder.hpp"
#include "rehearse/bag/replay_options.hpp"
#include "rehearse/kernel/string_options.hpp"
#include "rehearse/scenario/options.hpp"
#include "rehearse/unit/holder.hpp"

namespace rehearse {

class Player;

struct ReferenceOptions {
  /// How long to wait for messages that the reference has, and that have not come yet.
  std::optional<Span> timeout = {};
  Mark since = {};
  /// Patterns. By default, the topics of the reference that nodes publish, or should.
  StringList topics = {};
  StringList exclude = {};
  /// How far apart two floating-point numbers may be.
  double tolerance = 0;
  /// The same for single fields, as "pose.position" or "/odom:pose.position".
  std::map<std::string, double> tolerances = {};
  /// Fields, named in the same way.
  StringList ignore = {};
  /// How far apart in time two messages may be. By default 100 ms in sim, and any time when live.
  std::optional<Span> time_tolerance = {};
  /// How long the world runs on first, for answers to the last messages.
  Span window = default_refute_window;
  /// Folders of `.msg` files, for a reference with no schemas.
  StringList types = {};
  /// Writes the reference if it is missing or differs, as `REHEARSE_UPDATE=1` does.
  bool update = false;
};

/// A replay. It goes on whether or not this is kept.
class Replay {
 public:
  explicit Replay(Lease<Player> lease) : lease_(std::move(lease)) {}

  /// Runs the world until the bag is over.
  void wait(const Location& where = Location::current()) const;
  [[nodiscard]] bool is_finished() const;
  void stop() const;

 private:
  Lease<Player> lease_;
};

/// The verbs on bags. A path is of a `.mcap` or `.db3` file, or of a rosbag2 folder.
class BagVerbs {
 public:
  /// Publishes a bag's messages at their recorded times, while ROS time follows. Topics that nodes
  /// publish themselves are left out. Untyped verbs then work on the bag's topics.
  static Replay replay(const std::string& path, const ReplayOptions& options = {},
                       const Location& where = Location::current());

  /// Compares what the nodes have published with a reference: the bag that was replayed, or one
  /// that `.update` wrote.
  static void expect_matches_recording(const std::string& path,
                                       const ReferenceOptions& options = {},
                                       const Location& where = Location::current());

  /// Records the scenario's events from now until its end.
  static void record(const std::string& path, const RecorderOptions& options = {},
                     const Location& where = Location::current());
};

}  // namespace rehearse
