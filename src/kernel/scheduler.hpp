#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "rehearse/kernel/choices.hpp"
#include "rehearse/kernel/loop_detector.hpp"
#include "rehearse/kernel/mailbox.hpp"
#include "rehearse/kernel/time.hpp"
#include "rehearse/kernel/world_lock.hpp"

namespace rehearse {

class Strand;

/// Whoever a task or an endpoint belongs to: a unit, a mock, the scenario. Failures name it.
struct Owner {
  std::string name;
  /// Once set, none of the owner's tasks runs again.
  bool stopped = false;
};

/// Why a wait ended.
enum class Stop : uint8_t {
  Done,      ///< Its condition came true.
  Deadline,  ///< Its deadline passed, and everything due by then has run.
  Failed,    ///< The run has failed. The failure is already on record.
};

struct SchedulerOptions {
  /// Virtual time moves only when nothing can run, and jumps straight to the next deadline.
  bool virtual_time = true;
  uint64_t seed = 0;
  /// How many chained callbacks may run at one virtual instant before they count as a loop.
  uint64_t zero_time_limit = 100'000;
  /// Records a failure: an exception from a task, a loop, or a call to `Scheduler::fail`.
  std::function<void(const std::string&)> on_failure = {};
  /// If set, it is incremented whenever the scheduler is seen to be alive, for a watchdog.
  std::atomic<uint64_t>* pulse = nullptr;
};

/// Runs a world's tasks one at a time, on the thread that made it, while that thread waits.
///
/// Every member needs `lock()` held, unless it says otherwise.
class Scheduler {
 public:
  using Until = std::function<bool()>;

  explicit Scheduler(SchedulerOptions options);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Takes and gives up the world's lock, so that `std::lock_guard lock(scheduler)` works.
  void lock() { lock_.lock(); }
  void unlock() {
    // Another thread changed the world, so what the sleeper waits for may have come true.
    if (asleep_) mailbox_.ring();
    lock_.unlock();
  }

  /// Calls a user's code without the lock.
  template <class Function>
  decltype(auto) unlocked(const Function& function) {
    const WorldLock::Released released(lock_);
    return function();
  }

  /// The reference lives as long as the scheduler.
  Owner& add_owner(std::string name);

  /// The owner of the task that the calling thread is running, if any. Needs no lock.
  [[nodiscard]] static const Owner* current_owner();

  [[nodiscard]] bool is_virtual() const { return options_.virtual_time; }

  /// Steady time since the scheduler was made. In real time it needs no lock.
  [[nodiscard]] Duration now() const {
    return is_virtual() ? virtual_now_ : std::chrono::steady_clock::now() - real_start_;
  }

  /// Time since 1970. The virtual one starts at 2025-01-01, since nodes treat 0 as special.
  [[nodiscard]] Duration system_now() const;

  /// 64 bits for an identifier: from the seed in virtual time, unpredictable in real time.
  uint64_t identifier_bits();

  /// Runs `work` once at `time`, or as soon as possible if that has passed. See also Job.
  void post_at(Duration time, const Owner& owner, std::string label, std::function<void()> work);

  /// Destroys `object` now, or once the running task is over, since that may still be using it.
  void retire(std::shared_ptr<void> object) {
    if (depth_ > 0) retired_.push_back(std::move(object));
  }

  /// Where other threads hand in work. That work runs under the lock, on whichever thread next
  /// waits or calls `take_mail`, so it must not call users' code. Needs no lock.
  Mailbox& mailbox() { return mailbox_; }
  void take_mail();

  /// Whether the calling thread may wait: the scheduler's own thread between tasks, or a Strand.
  [[nodiscard]] bool can_wait() const;

  /// Runs the world until `done` holds or `deadline` has passed. `done` is asked after every task.
  /// Throws UsageError unless `can_wait()`.
  Stop wait(const Until& done, Duration deadline);

  /// Runs the world until `deadline`.
  Stop sleep_until(Duration deadline);

  /// Runs the world until nothing is left to run at this instant.
  Stop settle();

  /// Grows whenever a task runs or mail is taken.
  [[nodiscard]] uint64_t activity() const { return activity_; }

  /// Records a failure, and halts.
  void fail(const std::string& what);

  /// No task runs after this, and every wait returns Stop::Failed.
  void halt() { halted_ = true; }
  [[nodiscard]] bool halted() const { return halted_; }

 private:
  friend class Job;
  friend class Strand;

  struct Task;
  using Timers = std::multimap<Duration, std::shared_ptr<Task>>;

  struct Task {
    const Owner* owner;
    std::string label;
    std::function<void()> work;
    /// Turns that were queued under an earlier generation are void.
    uint32_t generation = 0;
    std::optional<Timers::iterator> timer = {};
  };

  struct Turn {
    std::shared_ptr<Task> task;
    uint32_t generation;
    /// How many tasks in a row caused this one.
    uint32_t depth;
  };

  void enqueue(const std::shared_ptr<Task>& task) {
    ready_.push_back({task, task->generation, depth_ + 1});
  }
  void set_timer(const std::shared_ptr<Task>& task, Duration time);
  void clear_timer(Task& task);
  void release_timers(Duration now);
  void wake_strands();
  void run_next();
  void run_as(const Owner& owner, const std::string& label, const std::function<void()>& work);
  void idle_until(Duration time);

  SchedulerOptions options_;
  WorldLock lock_;
  Mailbox mailbox_;
  Choices choices_;
  LoopDetector loops_;
  std::thread::id driver_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point real_start_ = std::chrono::steady_clock::now();
  Duration virtual_now_{};
  std::deque<Owner> owners_;
  std::deque<Turn> ready_;
  Timers timers_;
  std::vector<std::shared_ptr<Strand>> strands_;
  std::vector<std::shared_ptr<void>> retired_;
  uint64_t activity_ = 0;
  uint64_t beats_ = 0;
  uint32_t depth_ = 0;
  bool waiting_ = false;
  bool asleep_ = false;
  bool halted_ = false;
};

/// Work that can be scheduled again and again. Destroying it cancels what is pending, which is
/// allowed even from inside the work. Every member needs the world's lock held.
class Job {
 public:
  /// `label` says what the work is for, such as a topic's name. Failures quote it.
  Job(Scheduler& scheduler, const Owner& owner, std::string label, std::function<void()> work);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { cancel(); }

  /// Queues one more run.
  void post() { scheduler_.enqueue(task_); }

  /// Schedules a run at `time`, in place of any earlier `post_at` that is not yet due.
  void post_at(Duration time) { scheduler_.set_timer(task_, time); }

  void cancel();

 private:
  Scheduler& scheduler_;
  std::shared_ptr<Scheduler::Task> task_;
};

}  // namespace rehearse
