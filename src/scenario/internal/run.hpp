#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bus/action_client.hpp"
#include "rehearse/live/network.hpp"
#include "rehearse/scenario/internal/outlet.hpp"
#include "rehearse/scenario/internal/outputs.hpp"
#include "rehearse/scenario/internal/processes.hpp"
#include "rehearse/scenario/internal/recordings.hpp"
#include "rehearse/scenario/internal/ros_session.hpp"
#include "rehearse/scenario/internal/settings.hpp"
#include "rehearse/scenario/internal/streams.hpp"
#include "rehearse/scenario/internal/timekeeper.hpp"
#include "rehearse/sim/internal/links.hpp"
#include "rehearse/supervisor/supervisor.hpp"
#include "rehearse/unit/holder.hpp"

namespace rehearse {

/// A file and a line to report a failure at.
struct Place {
  Place(const char* in_file, int at_line) : file(in_file), line(at_line) {}
  Place(const Location& where) : Place(where.file_name(), static_cast<int>(where.line())) {}

  const char* file;
  int line;
};

/// One run of one scenario: its world, and all that its verbs have made there. There is at most one
/// in a process. Members need the scheduler's lock held, unless they say otherwise.
class Run {
 public:
  /// Failures that no verb is to blame for are reported at `definition`.
  /// `on_stuck` must end the process.
  Run(Settings settings, Place definition, std::atomic<uint64_t>* pulse,
      std::function<void()> on_stuck);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// A sim run is never destroyed: static destructors may still join its threads, or close its
  /// endpoints. This lets a process that goes on to other tests leave it behind.
  static void abandon();

  /// Null outside a scenario. Needs no lock.
  static Run* current();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool is_sim() const { return settings_.world == World::Sim; }
  Scheduler& scheduler() { return scheduler_; }
  Bus& bus() { return bus_; }
  [[nodiscard]] const Owner& owner() const { return owner_; }
  /// Only sim uses them.
  Links& links() { return links_; }
  Streams& streams() { return streams_; }
  Timekeeper& timekeeper() { return timekeeper_; }
  Recordings& recordings() { return recordings_; }
  Outputs& outputs() { return outputs_; }
  /// Owns the mocks and the launched units.
  Holder& holder() { return holder_; }
  std::vector<std::shared_ptr<detail::LaunchedProcess>>& processes() { return processes_; }

  /// Every launch, since a task may still refer to one whose handle has gone.
  std::vector<std::shared_ptr<detail::Launch>>& launches() { return launches_; }
  std::vector<std::weak_ptr<Supervisor>>& supervisors() { return supervisors_; }

  /// For a unit that starts now.
  UnitSettings unit_settings();

  /// Throws UsageError if Rehearse was built without ROS 2.
  RosSession& ros();
  [[nodiscard]] bool has_ros() const { return ros_ != nullptr; }
  [[nodiscard]] size_t hosted_nodes() const { return ros_ != nullptr ? ros_->running() : 0; }

  // The scenario's own endpoints, made when they are first needed.
  Outlet& outlet(const std::string& topic, const MessageType& type);
  ServiceClient& service_client(const std::string& service, ServiceType type);
  ActionClientCore& action_client(const std::string& action, const ActionType& type);

  /// The mock that serves a service or an action, if one has been made.
  std::optional<Lease<Resource>>& mock_of(EventKind kind, const std::string& name) {
    return mocks_[{kind, name}];
  }

  /// Throws BagError. However long it takes to read, that is not a hang.
  Bag open_bag(const std::string& path, const std::vector<std::string>& types);

  /// In sim, steps the system clock.
  void set_system_time(Duration time);

  /// Whether there may be nodes that have not been discovered yet.
  [[nodiscard]] bool has_outside_peers() const;

  /// "timed out after 5 s (virtual)".
  [[nodiscard]] std::string timed_out(Duration timeout) const;

  /// Records the run's failure, unless it has one already, and halts the world.
  void fail(Place place, const std::string& text);
  [[nodiscard]] bool has_failed() const { return context_.has_value(); }

  /// `check` is called when the body has returned, unless the run has failed by then.
  void check_at_end(std::function<void()> check) { last_checks_.push_back(std::move(check)); }

  /// Something that the scenario asked for has had no chance to fail. Unless that `is_allowed`, it
  /// fails the run that a scenario has by default. Other seeds, which may rightly differ, only
  /// remark on it.
  void doubt(Place place, const std::string& text, bool is_allowed, const std::string& advice);
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }

  /// Where the body is waiting, or else the scenario's definition.
  Place& place() { return place_; }

  /// The body has returned. Makes the last checks, and halts the world.
  void end();
  /// Whether the body had returned by `time`. A live run then listens for a moment longer, while
  /// its mocks and units no longer run.
  [[nodiscard]] bool had_body_ended(Duration time) const { return time > body_ended_at_; }

  /// Destroys the nodes, units and mocks, and stops the processes.
  void dismantle();

  /// What a report says besides the failure itself: broken connections, the last events, processes'
  /// output. After a failure it is as it was then. It takes no lock, since a crash calls it.
  [[nodiscard]] std::string context();

 private:
  std::unique_ptr<Transport> make_transport(Scheduler& scheduler, RosGraph& graph);

  Settings settings_;
  Place place_;
  std::optional<std::string> context_;
  std::unique_ptr<PrivateDomain> domain_;
  /// Confines the programs that code under test starts in sim, as with `system("ros2 ...")`.
  std::unique_ptr<Loopback> sim_loopback_;
  Scheduler scheduler_;
  const Owner& owner_;
  std::vector<std::shared_ptr<detail::LaunchedProcess>> processes_;
  Links links_;
  Bus bus_;
  Recordings recordings_;
  Outputs outputs_;
  Streams streams_;
  Timekeeper timekeeper_;
  std::map<std::string, Outlet> outlets_;
  std::map<std::string, ServiceClient> service_clients_;
  std::map<std::string, ActionClientCore> action_clients_;
  std::map<std::pair<EventKind, std::string>, std::optional<Lease<Resource>>> mocks_;
  Holder holder_;
  std::vector<std::shared_ptr<detail::Launch>> launches_;
  std::vector<std::weak_ptr<Supervisor>> supervisors_;
  std::vector<std::function<void()>> last_checks_;
  std::vector<std::string> remarks_;
  Duration body_ended_at_ = Duration::max();
  RosSession* ros_ = nullptr;
};

}  // namespace rehearse
