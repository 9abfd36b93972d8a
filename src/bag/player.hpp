#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "rehearse/bag/tracks.hpp"

namespace rehearse {

/// How a world takes the time and the messages of a bag.
struct PlayerSetup {
  /// If it is set, the player leaves `/clock` to this.
  std::function<void(Duration)> set_clock = {};
  /// Called with the bag's time as each pass begins.
  std::function<void(Duration)> on_jump = {};
  bool keeps_bytes = false;
  /// Told, once for each, why a node cannot hear a topic with the recorded QoS.
  std::function<void(const std::string&)> on_qos_mismatch = {};
};

/// Publishes the messages of a bag at their times. In virtual time each waits until all that the
/// one before has caused is over, so no queue can overflow unless its owner takes time.
///
/// Needs the world's lock held. Members throw UsageError and BagError.
class Player : public Resource {
 public:
  Player(Bus& bus, const Owner& owner, Bag bag, ReplayOptions options, PlayerSetup setup);

  /// Runs the world until `needed` subscriptions can hear, and discovery has come to rest.
  Stop await_audience(size_t needed, Duration deadline);

  void start();
  [[nodiscard]] bool is_finished() const { return is_finished_; }
  [[nodiscard]] bool is_endless() const { return options_.loops == ReplayOptions::endless; }

  [[nodiscard]] const Tracks& tracks() const { return tracks_; }
  /// The window, in the bag's time.
  [[nodiscard]] Duration begin() const { return begin_; }
  [[nodiscard]] Duration end() const { return end_; }
  /// How far the present pass has come.
  [[nodiscard]] Duration position() const { return position_; }
  /// How fast the bag's time runs against the scheduler's.
  [[nodiscard]] double rate() const { return scheduler_.is_virtual() ? 1 : options_.rate; }

 private:
  void validate() const;
  void follow_graph();
  void step();
  void continue_soon();
  void begin_pass();
  void end_pass();
  void send(Track& track, const AnyMessage& message) const;
  [[nodiscard]] bool is_clock_followed() const;

  Bus& bus_;
  Scheduler& scheduler_;
  const Owner& owner_;
  Bag bag_;
  ReplayOptions options_;
  PlayerSetup setup_;
  Duration begin_;
  Duration end_;
  Tracks tracks_;
  std::unique_ptr<TopicWriter> clock_writer_;
  bool needs_ticks_ = false;
  std::set<std::string> reported_mismatches_;

  bool is_started_ = false;
  bool is_finished_ = false;
  uint64_t passes_ = 0;
  /// On the scheduler's clock.
  Duration pass_start_{};
  Duration position_{};
  std::optional<Duration> last_tick_;
  std::optional<BagReader> reader_;
  const BagMessage* next_ = nullptr;
  /// What was latched before the window.
  std::deque<std::pair<Track*, AnyMessage>> preamble_;
  Job job_;
  GraphListener listener_;
};

}  // namespace rehearse
