#pragma once

#include <deque>

#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// A queue of tasks that a thread other than the driver runs, so that they and the driver's do not
/// hold one another up. The tasks of an owner go to its `lane`. Needs the world's lock held.
class Lane {
 public:
  /// Use Scheduler::add_lane.
  explicit Lane(Scheduler& scheduler) : scheduler_(scheduler) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  /// Runs the tasks on the calling thread until `done` holds, and returns true, or until
  /// `deadline`. In virtual time the thread must be a strand.
  bool serve(const Scheduler::Until& done, Duration deadline);

  /// Makes `serve` ask its `done` again.
  void wake();

  [[nodiscard]] bool is_in_task() const { return desk_.is_in_task; }

 private:
  friend class Scheduler;

  void push(Scheduler::Turn turn);
  void idle_until(Duration deadline);

  Scheduler& scheduler_;
  std::deque<Scheduler::Turn> turns_;
  Scheduler::Desk desk_;
  /// In virtual time, the thread that serves it, while that has nothing to do.
  Strand* idler_ = nullptr;
};

}  // namespace rehearse
