#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rehearse/bag/recorder.hpp"
#include "rehearse/bus/bus.hpp"
#include "rehearse/scenario/verbs/bags.hpp"

namespace rehearse {

/// What the nodes have published, kept in a temporary file to be compared with a reference.
class Outputs {
 public:
  /// A replay that they answer.
  struct Source {
    Replay replay;
    std::string path;
    ReplayOptions options;
    /// The time of the bag's first message, and the window.
    Duration start;
    Duration begin;
    Duration end;
    /// Names in the world, by names in the bag.
    std::map<std::string, std::string> names;
    /// How far the outputs' clock is ahead of the bag's.
    Duration shift = {};
    /// The last event before it, unless it is the first replay.
    uint64_t since = 0;
  };

  explicit Outputs(Bus& bus);

  /// Keeps messages from now on, and those that the log still has, unless it does so already. They
  /// get the times of a clock that shows `time` now, and runs at `rate`.
  void begin(Duration time, double rate);

  /// After a comparison, the next replay's outputs are kept apart from these.
  void add_source(Source source, double rate);
  void note_compared() { is_compared_ = true; }

  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  [[nodiscard]] uint64_t count(const std::string& topic) const;
  /// The seq of the last message that had left the backlog before `begin`, or 0.
  [[nodiscard]] uint64_t lost_through(const std::string& topic) const;
  /// What that clock shows at a steady time.
  [[nodiscard]] Duration time_at(Duration steady) const;

  /// A message's sequence is its event's seq.
  Bag read();

 private:
  void keep(const Event& event);

  Bus& bus_;
  std::shared_ptr<Recorder> spool_;
  std::vector<Source> sources_;
  std::map<std::string, uint64_t> counts_;
  std::map<std::string, uint64_t> lost_;
  Duration began_at_{};
  Duration began_as_{};
  double rate_ = 1;
  bool is_compared_ = false;
};

}  // namespace rehearse
