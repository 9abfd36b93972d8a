#include "rehearse/kernel/lane.hpp"

#include <algorithm>
#include <utility>

#include "rehearse/kernel/strand.hpp"

namespace rehearse {

bool Lane::serve(const Scheduler::Until& done, Duration deadline) {
  if (scheduler_.is_virtual() && deadline <= scheduler_.now()) Strand::current()->yield();
  for (;;) {
    // Only those that are here now, or a busy lane would never see its deadline.
    for (size_t left = turns_.size(); left > 0 && !done(); --left) {
      Scheduler::Turn turn = std::move(turns_.front());
      turns_.pop_front();
      if (scheduler_.is_due(turn)) scheduler_.run_task(*turn.task, desk_);
      scheduler_.stir();
      scheduler_.wake_driver();
    }
    if (done()) return true;
    if (scheduler_.now() >= deadline) return false;
    if (turns_.empty()) idle_until(deadline);
    if (scheduler_.is_virtual()) continue;

    // The driver does this too, but it may be busy.
    if (scheduler_.take_mail()) scheduler_.wake_driver();
    scheduler_.release_timers(scheduler_.now());
  }
}

void Lane::wake() {
  if (idler_ != nullptr) idler_->wake();
  if (desk_.is_asleep) scheduler_.mailbox_.ring(desk_.bell);
}

void Lane::push(Scheduler::Turn turn) {
  turns_.push_back(std::move(turn));
  wake();
}

void Lane::idle_until(Duration deadline) {
  if (scheduler_.is_virtual()) {
    const Override idle(idler_, Strand::current());
    idler_->block({.what = "work for an executor", .is_idle = true}, deadline);
  } else {
    scheduler_.nap(desk_, scheduler_.next_timer(deadline));
  }
}

}  // namespace rehearse
