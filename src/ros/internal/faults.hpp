#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include <rcl/node.h>

#include "rehearse/kernel/scheduler.hpp"

namespace rehearse::ros {

/// The faults of one launch's threads. In sim the scheduler freezes them wherever they are. In real
/// time they are held when they next wake up for work or send something.
class Faults {
 public:
  Faults(Scheduler& scheduler, Owner& owner) : scheduler_(scheduler), owner_(owner) {}

  // These need the world's lock held.

  void stall(bool is_stalled);
  void hog(Duration span);
  /// Nothing that it sends is heard from now on. In sim it also leaves the graph, and is frozen.
  void crash();
  /// Lets its threads run to their end.
  void release();

  /// Whether it is stalled, hogged or has crashed.
  [[nodiscard]] bool is_in_effect() const;

  // For the launch's own threads.

  void note_node(rcl_node_t* node);
  /// Any thread may be the last to hold a node.
  static void forget_node(rcl_node_t* node);
  /// Blocks an executor that has woken up.
  void hold_executor();
  /// Returns whether to send. It blocks during a stall, if it `may_block`.
  bool admit_output(bool may_block);

 private:
  using Clock = std::chrono::steady_clock;

  template <class Change>
  void update(const Change& change);
  void freeze(bool is_frozen);

  Scheduler& scheduler_;
  Owner& owner_;
  /// Until there has been a fault, the launch's threads touch nothing else.
  std::atomic<bool> is_armed_ = false;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Clock::time_point hogged_until_;
  bool is_stalled_ = false;
  bool has_crashed_ = false;
};

/// Blocks the calling thread while its launch is hogged or, in real time, stalled. Call it after
/// `rcl_wait`, and before anything is taken, since an events executor has no wait set.
void hold_executor();

}  // namespace rehearse::ros
