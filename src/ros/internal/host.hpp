#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include <rclcpp/executor.hpp>

#include "rehearse/ros/internal/arguments.hpp"
#include "rehearse/ros/internal/faults.hpp"
#include "rehearse/ros/internal/launch_context.hpp"
#include "rehearse/ros/internal/loading.hpp"
#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse::ros {

/// One launch. Its thread, and every thread that descends from that, is as a process of its own to
/// ROS 2: they have their own default context, with the launch's arguments as its global ones.
class Host : public Hosting {
 public:
  Host(Run& run, const LaunchOptions& options);

  /// The launch that the calling thread belongs to, if any.
  static Host* current();

  // These need the world's lock held.

  RosSession::Started start(Verb& verb, const Guest& guest);
  [[nodiscard]] bool is_running() const { return !is_stopped_; }
  /// Whether the scenario itself keeps it from running, with a fault or a pause.
  [[nodiscard]] bool is_held_up() const { return is_paused_ || faults_.is_in_effect(); }
  /// Fails the run if the node has ignored a parameter.
  void check();
  /// Says so if it has, so far.
  [[nodiscard]] std::optional<std::string> find_ignored_parameters() const;
  /// Gives a program that is still in its constructors up to 5 s from its launch to get past them,
  /// since they would throw if the context were shut down.
  void await_main_loop();
  /// Tells its executor to stop after the callbacks that are running. Returns whether it has.
  bool stop_spinning();
  /// Shuts its context down, on the calling thread.
  void shut_down();
  /// Needs the context to be shut down, or the thread to have finished.
  void join();
  void destroy_node();
  /// Silences it. In sim it also leaves the graph, and is frozen for good.
  void cut_off();
  [[nodiscard]] bool is_frozen_for_good() const { return owner_.is_frozen && is_stopped_; }

  /// For a report: the stacks of its threads that wait with a timeout, as a retry loop does. Empty
  /// in the live world.
  [[nodiscard]] std::string describe_sleeping_threads() const;

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::shared_ptr<void> object() const override;
  void stop(Verb& verb) override;
  void interrupt(Verb& verb) override;
  void discard(Verb& verb) override;
  void stall(bool is_stalled) override { faults_.stall(is_stalled); }
  void hog(Duration span) override { faults_.hog(span); }
  void crash(Verb& verb) override;
  void on_return(std::function<void()> callback) override;

  // For a launch that is never started, and lends its name to a thread of the supervisor's.

  [[nodiscard]] const Owner& owner() const { return owner_; }
  /// Makes `rclcpp::ok()` false on its threads, so that their loops end, and leaves its context
  /// valid.
  void abandon() { is_abandoned_ = true; }
  void note_paused(bool is_paused) { is_paused_ = is_paused; }
  void note_stopped() { is_stopped_ = true; }

  // For the launch's own threads.

  Faults& faults() { return faults_; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }
  [[nodiscard]] bool is_program() const { return is_executable_; }
  LaunchContext& context() { return context_; }
  /// The name for a node that asks for `wanted`.
  const char* name_for(const char* wanted) const;
  void note_node(const std::string& name);
  /// The calling thread has waited for work, or has asked whether ROS 2 is still running.
  void note_loop() {
    if (std::this_thread::get_id() == main_thread_) is_in_main_loop_ = true;
  }
  void note_service(const std::string& name);
  void note_parameter(const std::string& node, const std::string& name);
  /// It has called `rclcpp::shutdown()`, which fails the scenario unless that is allowed.
  void note_own_shutdown();

 private:
  void run_node(const detail::NodeFactory& make);
  void run_executable(const std::string& path);
  int call_main(Main main, const std::string& path);
  void finish_by_itself();
  void check_or_end_run(Verb& verb);
  /// Waits for its thread to finish, and destroys the node.
  void unload(Verb& verb);
  /// Sets a flag that a verb may be waiting for.
  void announce(bool& flag);
  /// Ends the process unless `flag` is set within the verb's timeout.
  void await(Verb& verb, const bool& flag, const std::string& complaint) const;
  void fail(const std::string& text);

  Run& run_;
  LaunchOptions options_;
  Arguments arguments_;
  Owner owner_{.name = "a node", .record = this};
  Faults faults_;
  LaunchContext context_;
  std::function<void()> on_return_;
  std::thread thread_;
  detail::MadeNode made_;
  std::shared_ptr<rclcpp::Executor> executor_;
  std::optional<std::string> refusal_;
  bool is_executable_ = false;
  Duration launched_at_ = run_.scheduler().now();
  std::atomic<std::thread::id> main_thread_;
  /// Whether that thread has called `note_loop` since it last made a node.
  std::atomic<bool> is_in_main_loop_ = false;
  bool is_started_ = false;
  bool is_paused_ = false;
  bool is_finished_ = false;
  /// It has ended as a process does whose `main` returns.
  bool has_returned_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> is_abandoned_ = false;
  /// The scenario has shut its context down.
  std::atomic<bool> is_interrupted_ = false;

  mutable std::recursive_mutex mutex_;
  /// The nodes that it has made, hidden ones included.
  std::vector<std::string> nodes_;
  std::set<std::string> services_;
  std::set<std::string> declared_;
  /// The nodes that have told of a declaration. Each does of use_sim_time, unless it tells of none.
  std::set<std::string> announcers_;
};

}  // namespace rehearse::ros
