#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bus/qos.hpp"
#include "rehearse/kernel/scheduler.hpp"
#include "rehearse/message/type.hpp"

namespace rehearse {

enum class Role : uint8_t { Publisher, Subscription, Server, Client };

/// One end of a topic or a service, in this process or another.
struct Endpoint {
  Role role;
  /// The full name of the topic or service.
  std::string name;
  /// "std_msgs/msg/String", "std_srvs/srv/SetBool".
  std::string type;
  Qos qos = {};
  /// Whom it belongs to, as a report should say it: "node /cleaner", "the scenario".
  std::string owner = {};
  /// The same, if it is in this process.
  const Owner* maker = nullptr;
  /// Whether it is in this process.
  bool is_local = true;
  /// A subscription of the scenario's own, which only looks on.
  bool is_observer = false;
  /// An observer that hears every publisher and its history, whatever `qos` says.
  bool hears_all = false;
  /// For a server or client whose way of pairing requests with responses is not ours, its vendor.
  std::string foreign_vendor = {};

  /// Where this process has them: the type of its messages, or of its requests and its responses.
  const MessageType* message = nullptr;
  const MessageType* response = nullptr;

  /// What a server or a client asks of what it receives, where that is not `qos`.
  std::optional<Qos> receiving_qos = {};

  /// Its index in the graph.
  uint32_t id = 0;
  bool is_alive = true;
  /// In sim, when its process crashed. Other nodes list it from then until that process's lease
  /// ends, which clears this.
  std::optional<Duration> crashed_at = {};
  /// False while a fault keeps the others from finding it.
  bool is_discovered = true;
  /// A process has been killed, and this one's has not answered since. DDS goes on listing the dead
  /// for up to 20 s, so nothing waits for it.
  bool may_be_dead = false;
  /// How many messages a local publisher has sent.
  uint64_t sent = 0;
  /// When it sent the last of them.
  Duration last_sent_at = {};
  /// How many messages wait in a local subscription's queue.
  size_t queued = 0;
  /// The client whose request a local server has got last, or is handling, if that is known.
  const Endpoint* caller = nullptr;
  /// A volatile subscription that came after a local publisher had latched a message.
  bool missed_latched = false;
  /// The profiles that Rehearse has tried for this endpoint without knowing its peers. See
  /// trial_qos.hpp.
  std::vector<Qos> trial_qos = {};
  /// If rclcpp's intra-process communication is on for it, the manager that it shares with its
  /// peers.
  const void* intra_process = nullptr;

  // Traffic that the event log has not seen. Each is the log's seq at the latest such moment, or 0.

  /// Its node asked for subscribers, or for a server, and there were none. It may then have held a
  /// message or a request back.
  uint64_t found_no_peer = 0;
  /// A client sent a request while there was no server.
  uint64_t lost_request = 0;
};

/// A publisher or a subscription of this process.
inline Endpoint topic_end(Role role, std::string topic, const MessageType& type, const Qos& qos) {
  return {
      .role = role, .name = std::move(topic), .type = type.name(), .qos = qos, .message = &type};
}

/// A server or a client of this process.
inline Endpoint service_end(Role role, std::string service, ServiceType type, const Qos& qos = {}) {
  return {.role = role,
          .name = std::move(service),
          .type = type.name(),
          .qos = qos,
          .message = type.request,
          .response = type.response};
}

/// The full name of the node that an endpoint's owner is. Empty if it is not a node.
inline std::string node_of(const std::string& owner) {
  return owner.starts_with("node /") ? owner.substr(owner.find('/')) : "";
}

/// The process that it belongs to, named as an owner is. A launch is a process, whatever nodes it
/// has.
inline const std::string& process_of(const Endpoint& endpoint) {
  const Owner* process = endpoint.maker != nullptr ? endpoint.maker->process : nullptr;
  return process != nullptr ? process->name : endpoint.owner;
}

/// Whether rclcpp hands messages from one to the other itself, with no middleware between them.
inline bool is_intra_process(const Endpoint& publisher, const Endpoint& subscription) {
  return publisher.intra_process != nullptr &&
         publisher.intra_process == subscription.intra_process;
}

/// Whether it belongs to something under test, and not to the scenario.
inline bool is_of_a_node(const Endpoint& endpoint) {
  return !endpoint.is_local || endpoint.owner.starts_with("node /");
}

/// Whether messages flow from `publisher` to `subscription`, or one way between the ends of a
/// service.
bool connects(const Endpoint& publisher, const Endpoint& subscription);

/// Whether `subscription` is given the latched messages from before it came. DDS sends them as it
/// repairs a loss, so only to a reliable one.
inline bool gets_history(const Qos& subscription) {
  return subscription.is_latched() && subscription.reliability == Reliability::Reliable;
}

/// Whether requests flow from `client` to `server`, and responses back.
inline bool serves(const Endpoint& server, const Endpoint& client) {
  return connects(client, server) && connects(server, client);
}

inline bool have_met(const Endpoint& first, const Endpoint& second) {
  return first.is_discovered && second.is_discovered;
}

/// Every endpoint that exists or has existed. Needs the world's lock held.
class RosGraph {
 public:
  /// The reference lives as long as the graph.
  Endpoint& add(Endpoint endpoint);
  void remove(Endpoint& endpoint);
  /// The same, but `find_crashed` has it until `forget`. It stays open, and in sim sends and gets
  /// nothing.
  void remove_crashed(Endpoint& endpoint, Duration now);
  void forget(Endpoint& crashed);

  [[nodiscard]] const std::deque<Endpoint>& endpoints() const { return endpoints_; }
  std::deque<Endpoint>& endpoints() { return endpoints_; }

  /// The living endpoints of a name in one role, oldest first.
  [[nodiscard]] const std::vector<Endpoint*>& find(Role role, const std::string& name) const;

  /// Those that have crashed, and that other nodes still list.
  [[nodiscard]] const std::vector<Endpoint*>& find_crashed(Role role,
                                                           const std::string& name) const;

  /// Posts every GraphListener. Adding and removing do so by themselves.
  void announce_change();

 private:
  friend class GraphListener;
  using Index = std::map<std::pair<Role, std::string>, std::vector<Endpoint*>>;

  static const std::vector<Endpoint*>& look_up(const Index& index, Role role,
                                               const std::string& name);

  std::deque<Endpoint> endpoints_;
  Index living_;
  Index crashed_;
  std::vector<class GraphListener*> listeners_;
};

/// Runs `work` as a task after the graph changes, for as long as it exists.
class GraphListener {
 public:
  GraphListener(RosGraph& graph, Scheduler& scheduler, const Owner& owner, std::string label,
                std::function<void()> work);
  GraphListener(const GraphListener&) = delete;
  GraphListener& operator=(const GraphListener&) = delete;
  ~GraphListener();

 private:
  friend class RosGraph;

  RosGraph& graph_;
  Job job_;
  bool is_posted_ = false;
};

}  // namespace rehearse
