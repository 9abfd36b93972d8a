#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <geometry_msgs/msg/transform_stamped.hpp>

#include "rehearse/scenario/hosted.hpp"
#include "rehearse/scenario/internal/untaken_input.hpp"
#include "rehearse/supervisor/internal/surroundings.hpp"

namespace rehearse {

class Run;
class Verb;

/// What is to be hosted. Exactly one member is set.
struct Guest {
  detail::NodeFactory make = {};
  /// A package, and the class of a component in it.
  std::optional<std::pair<std::string, std::string>> component = {};
  /// A package and a program of it, or no package and a path.
  std::optional<std::pair<std::string, std::string>> executable = {};
};

/// One life of a hosted node, with the thread that spins it. It is never destroyed. Members need
/// the world's lock held, but for the first two.
class Hosting : public Resource {
 public:
  [[nodiscard]] virtual std::string name() const = 0;
  /// Throws UsageError once it is stopped.
  [[nodiscard]] virtual std::shared_ptr<void> object() const = 0;

  /// Unloads a node, as a component container does. A program is interrupted.
  virtual void stop(Verb& verb) = 0;
  /// Shuts its context down, as Ctrl-C does, and waits until it has ended.
  virtual void interrupt(Verb& verb) = 0;
  /// Stops a node that has refused to start, and so owes no declarations.
  virtual void discard(Verb& verb) = 0;

  virtual void stall(bool is_stalled) = 0;
  virtual void hog(Duration span) = 0;
  virtual void crash(Verb& verb) = 0;

  /// Calls `callback` once a program's `main` has returned or a node has shut itself down, which
  /// may be at once.
  virtual void on_return(std::function<void()> callback) = 0;
};

/// A run's use of ROS 2. The `ros` layer implements it. Members need the world's lock held.
class RosSession : public Resource {
 public:
  struct Started {
    Hosting* hosting;
    /// What the node's constructor threw.
    std::optional<std::string> refusal;
    bool has_lifecycle;
  };

  /// Returns once the node has been made.
  virtual Started start(Verb& verb, const Guest& guest, const LaunchOptions& options) = 0;

  /// For a node of a supervised graph. It counts as a launch while it exists.
  virtual std::unique_ptr<detail::Enclosure> enclose() = 0;

  /// How many launches have not been stopped.
  [[nodiscard]] virtual size_t running() const = 0;

  /// Fails the run if a node has left a parameter undeclared.
  virtual void check() = 0;

  /// Says so if the scenario has sent something to a node that has never been spun.
  [[nodiscard]] virtual std::optional<std::string> find_unspun_node() const = 0;
  [[nodiscard]] virtual std::vector<UntakenInput> find_untaken_inputs() const = 0;

  /// The system clock has been stepped. Timers that count on it start their periods again.
  virtual void follow_system_time() = 0;

  /// Stops every node, as an interrupt would.
  virtual void shut_down() = 0;

  /// Sections for a failure report. It takes no lock.
  [[nodiscard]] virtual std::vector<std::string> report() const = 0;

  // These need tf2.

  virtual void publish_transform(const geometry_msgs::msg::TransformStamped& transform,
                                 bool is_static, const PublishOptions& options,
                                 const Location& where) = 0;
  virtual geometry_msgs::msg::TransformStamped expect_transform(Verb& verb,
                                                                const std::string& parent,
                                                                const std::string& child,
                                                                const Condition& condition,
                                                                const WaitOptions& options) = 0;
};

/// The `ros` layer's way in.
struct RosPlugin {
  /// Does, once for the process, the work that every run would otherwise repeat after its fork.
  /// That changes what a run allocates, and so its schedule, so every way of running calls it.
  void (*warm_up)();
  /// The session is never destroyed, since threads and static objects may use it to the end.
  RosSession& (*open)(Run& run);
  /// Ends a session's hold on the process, for the sake of the tests that follow.
  void (*abandon)();
};

/// Set before `main` if the program has that layer.
inline constinit const RosPlugin* ros_plugin = nullptr;

}  // namespace rehearse
