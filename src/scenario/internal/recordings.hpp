#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "rehearse/bag/event_writer.hpp"
#include "rehearse/bus/bus.hpp"
#include "rehearse/scenario/internal/settings.hpp"
#include "rehearse/sim/internal/links.hpp"
#include "rehearse/topology/routes.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse {

/// The recordings of a run. One that cannot be written fails the run.
///
/// An event is recorded at its steady time, counted from the system time at which the run began, so
/// a jump of ROS time never changes the order.
class Recordings {
 public:
  /// Starts the one that `settings` ask for. Throws as `add` does.
  Recordings(Bus& bus, const Settings& settings, std::function<void(const std::string&)> fail);

  /// Does nothing in a repeat of the run. Throws BagError and UsageError.
  void add(const std::string& path, const RecorderOptions& options);

  /// The first time, moves every event, those written too, so that now is `time`.
  void align_with(Duration time);

  /// Throws UsageError if `path` is being recorded. Otherwise it is never recorded to from now on.
  void note_input(const std::string& path);

  /// A fact that no endpoint shows.
  void note(const Relation& relation) { relations_.push_back(relation); }

  void note_detour(const Link& link, const Links::Dispatch& sent, bool is_lost);
  void note_failure(const std::string& text);
  void close();

 private:
  struct Recording {
    std::string path;
    RecorderOptions options;
    std::shared_ptr<Recorder> recorder;
    Routes routes;
    /// How many of each it has been told of.
    size_t relations = 0;
    size_t endpoints = 0;
  };

  void open(const std::string& path, RecorderOptions options);
  void write(Recording& recording, const Event& event);
  void write_new_relations(Recording& recording);

  void for_each(const std::function<void(Recording&)>& work);

  Bus& bus_;
  const Settings& settings_;
  std::function<void(const std::string&)> fail_;
  EventWriter writer_;
  Duration origin_;
  /// That of the last event.
  Duration time_{};
  Topology relations_;
  bool is_aligned_ = false;
  size_t evidence_bytes_ = 0;
  std::list<Recording> recordings_;
  std::vector<std::string> inputs_;
};

}  // namespace rehearse
