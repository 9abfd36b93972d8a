#include "rehearse/kernel/scheduler.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/delayer.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/lane.hpp"
#include "rehearse/kernel/strand.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;

constexpr Duration pulse_interval = 100ms;

}  // namespace

Scheduler::Scheduler(SchedulerOptions options)
    : options_(std::move(options)),
      lock_(!options_.virtual_time),
      identifiers_(options_.seed + 1),
      loops_(options_.zero_time_limit),
      strands_{
          std::make_shared<Strand>(*this, StrandKind::Driver, add_owner("the scenario"), "a wait"),
          std::make_shared<Strand>(*this, StrandKind::Runner, root_owner(), "a wait")},
      driver_(strands_.front().get()),
      runner_(strands_.back().get()),
      active_(driver_) {
  owners_.front().is_punctual = true;
  const bool is_followed = options_.policy != nullptr || options_.witness != nullptr;
  if (is_virtual() && (options_.seed != 0 || is_followed))
    delayer_ = std::make_unique<Delayer>(*this);
}

Scheduler::~Scheduler() {
  for (const std::shared_ptr<Strand>& strand : strands_) {
    strand->alarm_.reset();
    if (strand->handler_.joinable()) strand->handler_.detach();
  }
}

std::shared_ptr<Strand> Scheduler::add_strand(StrandKind kind, const Owner& owner,
                                              std::string label) {
  auto strand = std::make_shared<Strand>(*this, kind, owner, std::move(label));
  enqueue(strand->turn_);
  return strands_.emplace_back(std::move(strand));
}

void Scheduler::remove_strand(const Strand& strand) {
  std::erase_if(strands_, [&](const auto& other) { return other.get() == &strand; });
}

Owner& Scheduler::add_owner(std::string name) {
  return owners_.emplace_back(
      Owner{.name = std::move(name), .id = static_cast<uint32_t>(owners_.size())});
}

Lane& Scheduler::add_lane() { return *lanes_.emplace_back(std::make_unique<Lane>(*this)); }

void Scheduler::retire(std::shared_ptr<void> object, Lane* lane) {
  Desk& desk = lane != nullptr ? lane->desk_ : desk_;
  if (desk.is_in_task) desk.retired.push_back(std::move(object));
}

Duration Scheduler::system_now() const {
  if (is_virtual()) return epoch_ + virtual_now_;
  return std::chrono::system_clock::now().time_since_epoch();
}

void Scheduler::set_system_time(Duration time) {
  if (time < system_now()) left_date_ = std::max(left_date_.value_or(time), system_now());
  epoch_ = time - virtual_now_;
}

void Scheduler::check_date(const Strand& strand, Duration deadline) {
  if (!left_date_ || deadline - now() < 24h ||
      std::chrono::abs(epoch_ + deadline - *left_date_) > 24h)
    return;
  give_up(fmt::format(
      "{} would sleep for {} days: it waits for a date from before the system clock was stepped "
      "back. Start the clock at the bag's time, with the scenario's .start_time = "
      "Bag(path).start().",
      strand.name(), (deadline - now()) / 24h));
}

uint64_t Scheduler::identifier_bits() {
  if (is_virtual()) return identifiers_();
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

void Scheduler::post_at(Duration time, const Owner& owner, std::string label,
                        std::function<void()> work) {
  set_timer(std::make_shared<Task>(Task{&owner, std::move(label), std::move(work)}), time);
}

void Scheduler::call_at(Duration time, std::function<void()> errand) {
  const auto task = std::make_shared<Task>(
      Task{.owner = &root_owner(), .label = {}, .work = std::move(errand), .is_errand = true});
  task->timer = timers_.emplace(std::max(time, now()), task);
}

bool Scheduler::is_idle() const { return ready_.empty() && (!delayer_ || delayer_->is_empty()); }

bool Scheduler::take_mail() {
  if (!mailbox_.has_mail()) return false;
  for (const Mailbox::Letter& letter : mailbox_.take()) letter();
  ++activity_;
  return true;
}

bool Scheduler::is_bystander() const {
  const Strand* strand = Strand::current();
  return is_virtual() ? strand != nullptr && strand->kind_ == StrandKind::Thread
                      : strand == nullptr;
}

bool Scheduler::can_wait() const {
  const Strand* strand = Strand::current();
  return strand == driver_ ? !waiting_ : strand != nullptr && strand->kind_ == StrandKind::Handler;
}

Stop Scheduler::wait(const Until& done, Duration deadline) {
  if (!can_wait()) {
    throw UsageError(
        "it waits, and only the scenario's body and the handlers of mock actions can wait, "
        "not other callbacks or threads");
  }
  if (Strand::current() != driver_) return Strand::current()->park(&done, deadline);

  const Override waiting(waiting_, true);
  driver_->polling_ = {};
  driver_->blocks_ = driver_->sync_points_ = 0;
  Vigil vigil{done, deadline};
  const Override watching(vigil_, &vigil);
  // A real clock does not stop for work. What is ready at the deadline still runs, but no more.
  std::optional<size_t> overtime;
  // Nor does a virtual one for a task that sleeps. One more instant is finished after the deadline.
  Duration last_instant = deadline;
  for (;;) {
    beat();
    const Duration time = now();
    is_stirred_ = false;
    take_mail();
    release_timers(time);
    wake_strands();
    if (halted_) return Stop::Failed;
    if (vigil.was_in_time.value_or(true) && done()) return end_wait(Stop::Done);

    if (time >= deadline) {
      overtime = overtime && !is_virtual() ? *overtime - 1 : ready_.size();
      if (last_instant == deadline) last_instant = time;
      if (ready_.empty() || overtime == 0U || (is_virtual() && time > last_instant))
        return end_wait(Stop::Deadline);
    }
    if (ready_.empty()) {
      idle_until(next_timer(deadline));
    } else {
      horizon_ = deadline;
      run_next();
    }
  }
}

Stop Scheduler::end_wait(Stop stop) {
  if (delayer_) delayer_->note({Happening::Kind::Scenario, &root_owner()});
  return stop;
}

Stop Scheduler::sleep_until(Duration deadline) {
  if (is_bystander()) {
    unlocked([span = deadline - now()] { std::this_thread::sleep_for(span); });
    return settle();
  }
  if (can_wait() && Strand::current() != driver_) return Strand::current()->park(nullptr, deadline);
  const Override racing(is_sleeping_in_a_race_, deadline < racing_until_);
  return wait([] { return false; }, deadline);
}

void Scheduler::hog(Duration span) {
  const Duration end = now() + span;
  const auto sleep_to = [this](Duration time) {
    unlocked([left = time - now()] { std::this_thread::sleep_for(left); });
  };
  if (!is_virtual() && Strand::current() == runner_ && vigil_ != nullptr && !vigil_->was_in_time &&
      vigil_->deadline < end) {
    sleep_to(vigil_->deadline);
    take_mail();
    vigil_->was_in_time = vigil_->done();
  }
  sleep_to(end);
}

Stop Scheduler::settle() {
  if (is_bystander()) {
    if (is_virtual()) Strand::current()->yield_until_idle();
    return Stop::Done;
  }
  racing_until_ = {};
  // Tasks that sleep move the clock, and may keep the world busy for good.
  constexpr int most_rounds = 100;
  Stop stop = Stop::Deadline;
  for (int round = 0; round < most_rounds && stop == Stop::Deadline; ++round) {
    stop = wait([this] { return ready_.empty(); }, is_virtual() ? now() : now() + forever);
    if (ready_.empty()) break;
  }
  return stop == Stop::Failed ? stop : Stop::Done;
}

Stop Scheduler::wait_for_activity(Duration deadline) {
  return wait(
      [this, before = activity_] {
        stir();
        return activity_ != before;
      },
      deadline);
}

bool Scheduler::has_paused_owner() const {
  return std::ranges::any_of(owners_,
                             [](const Owner& owner) { return owner.is_paused && !owner.stopped; });
}

void Scheduler::resume(Owner& owner) {
  owner.is_paused = false;
  bring_back(owner);
}

void Scheduler::stall(Owner& owner, bool is_stalled) {
  if (is_stalled) {
    ++owner.stalls;
  } else if (--owner.stalls == 0) {
    bring_back(owner);
  }
}

void Scheduler::freeze(Owner& owner, bool is_frozen) {
  owner.is_frozen = is_frozen;
  if (!is_frozen) bring_back(owner);
}

void Scheduler::bring_back(const Owner& owner) {
  const auto turns = put_aside_.extract(&owner);
  if (!turns) return;
  for (const Turn& turn : turns.mapped())
    queue({turn.task, turn.generation, depth_ + 1, turn.cause});
}

void Scheduler::queue_in_real_time(Turn turn) {
  if (Lane* lane = turn.task->owner->lane) return lane->push(std::move(turn));
  ready_.push_back(std::move(turn));
  wake_driver();
}

Duration Scheduler::next_timer(Duration limit) const {
  if (delayer_) limit = std::min(limit, delayer_->next_due());
  return timers_.empty() ? limit : std::min(limit, timers_.begin()->first);
}

Override<Strand*> Scheduler::drive() { return {Strand::running, driver_}; }

void Scheduler::fail(const std::string& what) {
  if (halted_) return;
  halt();
  if (options_.on_failure) options_.on_failure(what);
}

void Scheduler::give_up(const std::string& why) {
  halt();
  if (options_.on_failure) options_.on_failure(why);
  if (options_.on_stuck) options_.on_stuck();
  std::abort();
}

void Scheduler::set_timer(const std::shared_ptr<Task>& task, Duration time) {
  clear_timer(*task);
  if (time <= now()) {
    enqueue(task);
  } else {
    task->timer = timers_.emplace(time, task);
    if (Lane* lane = task->owner->lane; lane != nullptr && !is_virtual()) lane->wake();
  }
}

void Scheduler::clear_timer(Task& task) {
  if (const auto timer = std::exchange(task.timer, std::nullopt)) timers_.erase(*timer);
}

void Scheduler::release_timers(Duration now) {
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const std::shared_ptr<Task> task = timers_.begin()->second;
    clear_timer(*task);
    task->is_errand ? run_errand(task->work) : enqueue(task, nullptr, true);
  }
  if (delayer_) delayer_->bring_forward();
  if (ready_.empty() && !when_idle_.empty()) {
    when_idle_.front().is_decided = true;
    queue(std::move(when_idle_.front()));
    when_idle_.pop_front();
  }
}

void Scheduler::run_errand(const std::function<void()>& errand) {
  ++activity_;
  run_as(root_owner(), "a delivery", errand);
}

void Scheduler::advance_clock(Duration time) {
  loops_.reset();
  virtual_now_ = time;
}

void Scheduler::wake_strands() {
  for (const std::shared_ptr<Strand>& strand : strands_) strand->wake_if_done();
}

void Scheduler::wake_spinners() {
  repeated_spins_ = 0;
  for (Strand* spinner : spinners_) spinner->wake();
  spinners_.clear();
}

Scheduler::Turn Scheduler::take_turn() {
  Turn turn = std::move(ready_.front());
  ready_.pop_front();
  return turn;
}

bool Scheduler::admit(const Turn& turn) {
  ++activity_;
  turn.task->is_queued = false;
  if (!is_virtual()) return true;
  if (delayer_) delayer_->note(turn);
  const std::optional<std::string> loop = loops_.note(
      turn.depth, turn.cause != nullptr ? *turn.cause : turn.task->label, turn.task->owner->name);
  // Threads cannot be made to stop.
  if (loop && turn.task->thread != nullptr) give_up(*loop);
  if (loop) fail(*loop);
  return !loop;
}

void Scheduler::run_next() {
  Turn turn = take_turn();
  const Task& task = *turn.task;
  const Override depth(depth_, turn.depth);
  if (task.thread != nullptr && task.thread->is_frozen()) {
    put_aside_[task.owner].push_back(std::move(turn));
  } else if (task.thread != nullptr && (task.thread != driver_ || innermost_ == driver_)) {
    if (admit(turn)) task.work();
  } else if (Lane* lane = task.owner->lane) {
    if (admit(turn)) lane->push(std::move(turn));
  } else if (holds_tasks_) {
    held_.push_back(std::move(turn));
  } else if (is_due(turn) && admit(turn)) {
    const Override running(Strand::running, runner_);
    runner_->polling_ = {};
    runner_->blocks_ = runner_->sync_points_ = 0;
    runner_->turn_->owner = task.owner;
    run_task(task, desk_);
    wake_spinners();
  }
  if (is_idle()) loops_.reset();
}

bool Scheduler::is_due(Turn& turn) {
  const Owner& owner = *turn.task->owner;
  if (turn.generation != turn.task->generation || owner.stopped || halted_) return false;
  if (!owner.is_paused && owner.stalls == 0) return true;
  put_aside_[&owner].push_back(std::move(turn));
  return false;
}

void Scheduler::run_task(const Task& task, Desk& desk) {
  {
    const Override in_task(desk.is_in_task, true);
    run_as(*task.owner, task.label, task.work);
  }
  if (!desk.retired.empty()) std::exchange(desk.retired, {}).clear();
}

Strand& Scheduler::successor() {
  beat();
  depth_ = 0;
  while (!is_stirred_) {
    release_timers(virtual_now_);
    if (is_stirred_) break;
    if (ready_.empty()) {
      const Duration next = next_timer();
      if (next == Duration::max() || next > horizon_) break;
      advance_clock(next);
      continue;
    }
    Strand* next = ready_.front().task->thread;
    if (next == nullptr || next->kind_ != StrandKind::Thread || next->is_frozen()) break;
    const Turn turn = take_turn();
    admit(turn);
    depth_ = turn.depth;
    return *next;
  }
  return *driver_;
}

void Scheduler::run_until_resumed(Strand& self) {
  const Override innermost(innermost_, &self);
  // Tasks share the driver's stack, so while one is blocked the others must wait for it.
  const Override holding(holds_tasks_, waiting_);
  const Override waiting(waiting_, true);
  const Override depth(depth_, 0);
  const Override horizon(horizon_, self.has_deadline() ? forever : now() + options_.wait_budget);
  const Duration limit = horizon_;

  // One long sleep is as it should be. Thousands of short ones are a loop that waits for something.
  constexpr uint64_t blocks_in_a_loop = 1000;
  if (self.blocks_++ == 0) self.blocking_since_ = now();
  if (self.blocks_ > blocks_in_a_loop && now() - self.blocking_since_ > options_.wait_budget)
    exceed_budget();

  while (!std::exchange(self.is_resumed_, false)) {
    beat();
    is_stirred_ = false;
    release_timers(now());
    if (!holds_tasks_ && !halted_) wake_strands();
    const bool is_watched = &self == runner_ && vigil_ != nullptr && !vigil_->was_in_time;
    if (!ready_.empty()) {
      horizon_ = is_watched ? std::min(limit, vigil_->deadline) : limit;
      run_next();
    } else if (const Duration next = next_timer(); next == Duration::max()) {
      give_up("deadlock: every thread is waiting, and nothing is left that could wake one");
    } else if (next > limit) {
      exceed_budget();
    } else {
      if (is_watched && next > vigil_->deadline) vigil_->was_in_time = vigil_->done();
      advance_clock(next);
    }
  }
  ready_.insert(ready_.begin(), held_.begin(), held_.end());
  held_.clear();
}

void Scheduler::exceed_budget() {
  give_up(
      fmt::format("{} was still waiting after {} of virtual time, outside any verb. If it "
                  "needs that long, raise .wait_budget.",
                  innermost_->name(), format_span(options_.wait_budget)));
}

void Scheduler::run_as(const Owner& owner, const std::string& label,
                       const std::function<void()>& work) {
  const Override running(running_owner, &owner);
  try {
    work();
  } catch (const RunEnded&) {
    halt();
  } catch (...) {
    const std::string text =
        fmt::format("{}, handling {}: {}", owner.name, label, describe_current_exception());
    owner.on_exception ? owner.on_exception(text) : fail(text);
  }
}

void Scheduler::idle_until(Duration time) {
  if (is_virtual()) {
    if (time > 2 * forever) return fail("virtual time ran past 200 years");
    return advance_clock(time);
  }
  nap(desk_, time);
}

void Scheduler::nap(Desk& desk, Duration time) {
  const Override asleep(desk.is_asleep, true);
  unlocked([&] { mailbox_.sleep_for(desk.bell, std::min(time - now(), pulse_interval)); });
}

Job::Job(Scheduler& scheduler, const Owner& owner, std::string label, std::function<void()> work)
    : scheduler_(scheduler),
      task_(std::make_shared<Scheduler::Task>(
          Scheduler::Task{&owner, std::move(label), std::move(work)})) {}

void Job::cancel() {
  ++task_->generation;
  scheduler_.clear_timer(*task_);
}

}  // namespace rehearse
