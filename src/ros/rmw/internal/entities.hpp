#pragma once

// What the handles of rmw_rehearse point to. Threads run one at a time, so nothing here is locked.

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rehearse/bus/bus.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/ros/rmw/internal/entry.hpp"
#include "rehearse/ros/rmw/world.hpp"
#include "rehearse/sim/vendor.hpp"

namespace rehearse::rmw {

/// One thread's `rmw_wait`. It is never freed, so what it has waited for may point to it.
struct Wait {
  /// Null unless it is blocked.
  Strand* strand = nullptr;
  /// Counts the calls, so that a place in an earlier one is known to be stale.
  uint64_t call = 0;
  /// What it waits for, and where the caller's arrays hold each. One that was destroyed is null.
  std::vector<std::pair<class Waitable*, void**>> entries;
};

/// Something that `rmw_wait` can wait for.
class Waitable {
 public:
  Waitable() = default;
  Waitable(const Waitable&) = delete;
  Waitable& operator=(const Waitable&) = delete;
  /// Takes itself out of the waits that hold it.
  virtual ~Waitable();

  /// An executor asks this of everything that it has, twice for each callback.
  [[nodiscard]] bool is_ready() { return may_be_ready_ && (may_be_ready_ = check_ready()); }
  /// Whether it must not be reported yet, though it is ready, since another of `wait` goes first.
  [[nodiscard]] virtual bool is_behind_another(const Wait& /*wait*/) const { return false; }
  /// A wait is about to report it as ready.
  virtual void note_reported() { ++reports_since_take_; }
  void note_taken() { reports_since_take_ = 0; }
  /// Whether it has been reported so often, and not taken from, that its executor cannot take it
  /// now.
  [[nodiscard]] bool is_passed_over() const { return reports_since_take_ >= 100; }

  /// There is one more item to take. `cause` names its stream.
  void notify(const std::string* cause = nullptr);

  /// `callback` is told of each item, and at once of those of `waiting` items that none was told
  /// of.
  void set_callback(rmw_event_callback_t callback, const void* data, size_t waiting);

  /// Notes that it is entry `index` of the current call of `wait`.
  void join(Wait& wait, size_t index) {
    if (place_.is_blocked()) keep_place();
    place_ = {&wait, wait.call, index};
  }
  [[nodiscard]] bool was_ever_waited_for() const { return place_.wait != nullptr; }

 private:
  struct Place {
    Wait* wait = nullptr;
    uint64_t call = 0;
    size_t index = 0;

    [[nodiscard]] bool is_blocked() const {
      return wait != nullptr && wait->strand != nullptr && wait->call == call;
    }
  };

  /// Whether there is something to take. Once false, it stays so until `notify`.
  virtual bool check_ready() = 0;
  void keep_place();
  template <class Visit>
  void for_each_blocked(const Visit& visit);

  bool may_be_ready_ = false;
  uint64_t reports_since_take_ = 0;
  Place place_;
  /// It is rare for several threads to wait for one thing.
  std::vector<Place> other_places_;
  /// Calls the callback in a task, since it is a user's code and `notify` comes from a transport.
  std::unique_ptr<Job> herald_;
  size_t untold_ = 0;
};

class Guard : public Waitable {
 public:
  explicit Guard(rmw_context_t* context)
      : handle{identifier, static_cast<Waitable*>(this), context} {}

  void trigger() {
    is_triggered_ = true;
    notify();
  }
  void note_reported() override { is_triggered_ = false; }

  rmw_guard_condition_t handle;

 private:
  bool check_ready() override { return is_triggered_; }

  bool is_triggered_ = false;
};

/// What has arrived for a subscription, a service or a client, as many as its depth.
class Inbox : public Waitable {
 public:
  /// `noun` is "message", "request" or "response".
  Inbox(const char* noun, const Owner& owner, std::string name, const Qos& qos);
  ~Inbox() override;

  void put(const Arrival& arrival);
  std::optional<Arrival> take();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Owner& owner() const { return owner_; }
  [[nodiscard]] size_t size() const { return arrivals_.size(); }
  /// Says so if the oldest item has been waiting while time passed.
  [[nodiscard]] std::optional<std::string> describe_backlog() const;
  /// Set if a message or a request has arrived that its node has not tried to take.
  [[nodiscard]] std::optional<UntakenInput> find_untaken() const;

  /// rclcpp takes an action's feedback before a goal's response, and drops it. So feedback that has
  /// only just arrived stays behind a response that arrived first, as if it had come a moment
  /// later.
  [[nodiscard]] bool is_behind_another(const Wait& wait) const override;

 private:
  bool check_ready() override;

  const char* noun_;
  const Owner& owner_;
  std::string name_;
  Qos qos_;
  bool is_feedback_;

  struct Item : Arrival {
    /// Counts the arrivals of the whole world.
    uint64_t order;
  };
  std::deque<Item> arrivals_;
  /// The first arrival since the node last tried to take, though it may have left the queue since.
  std::optional<Duration> ignored_since_;
  const Endpoint* last_sender_ = nullptr;
  bool was_ever_taken_from_ = false;
};

/// How the names of other domains than the scenario's begin, in the graph.
inline constexpr std::string_view other_domains = "/_domain_";

struct Node {
  std::string name;
  std::string ns;
  Owner& owner;
  Guard graph_guard;
  /// Stands for the node where the transport is asked what it has discovered. It is in no graph.
  Endpoint viewpoint;
  /// Goes before the names of its topics and services in the graph, which keeps DDS domains apart:
  /// "/_domain_7". It is empty in the scenario's domain.
  std::string domain_prefix;
  rmw_node_t handle = {};
};

class Statuses;

struct World {
  explicit World(Bus& world_bus);

  Bus& bus;
  const VendorModel& vendor = vendor_from_environment();
  /// That of the first context, which is the scenario's.
  std::optional<size_t> domain;
  std::vector<Node*> nodes;
  std::vector<const Inbox*> inboxes;
  std::vector<Statuses*> statuses;
  uint64_t arrivals = 0;
  /// The context of each node that there has been.
  std::map<const Owner*, const rmw_context_t*> contexts;
  /// The ids of the subscriptions that ignore local publications.
  std::set<uint32_t> ignore_local;
  GraphListener listener;
};

World& world();

inline Scheduler& scheduler() { return world().bus.scheduler(); }

/// Calls `visit` with each endpoint of that role and name that `viewer` believes to exist.
template <class Visit>
void for_each_known(const Endpoint& viewer, Role role, const std::string& name,
                    const Visit& visit) {
  Bus& bus = world().bus;
  for (const auto* endpoints :
       {&bus.graph().find(role, name), &bus.graph().find_crashed(role, name)}) {
    for (const Endpoint* endpoint : *endpoints) {
      if (bus.transport().has_discovered(viewer, *endpoint)) visit(*endpoint);
    }
  }
}

/// Whether the subscription ignores local publications, and the two are of one context in one
/// process.
bool is_ignored_as_local(const Endpoint& publisher, const Endpoint& subscription);

/// Call it first in a function that a node may call in a loop until the answer changes, so that
/// virtual time passes meanwhile.
inline void note_poll() {
  if (Strand* self = Strand::current()) self->note_poll();
}

/// The `T` behind one of our handles.
template <class T, class Handle>
T& behind(Handle* handle, const char* what) {
  void* data = ours(handle, what).data;
  if constexpr (std::derived_from<T, Waitable>) {
    return static_cast<T&>(*static_cast<Waitable*>(data));
  } else {
    return *static_cast<T*>(data);
  }
}

template <class Handle>
void set_inbox_callback(Handle* handle, rmw_event_callback_t callback, const void* data) {
  auto& inbox = behind<Inbox>(handle, "the endpoint");
  inbox.set_callback(callback, data, inbox.size());
}

/// Checks what every function that makes an endpoint is given, and returns the node.
Node& check_endpoint(const rmw_node_t* node, const void* type, const char* name,
                     const rmw_qos_profile_t* qos);

template <class Options>
void check_topic_options(const Options* options) {
  require(given(options, "the options").require_unique_network_flow_endpoints !=
              RMW_UNIQUE_NETWORK_FLOW_ENDPOINTS_STRICTLY_REQUIRED,
          "the sim world has no network flows");
}

/// `requested`, with what it leaves to the system filled in as the user's vendor would.
rmw_qos_profile_t actual_qos(const rmw_qos_profile_t& requested, Role role);

rmw_gid_t gid_of(const Endpoint& endpoint);

/// A time on the scheduler's clock, as rmw stamps it.
inline rmw_time_point_value_t timestamp_of(Duration time) {
  return (scheduler().system_now() - scheduler().now() + time).count();
}

}  // namespace rehearse::rmw
