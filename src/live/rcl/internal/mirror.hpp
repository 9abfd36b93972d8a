#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rehearse/live/rcl/internal/link.hpp"

namespace rehearse::rcl {

/// Keeps the endpoints of other participants in the graph, as rcl reports them.
class Mirror {
 public:
  Mirror(Link& link, RosGraph& graph) : link_(link), graph_(graph) {}

  /// On the link's thread: reads rcl's graph if it has changed, and posts the result.
  void survey(bool has_changed);

  /// On the link's thread: the DDS endpoints whose nodes are known, those of services included.
  [[nodiscard]] std::set<Gid> named_endpoints() const;

  /// Call it before an endpoint is made on the node. Safe from any thread.
  void note_own_node(const std::string& name);

  /// Reports a peer of `service` with which ours cannot work.
  void check_vendors(const std::string& service) const;

  [[nodiscard]] const Endpoint* find_publisher(const Gid& gid) const;

  /// When an endpoint last left the graph.
  [[nodiscard]] std::optional<Duration> last_loss() const { return last_loss_; }

  /// Each is called with every endpoint that is added.
  std::set<const std::function<void(const Endpoint&)>*>& hooks() { return hooks_; }

 private:
  /// An endpoint of a service has no GID that rcl tells, so it goes by its node.
  using Key = std::tuple<Role, std::string, std::string, Gid>;
  using Sighting = std::map<Key, Endpoint>;

  void survey_topics(Sighting& sighting);
  void survey_services(Sighting& sighting);
  bool is_own(const std::string& node);
  void apply(const Sighting& sighting);

  Link& link_;
  RosGraph& graph_;
  std::map<Key, Endpoint*> known_;
  std::map<Gid, const Endpoint*> publishers_;
  std::set<const std::function<void(const Endpoint&)>*> hooks_;
  std::optional<Duration> last_loss_;

  std::mutex mutex_;
  std::set<std::string> own_nodes_;

  // Those of the link's thread.
  /// When each endpoint whose node is not known yet was first seen.
  std::map<Gid, Duration> nameless_;
  bool is_withholding_ = false;
  std::map<std::string, std::string> vendors_;
};

}  // namespace rehearse::rcl
