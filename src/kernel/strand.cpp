#include "rehearse/kernel/strand.hpp"

#include <utility>

namespace rehearse {
namespace {

thread_local Strand* this_strand = nullptr;

}  // namespace

void Strand::start(Scheduler& scheduler, const Owner& owner, std::string label,
                   std::function<void()> work) {
  scheduler.strands_.emplace_back(new Strand(scheduler, owner, std::move(label), std::move(work)));
}

Strand* Strand::current() { return this_strand; }

Strand::Strand(Scheduler& scheduler, const Owner& owner, std::string label,
               std::function<void()> work)
    : scheduler_(scheduler),
      owner_(owner),
      label_(std::move(label)),
      work_(std::move(work)),
      turn_(std::make_unique<Job>(scheduler, owner, label_, [this] { take_turn(); })) {
  turn_->post();
}

Stop Strand::park(const Scheduler::Until* done, Duration deadline) {
  const auto is_done = [done] { return done != nullptr && (*done)(); };
  for (;;) {
    if (scheduler_.halted()) return Stop::Failed;
    if (is_done()) return Stop::Done;
    done_ = done;
    deadline_ = deadline;
    if (done == nullptr) {
      turn_->post_at(deadline);
    } else {
      // The timer only brings the clock to the deadline. All else that is due then goes first.
      alarm_ = std::make_unique<Job>(scheduler_, owner_, label_, [] {});
      alarm_->post_at(deadline);
    }
    scheduler_.unlocked([this] {
      pass_turn(false);
      await_turn(true);
    });
    if (!is_done() && scheduler_.now() >= deadline) return Stop::Deadline;
  }
}

void Strand::wake_if_done() {
  if (done_ == nullptr) return;
  const bool rested = scheduler_.ready_.empty() || !scheduler_.is_virtual();
  if ((rested && scheduler_.now() >= deadline_) || (*done_)()) {
    done_ = nullptr;
    alarm_.reset();
    turn_->post();
  }
}

void Strand::abandon() {
  turn_.reset();
  alarm_.reset();
  if (thread_.joinable()) thread_.detach();
}

void Strand::take_turn() {
  if (!thread_.joinable()) thread_ = std::thread([self = shared_from_this()] { self->run(); });
  scheduler_.unlocked([this] {
    pass_turn(true);
    await_turn(false);
  });
  if (finished_) thread_.join();
}

void Strand::run() {
  this_strand = this;
  await_turn(true);
  {
    const std::lock_guard lock(scheduler_);
    scheduler_.run_as(owner_, label_, work_);
    finished_ = true;
  }
  pass_turn(false);
}

void Strand::pass_turn(bool to_strand) {
  {
    const std::lock_guard lock(mutex_);
    has_turn_ = to_strand;
  }
  turn_changed_.notify_one();
}

void Strand::await_turn(bool of_strand) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return has_turn_ == of_strand; });
}

}  // namespace rehearse
