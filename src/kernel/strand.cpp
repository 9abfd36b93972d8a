#include "rehearse/kernel/strand.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/delayer.hpp"
#include "rehearse/kernel/loader.hpp"

namespace rehearse {

void Strand::start(Scheduler& scheduler, const Owner& owner, std::string label,
                   std::function<void()> work) {
  const std::shared_ptr<Strand> strand =
      scheduler.add_strand(Kind::Handler, owner, std::move(label));
  const auto outside = step_outside();
  strand->handler_ = std::thread([strand, work = std::move(work)]() mutable {
    strand->enter();
    {
      const std::lock_guard lock(strand->scheduler_);
      strand->scheduler_.run_as(strand->owner(), strand->turn_->label, std::exchange(work, {}));
    }
    strand->leave();
  });
}

Strand::Strand(Scheduler& scheduler, Kind kind, const Owner& owner, std::string label)
    : scheduler_(scheduler),
      kind_(kind),
      turn_(std::make_shared<Scheduler::Task>(
          Scheduler::Task{.owner = &owner,
                          .label = std::move(label),
                          .work = [this] { take_turn(); },
                          .thread = kind == Kind::Handler ? nullptr : this})) {
  if (is_on_driver()) tid_ = gettid();
  if (kind == Kind::Driver) running = this;
}

Strand::~Strand() {
  if (running == this) running = nullptr;
}

void Strand::enter() {
  await_turn();
  signal_stack_.emplace();
  tid_ = gettid();
  running = this;
  Scheduler::running_owner = &owner();
}

void Strand::leave() {
  is_finished_ = true;
  shield(true);
  scheduler_.wake_spinners();
  Strand& next = kind_ == Kind::Thread ? scheduler_.successor() : *scheduler_.driver_;
  running = nullptr;
  scheduler_.active_ = &next;
  next.baton_.give();
  baton_.take();
}

bool Strand::block(const Obstacle& obstacle, Duration deadline) {
  scheduler_.check_date(*this, deadline);
  obstacle_ = obstacle;
  blocked_since_ = scheduler_.now();
  is_woken_ = false;
  polling_ = {};
  progress_ = sync_points_ = 0;
  if (deadline < forever) {
    scheduler_.set_timer(turn_, deadline);
  } else if (obstacle.holder != nullptr) {
    fail_if_in_cycle();
  }
  suspend();
  obstacle_.reset();
  return is_woken_;
}

void Strand::sleep_until(Duration deadline) {
  if (deadline <= scheduler_.now()) return yield();
  if (is_inside_loader()) {
    scheduler_.virtual_now_ = std::min(deadline, forever);
  } else {
    block({.what = "time to pass"}, deadline);
  }
}

void Strand::yield() {
  note_poll();
  queue_behind_others(nullptr);
}

void Strand::queue_behind_others(const std::string* cause) {
  const std::lock_guard lock(scheduler_);
  if (scheduler_.delayer_) scheduler_.delayer_->bring_forward();
  if (scheduler_.ready_.empty() || is_inside_loader()) return;
  scheduler_.enqueue(turn_, cause);
  suspend();
}

void Strand::yield_until_idle() {
  turn_->is_queued = true;
  scheduler_.when_idle_.push_back({turn_, turn_->generation, 0, nullptr});
  suspend();
}

void Strand::offer_pause(const char* action, const void* code) {
  // Rehearse's own code counts on running alone, and handlers on running as tasks do.
  if (!is_in_code_under_test() || kind_ == Kind::Handler) return;
  const int error = errno;
  const std::lock_guard lock(scheduler_);
  if (scheduler_.delayer_->pause(*this, action, code)) {
    const Override paused(is_paused_, true);
    const Override same_blocks(blocks_, 0);
    const Override same_start(blocking_since_, blocking_since_);
    // Tasks share the scenario's variables with no lock, since they run only while it waits.
    std::optional<Override<bool>> holding;
    if (is_on_driver()) holding.emplace(scheduler_.waiting_, true);
    suspend();
  }
  errno = error;
}

void Strand::disown() { turn_->owner = &scheduler_.root_owner(); }

void Strand::pay_for_polls() {
  const Duration pause = polling_.take_pause();
  const Override same_polling(polling_, {});
  const Override same_progress(progress_, 0);
  const Override paying(is_paying_for_polls_, true);
  sleep_until(scheduler_.now() + pause);
}

void Strand::note_progress() {
  // A loop that feeds itself until a deadline always finds work, and must end too.
  if (++progress_ < scheduler_.options_.zero_time_limit) polling_ = {};
}

void Strand::note_own_work(const std::string& cause) {
  polling_ = {};
  if (const auto loop = scheduler_.loops_.note(UINT32_MAX, cause, owner().name))
    scheduler_.give_up(*loop);
  scheduler_.beat();
  queue_behind_others(&cause);
}

void Strand::block_in_spin(bool is_same_spin) {
  // Even a thread in the same state may have passed something on, along a chain of such threads.
  const size_t threads = scheduler_.spinners_.size() + 1;
  const size_t repeats = is_same_spin ? scheduler_.repeated_spins_ + 1 : 0;
  if (repeats <= threads * threads) scheduler_.wake_spinners();
  scheduler_.repeated_spins_ = repeats;
  scheduler_.spinners_.push_back(this);
  const Override spinning(is_spinning_, true);
  block({.what = "a variable that it spins on"});
}

void Strand::wake(const std::string* cause) {
  if (!obstacle_) return;
  is_woken_ = true;
  if (turn_->is_queued) return;
  scheduler_.clear_timer(*turn_);
  scheduler_.enqueue(turn_, cause);
}

void Strand::visit(const std::function<void()>& errand) {
  if (tid_ == gettid()) return errand();
  if (kind_ == Kind::Runner) return scheduler_.driver_->visit(errand);
  const auto outside = step_outside();
  errand_ = &errand;
  baton_.give();
  errand_done_.take();
}

std::string Strand::name() const {
  if (kind_ == Kind::Driver) return "the scenario's thread";
  if (kind_ == Kind::Runner) return "a callback of " + owner().name;
  if (kind_ == Kind::Handler) return "the handler of " + owner().name;
  return fmt::format("{} of {}", turn_->label, owner().name);
}

const Strand* Strand::holder() const {
  if (!obstacle_ || obstacle_->holder == nullptr || *obstacle_->holder == 0) return nullptr;
  const Strand* runner = scheduler_.runner_;
  if (*obstacle_->holder == runner->tid_ && runner->obstacle_) return runner;
  const auto& strands = scheduler_.strands();
  const auto found = std::ranges::find(strands, *obstacle_->holder, &Strand::tid_);
  return found == strands.end() ? nullptr : found->get();
}

Stop Strand::park(const Scheduler::Until* done, Duration deadline) {
  const auto is_done = [done] { return done != nullptr && (*done)(); };
  polling_ = {};
  for (;;) {
    if (scheduler_.halted()) return Stop::Failed;
    if (is_done()) return Stop::Done;
    done_ = done;
    deadline_ = deadline;
    if (done == nullptr) {
      scheduler_.set_timer(turn_, deadline);
    } else {
      // The timer only brings the clock to the deadline. All else that is due then goes first.
      alarm_ = std::make_unique<Job>(scheduler_, owner(), turn_->label, [] {});
      alarm_->post_at(deadline);
    }
    suspend();
    if (!is_done() && scheduler_.now() >= deadline) return Stop::Deadline;
  }
}

void Strand::wake_if_done() {
  if (done_ == nullptr) return;
  const bool is_due = scheduler_.now() >= deadline_;
  if ((is_due && (scheduler_.ready_.empty() || !scheduler_.is_virtual())) || (*done_)()) {
    done_ = nullptr;
    alarm_.reset();
    scheduler_.enqueue(turn_);
  } else if (is_due) {
    scheduler_.stir();
  }
}

void Strand::take_turn() {
  if (is_on_driver()) {
    is_resumed_ = true;
    return;
  }
  // A Thread may be joined and gone by the time that the driver runs again.
  const bool is_handler = kind_ == Kind::Handler;
  scheduler_.driver_->switch_to(*this);
  if (!is_handler || !is_finished_) return;
  const auto outside = step_outside();
  release();
  handler_.join();
  scheduler_.remove_strand(*this);
}

void Strand::suspend() {
  const std::lock_guard lock(scheduler_);
  if (!is_spinning_) scheduler_.wake_spinners();
  if (is_on_driver()) return scheduler_.run_until_resumed(*this);
  Strand& next = kind_ == Kind::Thread ? scheduler_.successor() : *scheduler_.driver_;
  if (&next != this) switch_to(next);
}

void Strand::switch_to(Strand& next) {
  scheduler_.active_ = &next;
  const WorldLock::Released released(scheduler_.lock_);
  const auto outside = step_outside();
  next.baton_.give();
  await_turn();
}

void Strand::await_turn() {
  for (baton_.take(); errand_ != nullptr; baton_.take()) {
    (*std::exchange(errand_, nullptr))();
    errand_done_.give();
  }
}

void Strand::fail_if_in_cycle() {
  // Every cycle is found as it closes, so this one either ends or comes back here.
  for (const Strand* next = holder(); next != nullptr && !next->has_deadline();
       next = next->holder()) {
    if (next == this) scheduler_.give_up("deadlock: threads are waiting for one another");
  }
}

}  // namespace rehearse
