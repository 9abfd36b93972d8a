#pragma once

// Options are written as designated initializers, which must come in the order of the members. That
// order is always .timeout, .qos, .ns, .since, then the verb's own.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "rehearse/bus/qos.hpp"
#include "rehearse/events/condition.hpp"
#include "rehearse/events/event.hpp"
#include "rehearse/kernel/string_options.hpp"
#include "rehearse/scenario/parameter.hpp"
#include "rehearse/supervisor/fault.hpp"
#include "rehearse/unit/host.hpp"

namespace rehearse {

enum class World : uint8_t {
  Sim,   ///< One process, no network, virtual time.
  Live,  ///< A real DDS graph, in real time.
};

enum class SimTime : uint8_t {
  Off,       ///< ROS time is system time.
  Manual,    ///< ROS time moves only by `advance_time` and `set_time`, which publish `/clock`.
  External,  ///< Something else publishes `/clock`.
};

struct ScenarioOptions {
  /// By default, `REHEARSE_WORLD`, or else the sim world.
  std::optional<World> world = {};
  SimTime use_sim_time = SimTime::Off;
  /// Where manual sim time starts. Without sim time, where the sim world's system clock does.
  Span start_time = Duration{};
  /// For verbs that wait for something to happen. Refutations have a window of their own.
  Span timeout = std::chrono::seconds(5);
  /// For topic verbs that name none.
  std::optional<Qos> qos = {};
  /// For relative names, and for launched units.
  SingleString ns = "/";
  /// In the live world, joins the graph that `ROS_DOMAIN_ID` names, on the real network, in place
  /// of a private one. What the scenario publishes can then move a robot.
  bool join_graph = false;
  /// Bytes of events that may be kept. Past it the scenario fails.
  size_t log_budget = size_t{1} << 30;
  /// How many callbacks may cause one another at one virtual instant before that counts as a loop.
  uint64_t zero_time_limit = 100'000;
  /// Virtual time for which the body may wait outside a verb with no deadline, as in a join.
  Span wait_budget = std::chrono::hours(1);
  /// Real time for which a callback may run, or the body go without waiting, before it has hung.
  Span hang_limit = std::chrono::seconds(30);
  /// Real time that the whole scenario may take.
  Span time_limit = std::chrono::minutes(15);

  // The rest is for sim.

  /// Runs this schedule, and not the orderly one. Alone, it also ignores `REHEARSE_SEEDS`.
  std::optional<uint64_t> seed = {};
  /// Explores this many schedules, from `seed` or 0 up. `REHEARSE_SEEDS` overrides it.
  std::optional<uint64_t> seeds = {};
  /// A seed makes a message late by less than this. By default, `REHEARSE_LATENCY`, or else 1 ms.
  std::optional<Span> latency = {};
  /// The same for a timer, a callback, and a thread each time that it is woken. By default,
  /// `REHEARSE_JITTER`, or else 0.5 ms.
  std::optional<Span> jitter = {};
  /// Whether exploring fails a scenario that does not do the same each time under one seed.
  bool check_determinism = true;
};

struct WatchOptions {
  /// By default every publisher is heard. It applies only when the watch starts.
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
};

struct MockPublisherOptions {
  /// By default, whatever satisfies the subscribers present.
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  /// By default the scenario fails at its end if it has nodes, and nobody has heard the mock.
  bool allow_unused = false;
};

/// For `messages`.
struct ReadOptions {
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  Mark since = {};
  /// Finding none is no failure, even if the topic never has a publisher.
  bool allow_absent = false;
  /// Nor is it if a node has left an input in its queue.
  bool allow_untaken = false;
};

struct ExpectOptions {
  std::optional<Span> timeout = {};
  /// For the watch, if this verb starts one.
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  Mark since = {};
};

struct SequenceOptions {
  /// For each step.
  std::optional<Span> timeout = {};
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  Mark since = {};
  /// After the first step, each must be the very next message.
  bool strict = false;
};

inline constexpr Duration default_refute_window = std::chrono::milliseconds(200);

struct CountOptions {
  /// For all of the messages together.
  std::optional<Span> timeout = {};
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  Mark since = {};
  /// Also fail if one more arrives within `window`.
  bool exactly = false;
  Span window = default_refute_window;
  /// With `exactly`, as for a refutation.
  bool allow_untaken = false;
};

struct RefuteOptions {
  /// How long nothing must happen.
  Span timeout = default_refute_window;
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  Mark since = {};
  /// Pass even if nothing that could have sent the event has ever existed.
  bool allow_absent = false;
  /// Pass even if a node has left an input in its queue for the whole window.
  bool allow_untaken = false;
};

struct PublishOptions {
  /// How long to wait for subscribers.
  std::optional<Span> timeout = {};
  /// By default, whatever satisfies the subscribers present.
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  /// How many must be able to hear it. By default one, or none for a latched message.
  std::optional<size_t> subscribers = {};
  /// In sim, return only once all that the message causes at this instant has happened.
  bool settle = true;
};

/// For `call_service`, `send_goal` and `cancel_goal`.
struct CallOptions {
  std::optional<Span> timeout = {};
  std::optional<std::string> ns = {};
  /// As for `publish`.
  bool settle = true;
};

struct ResultOptions {
  std::optional<Span> timeout = {};
  std::optional<std::string> ns = {};
  Mark since = {};
  /// How the goal must have ended.
  GoalStatus status = GoalStatus::Succeeded;
};

/// For the verbs on services and actions, and those across streams.
struct WaitOptions {
  std::optional<Span> timeout = {};
  std::optional<std::string> ns = {};
  Mark since = {};
};

struct LogOptions {
  /// By default, the scenario's for `expect_log`, and 200 ms for `refute_log`.
  std::optional<Span> timeout = {};
  Mark since = {};
  /// Lines below this level are ignored.
  LogLevel level = LogLevel::Debug;
  /// Only this logger and its children: "cleaner", "robot1.cleaner".
  std::optional<std::string> logger = {};
  /// For `refute_log`, as for any refutation.
  bool allow_untaken = false;
};

struct EventuallyOptions {
  std::optional<Span> timeout = {};
  /// The predicate is asked after each thing that happens, and at least this often.
  Span interval = std::chrono::milliseconds(50);
};

struct SettleOptions {
  std::optional<Span> timeout = {};
  /// In the live world, how long no event may come.
  Span quiet = std::chrono::milliseconds(100);
};

/// For manual sim time.
struct ClockOptions {
  /// How long to wait for `subscribers`.
  std::optional<Span> timeout = {};
  /// How many other processes must follow `/clock` first. By default one, if any was launched.
  std::optional<size_t> subscribers = {};
  /// The most that ROS time moves at once, and so the shortest period for which a timer misses no
  /// tick. By default 1 ms in sim, and 10 ms in the live world.
  std::optional<Span> step = {};
  /// In the live world, the real time that nodes get for each step.
  Span pause = std::chrono::milliseconds(5);
};

struct MockServiceOptions {
  std::optional<std::string> ns = {};
  /// Steady time from a request to its response. `forever` never answers.
  Span delay = Duration{};
};

struct MockActionOptions {
  std::optional<std::string> ns = {};
  /// Steady time from a goal to its acceptance or rejection. `forever` never answers.
  Span delay = Duration{};
  /// Goals that meet this are rejected. `any()` rejects them all.
  std::optional<Condition> reject_if = {};
  /// Whether requests to cancel are accepted.
  bool cancelable = true;
};

enum class ExecutorKind : uint8_t {
  SingleThreaded,
  MultiThreaded,  ///< With a thread for each core, of which sim has four.
  Events,         ///< `rclcpp::experimental::executors::EventsExecutor`, from Jazzy on.
  EventsCbg,      ///< `rclcpp::executors::EventsCBGExecutor`, with a thread for each core.
};

struct LaunchOptions {
  std::optional<std::string> ns = {};
  /// Replaces the node's name, so that it can be launched twice.
  std::optional<std::string> name = {};
  /// From the names that the node uses to those that it gets.
  std::map<std::string, std::string> remap = {};

  // The rest is for rclcpp nodes.

  /// They override `parameter_file`.
  std::map<std::string, ParameterValue> parameters = {};
  /// A YAML file or a list of them, as for `--params-file`. A later file overrides an earlier one.
  StringList parameter_file = {};
  ExecutorKind executor = ExecutorKind::SingleThreaded;
  /// Whether a lifecycle node is configured and activated.
  bool activate = true;
  /// Whether the node may leave some of its parameters undeclared.
  bool allow_undeclared = false;
  /// Whether it may call `rclcpp::shutdown`, which ends its launch.
  bool may_shut_down = false;
  /// Whether a program may return an error code, or throw from `main`, once it has been
  /// interrupted.
  bool allow_unclean_exit = false;
  /// For the constructor, for each lifecycle transition, and for `stop` and `interrupt`.
  Span startup_timeout = std::chrono::seconds(30);

  /// Where the options were written, since no default argument can follow a constructor's.
  Location where = Location::current();
};

struct ProcessOptions {
  /// Added to the test's environment.
  std::map<std::string, std::string> env = {};
  SingleString directory = {};
  /// The program is meant to end by itself, with this code. By default any exit is a failure.
  std::optional<int> exit_code = {};
  /// Once it is interrupted, it may crash, exit with an error, or have to be killed.
  bool allow_unclean_exit = false;
  /// How long it has to end after SIGINT, before it is killed. ROS 2's `launch` waits as long.
  Span shutdown_timeout = std::chrono::seconds(5);
};

}  // namespace rehearse
