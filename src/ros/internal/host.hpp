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
#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse::ros {

/// One launch. Its thread, and every thread that descends from that, is as a process of its own to
/// ROS 2: the nodes that they make get the launch's arguments as their global ones.
class Host : public Hosting {
 public:
  Host(Run& run, const LaunchOptions& options);

  /// The launch that the calling thread belongs to, if any.
  static Host* current();

  // These need the world's lock held.

  RosSession::Started start(Verb& verb, const Guest& guest);
  [[nodiscard]] bool is_running() const { return !is_stopped_; }
  /// Fails the run if the node has ignored a parameter.
  void check();
  /// Says so if it has, so far.
  [[nodiscard]] std::optional<std::string> find_ignored_parameters() const;
  /// Gives a program that is still in its constructors up to 5 s from its launch to get past them,
  /// since they would throw if the context were shut down.
  void await_main_loop();
  /// Tells its executor to stop after the callbacks that are running. Returns whether it has.
  bool stop_spinning();
  /// Needs the context to be shut down, or the thread to have finished.
  void join();
  void destroy_node();
  /// Silences it. In sim it also leaves the graph, and is frozen for good.
  void cut_off();
  [[nodiscard]] bool is_frozen_for_good() const { return owner_.is_frozen && is_stopped_; }

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::shared_ptr<void> object() const override;
  void stop(Verb& verb) override;
  void discard(Verb& verb) override;
  void stall(bool is_stalled) override { faults_.stall(is_stalled); }
  void hog(Duration span) override { faults_.hog(span); }
  void crash(Verb& verb) override;
  void on_return(std::function<void()> callback) override;

  // For a launch that is never started, and lends its name to a thread of the supervisor's.

  [[nodiscard]] const Owner& owner() const { return owner_; }
  /// Makes `rclcpp::ok()` false on its threads.
  void interrupt() { is_stopping_ = true; }
  void note_stopped() { is_stopped_ = true; }

  // For the launch's own threads.

  Faults& faults() { return faults_; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] bool is_stopping() const { return is_stopping_; }
  /// The default context, with the launch's arguments in place of its own.
  rcl_context_t* view_of_context() { return &view_; }
  /// The name for a node that asks for `wanted`.
  const char* name_for(const char* wanted) const;
  void note_node(const std::string& name);
  /// The calling thread has waited for work, or has asked whether ROS 2 is still running.
  void note_loop() {
    if (std::this_thread::get_id() == main_thread_) is_in_main_loop_ = true;
  }
  void note_service(const std::string& name);
  void note_parameter(const std::string& node, const std::string& name);
  /// The default context has been shut down. `is_to_blame` says that this launch did it.
  void note_shutdown(bool is_to_blame);

 private:
  void run_node(const detail::NodeFactory& make);
  void run_executable(const std::string& path);
  /// Sets a flag that a verb may be waiting for.
  void announce(bool& flag);
  /// Ends the process unless `flag` is set within the verb's timeout.
  static void await(Verb& verb, const bool& flag, const std::string& complaint);
  void fail(const std::string& text);

  Run& run_;
  LaunchOptions options_;
  Arguments arguments_;
  Owner owner_{.name = "a node", .record = this};
  Faults faults_;
  rcl_context_t view_;
  std::function<void()> on_return_;
  std::thread thread_;
  detail::MadeNode made_;
  std::shared_ptr<rclcpp::Executor> executor_;
  std::optional<std::string> refusal_;
  bool is_executable_ = false;
  Duration launched_at_ = run_.scheduler().now();
  std::atomic<std::thread::id> main_thread_;
  std::atomic<bool> is_in_main_loop_ = false;
  bool is_started_ = false;
  bool is_finished_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> is_stopping_ = false;
  /// Once it is set, the run may be gone.
  std::atomic<bool> is_over_ = false;

  mutable std::recursive_mutex mutex_;
  /// The nodes that it has made, hidden ones included.
  std::vector<std::string> nodes_;
  std::set<std::string> services_;
  std::set<std::string> declared_;
  /// The nodes that have told of a declaration. Each does of use_sim_time, unless it tells of none.
  std::set<std::string> announcers_;
};

}  // namespace rehearse::ros
