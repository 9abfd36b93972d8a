#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "rehearse/kernel/loop_detector.hpp"
#include "rehearse/kernel/mailbox.hpp"
#include "rehearse/kernel/override.hpp"
#include "rehearse/kernel/time.hpp"
#include "rehearse/kernel/world_lock.hpp"

namespace rehearse {

class Delayer;
class Lane;
class Policy;
class Strand;
class Witness;

enum class StrandKind : uint8_t {
  Driver,   ///< The thread that made the scheduler. Tasks run on it.
  Runner,   ///< The same thread, while it runs a task.
  Handler,  ///< A task that may wait in the middle. As any task, it stops when the world halts.
  Thread,   ///< Started by the code under test. It runs on after a halt, so that it can be joined.
};

/// Whoever a task or an endpoint belongs to: a unit, a mock, the scenario. Failures name it.
struct Owner {
  std::string name;
  /// Counts the owners of a scheduler, from 0.
  uint32_t id = 0;
  /// Once set, none of the owner's tasks runs again.
  bool stopped = false;
  /// While it is set, the owner's tasks are put aside. See `Scheduler::resume`.
  bool is_paused = false;
  /// The same, for each of several reasons. See `Scheduler::stall`.
  uint32_t stalls = 0;
  /// In virtual time, the owner's threads get no turn. See `Scheduler::freeze`.
  bool is_frozen = false;
  /// A policy may change the order of its tasks, but makes none late.
  bool is_punctual = false;
  /// Where its tasks run. By default, on the driver.
  Lane* lane = nullptr;
  /// If set, an exception from one of its tasks is told to this, and does not fail the run.
  std::function<void(const std::string&)> on_exception = {};
  /// For the layer that made the owner, to find its own record from a thread or a task.
  void* record = nullptr;
  /// For an rclcpp node, the launch that stands for its process. Null if it is a process by itself.
  const Owner* process = nullptr;

  /// Whether its tasks may wait for days while others run, so that their number must be bounded.
  [[nodiscard]] bool may_fall_far_behind() const { return stalls > 0 || lane != nullptr; }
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
  /// Where virtual system time starts: at 2025-01-01, since nodes treat 0 as special.
  Duration system_start = std::chrono::seconds(1'735'689'600);
  /// In virtual time, it draws identifiers and picks a policy.
  uint64_t seed = 0;
  /// In place of the seed's. Like `witness`, it must outlive the scheduler.
  Policy* policy = nullptr;
  Witness* witness = nullptr;
  /// A policy makes a delivery late by less than this.
  Duration latency = {};
  /// The same for a task, and for a thread from when it is woken until it next blocks.
  Duration jitter = {};
  /// How many chained callbacks may run at one virtual instant before they count as a loop.
  uint64_t zero_time_limit = 100'000;
  /// Virtual time for which the driver may be blocked with no deadline, or loop outside of `wait`.
  Duration wait_budget = std::chrono::hours(1);
  /// Records a failure: an exception from a task, a loop, or a call to `Scheduler::fail`.
  std::function<void(const std::string&)> on_failure = {};
  /// Ends the process, since the threads that are stuck cannot be unwound.
  std::function<void()> on_stuck = {};
  /// If set, it is incremented whenever the scheduler is seen to be alive, for a watchdog.
  std::atomic<uint64_t>* pulse = nullptr;
};

/// Runs a world's tasks one at a time, on the thread that made it (the driver), while that thread
/// waits. Strands take their turns in the same queue.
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
    wake_driver();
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

  /// The reference lives as long as the scheduler.
  Lane& add_lane();

  /// The owner of the driver, and of threads that have no other.
  [[nodiscard]] const Owner& root_owner() const { return owners_.front(); }

  /// The owner of the calling thread, or of the task that it is running, if any. Needs no lock.
  [[nodiscard]] static const Owner* current_owner() { return running_owner; }

  /// Makes `owner` that of the calling thread until the end of the scope. Needs no lock.
  [[nodiscard]] static Override<const Owner*> act_as(const Owner* owner) {
    return {running_owner, owner};
  }

  /// Makes a strand and queues its first turn. Its thread must call `enter`.
  std::shared_ptr<Strand> add_strand(StrandKind kind, const Owner& owner, std::string label);
  void remove_strand(const Strand& strand);
  /// Those of the driver come first.
  [[nodiscard]] const std::vector<std::shared_ptr<Strand>>& strands() const { return strands_; }
  /// The strand whose turn it is.
  [[nodiscard]] const Strand& active() const { return *active_; }

  [[nodiscard]] bool is_virtual() const { return options_.virtual_time; }

  /// Steady time since the scheduler was made. In real time it needs no lock.
  [[nodiscard]] Duration now() const {
    return is_virtual() ? virtual_now_ : std::chrono::steady_clock::now() - real_start_;
  }

  /// Time since 1970.
  [[nodiscard]] Duration system_now() const;

  /// Steps the virtual system clock, in either direction.
  void set_system_time(Duration time);

  /// 64 bits for an identifier: from the seed in virtual time, unpredictable in real time.
  uint64_t identifier_bits();

  /// Runs `work` once at `time`, or as soon as possible if that has passed. See also Job.
  void post_at(Duration time, const Owner& owner, std::string label, std::function<void()> work);

  /// In virtual time, calls `errand` at `time` on whichever strand is running then, even while
  /// tasks are held up. It must only queue or record.
  void call_at(Duration time, std::function<void()> errand);

  /// Null if the schedule is the orderly one, and nothing follows it.
  Delayer* delayer() { return delayer_.get(); }

  /// Until the end of the scope, a policy may change the order of things but make none late.
  [[nodiscard]] Override<bool> hurry() { return {is_hurried_, true}; }

  /// What is in flight may stay so when a short sleep of the driver's ends, until it next settles.
  void let_race() { racing_until_ = now() + (10 * (options_.latency + options_.jitter)); }

  /// Destroys `object` now, or once the task that `lane`, or else the driver, is running is over,
  /// since that may still be using it.
  void retire(std::shared_ptr<void> object, Lane* lane);

  /// Calls `work` as `owner`, and treats what it throws as a task's exception.
  void run_as(const Owner& owner, const std::string& label, const std::function<void()>& work);

  /// Where other threads hand in work. That work runs under the lock, on whichever thread next
  /// waits or calls `take_mail`, so it must not call users' code. Needs no lock.
  Mailbox& mailbox() { return mailbox_; }
  /// Returns whether there was any.
  bool take_mail();

  /// Whether the calling thread may wait: the driver between tasks, or a Handler.
  [[nodiscard]] bool can_wait() const;

  /// Runs the world until `done` holds or `deadline` has passed. `done` is asked after every task
  /// and every `stir`. Whatever a policy has made late happens by the driver's deadline at the
  /// latest. Throws UsageError unless `can_wait()`.
  Stop wait(const Until& done, Duration deadline);

  /// Says that a Thread has changed something that a `wait` may be waiting for. Until then threads
  /// pass the turn straight to one another, which halves the switches.
  void stir() { is_stirred_ = true; }

  /// Says that the calling code may have changed a variable on which another thread spins.
  void wake_spinners();

  /// Runs the world until a task or a thread has run, or mail has come.
  Stop wait_for_activity(Duration deadline);

  // These two may also be called on any other thread, which then only lets the time pass.

  /// Runs the world until `deadline`.
  Stop sleep_until(Duration deadline);

  /// Runs the world until nothing is left to run at this instant.
  Stop settle();

  /// Whether nothing is ready to run, or held back by a policy.
  [[nodiscard]] bool is_idle() const;

  [[nodiscard]] bool has_paused_owner() const;

  /// Ends the owner's pause, and queues the tasks that came up during it, in their order.
  void resume(Owner& owner);

  /// Adds a reason to put the owner's tasks aside, or takes one away.
  void stall(Owner& owner, bool is_stalled);

  void freeze(Owner& owner, bool is_frozen);

  /// Until the end of the scope, the driver runs no tasks while it is blocked.
  [[nodiscard]] Override<bool> hold_tasks() { return {waiting_, true}; }

  /// Blocks the calling task for `span`. In real time too, what it holds up past the deadline of
  /// the driver's wait is too late.
  void hog(Duration span);

  /// Tells the watchdog that long work is getting on.
  void beat() {
    if (options_.pulse != nullptr) options_.pulse->store(++beats_, std::memory_order_relaxed);
  }

  /// Makes the calling thread, which made the scheduler, its driver again until the end of the
  /// scope. It is for a thread that has made several.
  [[nodiscard]] Override<Strand*> drive();

  /// Records a failure, and halts.
  void fail(const std::string& what);

  /// Records a failure that the run cannot come back from, and ends the process.
  [[noreturn]] void give_up(const std::string& why);

  /// No task runs after this, and every wait returns Stop::Failed. Threads still run while the
  /// driver is blocked.
  void halt() { halted_ = is_stirred_ = true; }
  [[nodiscard]] bool halted() const { return halted_; }

 private:
  friend class Delayer;
  friend class Job;
  friend class Lane;
  friend class Strand;

  struct Task;
  using Timers = std::multimap<Duration, std::shared_ptr<Task>>;

  struct Task {
    const Owner* owner;
    std::string label;
    std::function<void()> work;
    /// Set if the task is the turn of the driver or of a Thread.
    Strand* thread = nullptr;
    bool is_queued = false;
    bool is_errand = false;
    /// Turns that were queued under an earlier generation are void.
    uint32_t generation = 0;
    std::optional<Timers::iterator> timer = {};
  };

  struct Turn {
    std::shared_ptr<Task> task;
    uint32_t generation;
    /// How many tasks in a row caused this one.
    uint32_t depth;
    /// What woke a thread, if that is known.
    const std::string* cause;
    bool is_timed = false;
    /// Whether the policy has had its say.
    bool is_decided = false;
  };

  /// What a thread that runs tasks has: the driver, or that of a lane.
  struct Desk {
    std::vector<std::shared_ptr<void>> retired;
    Mailbox::Bell bell;
    bool is_in_task = false;
    bool is_asleep = false;
  };

  /// The driver's `wait`.
  struct Vigil {
    const Until& done;
    Duration deadline;
    /// Set if a blocked task has carried the clock past the deadline: whether `done` held by then.
    std::optional<bool> was_in_time = {};
  };

  void enqueue(const std::shared_ptr<Task>& task, const std::string* cause = nullptr,
               bool is_timed = false) {
    task->is_queued = true;
    queue({task, task->generation, depth_ + 1, cause, is_timed});
  }
  void queue(Turn turn) {
    if (!is_virtual()) return queue_in_real_time(std::move(turn));
    ready_.push_back(std::move(turn));
  }
  void queue_in_real_time(Turn turn);
  void bring_back(const Owner& owner);
  void wake_driver() {
    if (!desk_.is_asleep) return;
    ++activity_;
    mailbox_.ring(desk_.bell);
  }
  /// When the next timer, or thing held back, is due, or `limit` if that is sooner.
  [[nodiscard]] Duration next_timer(Duration limit = Duration::max()) const;
  void set_timer(const std::shared_ptr<Task>& task, Duration time);
  void clear_timer(Task& task);
  /// Queues all that is due. After it, an empty queue means that this instant is over.
  void release_timers(Duration now);
  Stop end_wait(Stop stop);
  void run_errand(const std::function<void()>& errand);
  void advance_clock(Duration time);
  void wake_strands();
  Turn take_turn();
  /// Counts a turn that is about to run. Returns false if that has shown a loop.
  bool admit(const Turn& turn);
  void run_next();
  /// Whether a task's turn is still wanted. One that must wait for its owner is put aside.
  bool is_due(Turn& turn);
  void run_task(const Task& task, Desk& desk);
  /// Whether the caller is a thread that neither waits in the scheduler nor is running a task.
  [[nodiscard]] bool is_bystander() const;
  /// Who gets the turn from a Thread that gives it up.
  Strand& successor();
  /// Runs the world while the driver is blocked outside `wait`.
  void run_until_resumed(Strand& self);
  [[noreturn]] void exceed_budget();
  /// Gives up if a strand is about to wait for a date that it chose before the clock was stepped.
  void check_date(const Strand& strand, Duration deadline);
  void idle_until(Duration time);
  /// In real time, sleeps without the lock until `time` at most.
  void nap(Desk& desk, Duration time);

  static inline constinit thread_local const Owner* running_owner = nullptr;

  SchedulerOptions options_;
  WorldLock lock_;
  Mailbox mailbox_;
  std::mt19937_64 identifiers_;
  std::unique_ptr<Delayer> delayer_;
  LoopDetector loops_;
  std::chrono::steady_clock::time_point real_start_ = std::chrono::steady_clock::now();
  Duration virtual_now_{};
  Duration epoch_ = options_.system_start;
  /// The latest date that the system clock has been stepped back from.
  std::optional<Duration> left_date_;
  std::deque<Owner> owners_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::deque<Turn> ready_;
  Timers timers_;
  /// Each is queued once nothing else is.
  std::deque<Turn> when_idle_;
  /// The turns of owners that are paused, stalled or frozen.
  std::map<const Owner*, std::vector<Turn>> put_aside_;
  std::vector<std::shared_ptr<Strand>> strands_;
  Strand* driver_;
  /// Stands for the driver while it runs a task, which can block while the driver itself is
  /// blocked.
  Strand* runner_;
  Strand* active_;
  /// Which of those two is blocked and on top of the stack.
  Strand* innermost_ = nullptr;
  /// The turns of tasks that came up while another task was blocked.
  std::vector<Turn> held_;
  /// The strands that are in `Strand::block_in_spin`.
  std::vector<Strand*> spinners_;
  /// How often those have blocked again unchanged, since any other code ran.
  size_t repeated_spins_ = 0;
  Desk desk_;
  Vigil* vigil_ = nullptr;
  /// How far a Thread may move the clock before the driver must look.
  Duration horizon_{};
  uint64_t activity_ = 0;
  uint64_t beats_ = 0;
  uint32_t depth_ = 0;
  bool waiting_ = false;
  bool holds_tasks_ = false;
  bool is_hurried_ = false;
  bool is_sleeping_in_a_race_ = false;
  Duration racing_until_{};
  bool is_stirred_ = false;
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

  /// Queues one more run, for when all else that can happen at this instant has.
  void post_when_idle() { scheduler_.when_idle_.push_back({task_, task_->generation, 0, nullptr}); }

  void cancel();

 private:
  Scheduler& scheduler_;
  std::shared_ptr<Scheduler::Task> task_;
};

}  // namespace rehearse
