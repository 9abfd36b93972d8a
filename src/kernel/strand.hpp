#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// A task that may wait in the middle. It has a thread of its own for the sake of the stack, but
/// runs only when the scheduler gives it a turn, so never alongside another task.
///
/// A strand that is still waiting when its scheduler ends is never resumed or unwound: its frames
/// may refer to a scenario's locals, which are gone.
class Strand : public std::enable_shared_from_this<Strand> {
 public:
  /// Queues `work`. Like any task, it is called with the world's lock held.
  static void start(Scheduler& scheduler, const Owner& owner, std::string label,
                    std::function<void()> work);

  /// The strand that the calling thread belongs to, if any.
  static Strand* current();

 private:
  friend class Scheduler;

  Strand(Scheduler& scheduler, const Owner& owner, std::string label, std::function<void()> work);

  /// Gives the turn back until `done`, if there is one, holds or `deadline` comes.
  Stop park(const Scheduler::Until* done, Duration deadline);
  void wake_if_done();
  [[nodiscard]] bool finished() const { return finished_; }
  void abandon();

  void take_turn();
  void run();
  void pass_turn(bool to_strand);
  void await_turn(bool of_strand);

  Scheduler& scheduler_;
  const Owner& owner_;
  std::string label_;
  std::function<void()> work_;
  std::unique_ptr<Job> turn_;
  std::unique_ptr<Job> alarm_;
  const Scheduler::Until* done_ = nullptr;
  Duration deadline_{};
  bool finished_ = false;

  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  bool has_turn_ = false;
};

}  // namespace rehearse
