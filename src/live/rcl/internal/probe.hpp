#pragma once

#include <map>
#include <mutex>
#include <string>

#include <rmw_dds_common/msg/participant_entities_info.hpp>

#include "rehearse/live/rcl/internal/mirror.hpp"

namespace rehearse::rcl {

/// Learns when another node has matched our endpoints, which rcl does not say.
///
/// Every ROS 2 participant on DDS latches its list of nodes on `ros_discovery_info`. If a new
/// reader of that topic hears from one, it has matched the reader, and so every reader that was
/// announced before it. Writers are announced apart from readers, so a node must answer two probes
/// in a row, which gives their announcements a whole round trip more. An answer also lists the
/// node's endpoints, and counts only once the graph has them all.
///
/// Zenoh has no such topic, and needs none: it sends declarations and messages in one order.
class Probe {
 public:
  Probe(Link& link, Mirror& mirror, RosGraph& graph);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  /// We have a new endpoint, so earlier answers prove nothing.
  void invalidate();

  /// A process has died, and its nodes may still be in the graph.
  void note_death();

  /// If not, it starts to find out, and the graph announces a change when there is news.
  bool is_confirmed(const std::string& node);

  /// On the link's thread: takes the answers.
  void collect();

 private:
  struct Answers {
    int count = 0;
    uint64_t last_round = 0;
  };

  bool has_dropped_the_dead();
  void note_answers(uint64_t round, const std::vector<std::string>& nodes);
  void begin_round();
  void end_round();

  Link& link_;
  Mirror& mirror_;
  RosGraph& graph_;
  bool is_on_dds_;
  std::optional<Duration> last_death_;
  bool will_announce_ = false;
  std::map<std::string, Answers> answers_;
  /// Answers to rounds before this one are stale.
  uint64_t first_valid_round_ = 1;

  std::mutex mutex_;
  uint64_t round_ = 0;
  Duration round_start_{};
  rmw_node_t* node_ = nullptr;
  rmw_subscription_t* reader_ = nullptr;
  /// The last answer of each participant in this round, until it has counted.
  std::map<Gid, rmw_dds_common::msg::ParticipantEntitiesInfo> pending_;
};

}  // namespace rehearse::rcl
