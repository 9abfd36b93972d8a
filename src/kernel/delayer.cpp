#include "rehearse/kernel/delayer.hpp"

#include <algorithm>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/kernel/strand.hpp"

namespace rehearse {
namespace {

constexpr uint32_t endless_patience = UINT32_MAX;

}  // namespace

Delayer::Delayer(Scheduler& scheduler)
    : scheduler_(scheduler),
      own_policy_(scheduler.options_.policy == nullptr ? policy_for(scheduler.options_.seed)
                                                       : nullptr),
      policy_(own_policy_ ? own_policy_.get() : scheduler.options_.policy),
      witness_(scheduler.options_.witness) {}

Delay Delayer::ask_about_delivery(uint64_t link) {
  // What its sender does next is always a rival.
  return ask({Occasion::Kind::Delivery, link, link, scheduler_.options_.latency, 0});
}

void Delayer::hold(const Happening& what, const Delay& delay, std::function<void()> deliver) {
  keep(what, delay, {nullptr, 0, scheduler_.depth_, nullptr}, std::move(deliver));
}

void Delayer::note(const Happening& what) {
  if (has_patience_) {
    let_impatient_go();
    for (auto& [due, held] : held_) {
      if (held.patience != endless_patience) --held.patience;
    }
  }
  if (witness_ == nullptr) return;
  const auto outside = Strand::step_outside();
  witness_->happens(what, scheduler_.now());
}

void Delayer::note(const Scheduler::Turn& turn) { note(describe(turn)); }

void Delayer::bring_forward() {
  auto& ready = scheduler_.ready_;
  for (;;) {
    if (has_patience_) let_impatient_go();
    if (!ready.empty()) {
      if (!hold_first_turn()) return;
    } else if (!held_.empty() && (next_due() <= scheduler_.now() || is_hurried())) {
      let_go(held_.begin());
    } else {
      return;
    }
  }
}

bool Delayer::pause(Strand& self, const char* action, const void* code) {
  if (policy_ == nullptr) return false;
  const uint32_t rival = best_rival(0);
  const uint64_t actor = mix(self.owner().id, self.turn_->label);
  // The driver's thread runs the scenario and the tasks, and time passes only while they wait.
  const Duration allowance =
      self.is_on_driver() ? Duration{} : std::max(self.late_until_ - scheduler_.now(), Duration{});
  // Of an address, only its place in a page is safe from address randomization.
  const uint64_t site = mix(actor, reinterpret_cast<uintptr_t>(code) % 4096);
  Delay delay =
      ask({Occasion::Kind::SyncPoint, actor, site, if_contested(allowance, rival), rival});

  // A real scheduler is fair to the thread that this one may be spinning for.
  constexpr uint64_t points_in_a_spin = 10'000;
  if (!delay && ++self.sync_points_ >= points_in_a_spin && !held_.empty()) {
    delay = {std::max(held_.rbegin()->first.first - scheduler_.now(), Duration{}), UINT32_MAX};
  }
  if (!delay || is_inside_loader()) return false;
  if (delay.rank == UINT32_MAX) self.sync_points_ = 0;
  self.turn_->is_queued = true;
  keep({Happening::Kind::Pause, &self.owner(), action, &self}, delay,
       {self.turn_, self.turn_->generation, scheduler_.depth_, nullptr, false, true});
  return true;
}

Happening Delayer::describe(const Scheduler::Turn& turn) {
  const Scheduler::Task& task = *turn.task;
  if (task.thread == nullptr) return {Happening::Kind::Task, task.owner, task.label};
  return {Happening::Kind::Thread, task.owner,
          turn.cause != nullptr ? *turn.cause : std::string_view(), task.thread};
}

bool Delayer::is_hurried() const {
  const Scheduler::Vigil* vigil = scheduler_.vigil_;
  return scheduler_.is_hurried_ || scheduler_.halted_ || !scheduler_.when_idle_.empty() ||
         (vigil != nullptr && scheduler_.now() >= vigil->deadline &&
          !scheduler_.is_sleeping_in_a_race_);
}

uint32_t Delayer::best_rival(size_t own_turns) const {
  if (scheduler_.ready_.size() > own_turns) return 0;
  if (held_.empty()) return Occasion::no_rival;
  const auto [due, rank] = held_.begin()->first;
  if (due <= scheduler_.now()) return rank;
  return Occasion::no_rival;
}

Duration Delayer::if_contested(Duration bound, uint32_t rival) const {
  const Duration end = scheduler_.now() + bound;
  return rival != Occasion::no_rival || scheduler_.next_timer(end) < end ? bound : Duration{};
}

Delay Delayer::ask(const Occasion& occasion) {
  // Each hold adds to a chain of causes, and enough of them would look like a zero-time loop.
  constexpr uint64_t most_holds_at_once = 10'000;
  if (std::exchange(instant_, scheduler_.now()) != scheduler_.now()) holds_before_instant_ = holds_;
  if (policy_ == nullptr || holds_ - holds_before_instant_ >= most_holds_at_once) return {};
  const auto outside = Strand::step_outside();
  return policy_->decide(occasion);
}

bool Delayer::hold_first_turn() {
  Scheduler::Turn& turn = scheduler_.ready_.front();
  const Scheduler::Task& task = *turn.task;
  if (std::exchange(turn.is_decided, true) || turn.generation != task.generation) return false;

  const bool is_thread =
      task.thread != nullptr && !task.thread->is_on_driver() && !task.thread->is_paying_for_polls_;
  const bool may_be_late = is_thread || (task.thread == nullptr && !task.owner->is_punctual);
  const Duration jitter = may_be_late ? scheduler_.options_.jitter : Duration{};
  if (is_thread) task.thread->late_until_ = scheduler_.now() + jitter;
  const uint32_t rival = best_rival(1);
  const uint64_t actor = mix(task.owner->id, task.label);
  const Delay delay =
      turn.is_timed ? ask({Occasion::Kind::Timer, actor, actor, jitter, rival})
                    : ask({Occasion::Kind::Turn, actor, actor, if_contested(jitter, rival), rival});
  if (!delay) return false;
  const Happening what = describe(turn);
  keep(what, delay, scheduler_.take_turn());
  return true;
}

void Delayer::keep(const Happening& what, const Delay& delay, Scheduler::Turn turn,
                   std::function<void()> deliver) {
  has_patience_ = has_patience_ || delay.patience > 0;
  held_.emplace(std::pair(scheduler_.now() + delay.time, delay.rank),
                Held{holds_++, delay.patience > 0 ? delay.patience : endless_patience,
                     std::move(turn), std::move(deliver)});
  if (witness_ == nullptr) return;
  const auto outside = Strand::step_outside();
  witness_->is_held(holds_ - 1, what, scheduler_.now());
}

void Delayer::let_go(Queue::iterator entry) {
  Held held = std::move(held_.extract(entry).mapped());
  if (witness_ != nullptr) {
    const auto outside = Strand::step_outside();
    witness_->is_let_go(held.number, scheduler_.now());
  }
  if (!held.deliver) return scheduler_.ready_.push_front(std::move(held.turn));
  const Override depth(scheduler_.depth_, held.turn.depth);
  scheduler_.run_errand(held.deliver);
}

void Delayer::let_impatient_go() {
  const auto is_impatient = [](const auto& entry) { return entry.second.patience == 0; };
  for (auto entry = held_.end();
       (entry = std::ranges::find_if(held_, is_impatient)) != held_.end();)
    let_go(entry);
}

}  // namespace rehearse
