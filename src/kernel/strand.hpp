#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "rehearse/kernel/baton.hpp"
#include "rehearse/kernel/override.hpp"
#include "rehearse/kernel/polling.hpp"
#include "rehearse/kernel/posix.hpp"
#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// What a blocked strand waits for.
struct Obstacle {
  /// "a mutex".
  const char* what;
  /// Where to read the id of the one thread that can clear it, if there is one.
  const pid_t* holder = nullptr;
  /// The strand has nothing to do, as an executor with no work. Reports pass over it.
  bool is_idle = false;
};

/// A thread that runs only when the scheduler gives it a turn, so never alongside another.
///
/// A strand that is still waiting when its run ends is never resumed or unwound: its frames may
/// refer to a scenario's locals, which are gone.
class Strand {
 public:
  using Kind = StrandKind;

  /// Queues `work` as a Handler. Like any task, it is called with the world's lock held.
  static void start(Scheduler& scheduler, const Owner& owner, std::string label,
                    std::function<void()> work);

  /// The calling thread's strand, if it has one and it is that strand's turn.
  static Strand* current() { return running; }

  /// Until the end of the scope, the calling thread counts as no strand's, so libc is the real one.
  [[nodiscard]] static Override<Strand*> step_outside() { return {running, nullptr}; }

  /// Use Scheduler::add_strand.
  Strand(Scheduler& scheduler, Kind kind, const Owner& owner, std::string label);
  Strand(const Strand&) = delete;
  Strand& operator=(const Strand&) = delete;
  ~Strand();

  // For a Thread's own thread.

  /// Its first act: waits for its first turn.
  void enter();
  /// Its last: gives up the turn for good, and waits for `release`. Ending a thread changes the
  /// heap, so that must happen at a moment that the schedule fixes.
  void leave();
  void release() { baton_.give(); }

  // For the strand whose turn it is. They need virtual time.

  /// Lets the others run until `wake` is called, and returns true, or until `deadline`. If the
  /// driver would wait for ever, the scheduler gives up.
  bool block(const Obstacle& obstacle, Duration deadline = forever);
  void sleep_until(Duration deadline);
  /// Lets all that is ready go first.
  void yield();
  /// Lets all that can happen at this instant go first.
  void yield_until_idle();
  /// Lets the policy switch to another strand here. `action` is what this one is about to do, such
  /// as "locks a mutex", and `code` is where.
  void reach_sync_point(const char* action, const void* code) {
    if (scheduler_.delayer_) offer_pause(action, code);
  }
  /// Between `true` and the matching `false`, there are no sync points.
  void shield(bool is_shielded) { shields_ += is_shielded ? 1 : -1; }
  class Shield;
  /// Notes that it has checked for something that only time or another thread can change. If it
  /// keeps doing so and never blocks, this sleeps: see Polling.
  void note_poll(Duration cost = cost_of_a_call) {
    if (polling_.add_poll(cost)) pay_for_polls();
  }
  /// Notes work that takes time only if the strand is polling. It never sleeps.
  void note_work(Duration cost) { polling_.add_work(cost); }
  /// Notes that it has released a lock, which is a poll once it has done so very often.
  void note_unlock() {
    if (polling_.add_unlock() && is_in_code_under_test()) note_poll(cost_of_a_read);
  }
  /// Notes that it found work, so the polls so far were not idle ones.
  void note_progress();
  /// Notes that it has less work waiting than before, so it is not feeding itself.
  void note_smaller_backlog() { progress_ = 0; }
  /// Notes that it goes on without blocking, to work that it has made for itself. Others that are
  /// ready go first. If this goes on while time stands still, the scheduler gives up.
  void note_own_work(const std::string& cause);
  /// Blocks until other code has run. It is for a loop that only waits for memory to change.
  /// `is_same_spin` says that its registers and stack are as they were when it last did so.
  void block_in_spin(bool is_same_spin);

  /// Ends `block`. `cause`, such as a topic's name, must last until the strand has run.
  void wake(const std::string* cause = nullptr);

  /// Runs `errand` on the strand's thread, which stays blocked. Returns once that is done.
  void visit(const std::function<void()>& errand);

  /// From now on it belongs to the driver's owner, since it works for the whole process.
  void disown();

  /// "thread 2 of node /talker".
  [[nodiscard]] std::string name() const;
  /// "thread 2".
  [[nodiscard]] const std::string& label() const { return turn_->label; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_on_driver() const { return kind_ == Kind::Driver || kind_ == Kind::Runner; }
  [[nodiscard]] Scheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] const Owner& owner() const { return *turn_->owner; }
  /// The kernel's id of the thread. 0 before its first turn.
  [[nodiscard]] const pid_t& tid() const { return tid_; }
  [[nodiscard]] bool is_finished() const { return is_finished_; }
  /// A thread that is paused at a sync point may hold a lock that all need, so it runs on first.
  [[nodiscard]] bool is_frozen() const {
    return kind_ == Kind::Thread && owner().is_frozen && !is_paused_;
  }
  /// False while it runs Rehearse's own code, or is shielded.
  [[nodiscard]] bool is_in_code_under_test() const {
    return shields_ == 0 && !scheduler_.lock_.is_held();
  }
  /// Set while it is blocked.
  [[nodiscard]] const std::optional<Obstacle>& obstacle() const { return obstacle_; }
  [[nodiscard]] Duration blocked_since() const { return blocked_since_; }
  [[nodiscard]] bool has_deadline() const { return turn_->timer || turn_->is_queued; }
  /// The strand that it is blocked on, if there is one.
  [[nodiscard]] const Strand* holder() const;

 private:
  friend class Delayer;
  friend class Scheduler;

  void offer_pause(const char* action, const void* code);
  void pay_for_polls();
  void queue_behind_others(const std::string* cause);

  /// For a Handler: gives the turn back until `done`, if there is one, holds or `deadline` comes.
  Stop park(const Scheduler::Until* done, Duration deadline);
  void wake_if_done();

  /// What the driver does when the strand's turn comes.
  void take_turn();
  void suspend();
  void switch_to(Strand& next);
  void await_turn();
  void fail_if_in_cycle();

  /// Every `new` and every lock reads it. With this TLS model, that takes no call.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Strand* running = nullptr;

  Scheduler& scheduler_;
  Kind kind_;
  std::shared_ptr<Scheduler::Task> turn_;
  Baton baton_;
  std::optional<SignalStack> signal_stack_;
  pid_t tid_ = 0;
  bool is_finished_ = false;
  const std::function<void()>* errand_ = nullptr;
  Baton errand_done_;

  std::optional<Obstacle> obstacle_;
  Duration blocked_since_{};
  bool is_woken_ = false;
  bool is_resumed_ = false;
  /// How often the driver has blocked since it last waited or began a task, and from when.
  uint64_t blocks_ = 0;
  Duration blocking_since_{};
  Polling polling_;
  uint64_t progress_ = 0;
  bool is_spinning_ = false;
  /// It sleeps only to pay for its polls, so a policy must not make it late.
  bool is_paying_for_polls_ = false;

  int shields_ = 0;
  bool is_paused_ = false;
  /// Since it last blocked.
  uint64_t sync_points_ = 0;
  /// A policy may hold it back until just before this.
  Duration late_until_{};

  std::thread handler_;
  std::unique_ptr<Job> alarm_;
  const Scheduler::Until* done_ = nullptr;
  Duration deadline_{};
};

/// While this exists, `strand` has no sync points. It may be null.
class Strand::Shield {
 public:
  explicit Shield(Strand* strand) : strand_(strand) {
    if (strand_ != nullptr) strand_->shield(true);
  }
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield() {
    if (strand_ != nullptr) strand_->shield(false);
  }

 private:
  Strand* strand_;
};

}  // namespace rehearse
