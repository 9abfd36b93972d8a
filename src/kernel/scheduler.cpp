#include "rehearse/kernel/scheduler.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/core.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/strand.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;

constexpr Duration virtual_epoch = 1'735'689'600s;
constexpr Duration pulse_interval = 100ms;

thread_local const Owner* running_owner = nullptr;

/// Sets a variable until the end of the scope.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

}  // namespace

Scheduler::Scheduler(SchedulerOptions options)
    : options_(std::move(options)), choices_(options_.seed), loops_(options_.zero_time_limit) {}

Scheduler::~Scheduler() {
  for (const std::shared_ptr<Strand>& strand : strands_) strand->abandon();
}

Owner& Scheduler::add_owner(std::string name) {
  return owners_.emplace_back(Owner{.name = std::move(name)});
}

const Owner* Scheduler::current_owner() { return running_owner; }

Duration Scheduler::system_now() const {
  if (is_virtual()) return virtual_epoch + virtual_now_;
  return std::chrono::system_clock::now().time_since_epoch();
}

uint64_t Scheduler::identifier_bits() {
  if (is_virtual()) return choices_.identifier_bits();
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

void Scheduler::post_at(Duration time, const Owner& owner, std::string label,
                        std::function<void()> work) {
  set_timer(std::make_shared<Task>(Task{&owner, std::move(label), std::move(work)}), time);
}

void Scheduler::take_mail() {
  if (!mailbox_.has_mail()) return;
  for (const Mailbox::Letter& letter : mailbox_.take()) letter();
  ++activity_;
}

bool Scheduler::can_wait() const {
  return Strand::current() != nullptr || (std::this_thread::get_id() == driver_ && !waiting_);
}

Stop Scheduler::wait(const Until& done, Duration deadline) {
  if (!can_wait()) {
    throw UsageError(
        "it waits, and only the scenario's body and the handlers of mock actions can wait, "
        "not other callbacks or threads");
  }
  if (Strand* strand = Strand::current()) return strand->park(&done, deadline);

  const Override waiting(waiting_, true);
  // A real clock does not stop for work. What is ready at the deadline still runs, but no more.
  std::optional<size_t> overtime;
  for (;;) {
    if (options_.pulse != nullptr) options_.pulse->store(++beats_, std::memory_order_relaxed);
    const Duration time = now();
    take_mail();
    release_timers(time);
    if (!strands_.empty()) wake_strands();
    if (halted_) return Stop::Failed;
    if (done()) return Stop::Done;

    if (time >= deadline) {
      if (ready_.empty()) return Stop::Deadline;
      if (!is_virtual()) {
        if (!overtime) overtime = ready_.size();
        if ((*overtime)-- == 0) return Stop::Deadline;
      }
    }
    if (ready_.empty()) {
      idle_until(timers_.empty() ? deadline : std::min(deadline, timers_.begin()->first));
    } else {
      run_next();
    }
  }
}

Stop Scheduler::sleep_until(Duration deadline) {
  if (Strand* strand = Strand::current()) return strand->park(nullptr, deadline);
  return wait([] { return false; }, deadline);
}

Stop Scheduler::settle() {
  return wait([this] { return ready_.empty(); }, now() + forever);
}

void Scheduler::fail(const std::string& what) {
  if (std::exchange(halted_, true)) return;
  if (options_.on_failure) options_.on_failure(what);
}

void Scheduler::set_timer(const std::shared_ptr<Task>& task, Duration time) {
  clear_timer(*task);
  if (time <= now()) {
    enqueue(task);
  } else {
    task->timer = timers_.emplace(time, task);
  }
}

void Scheduler::clear_timer(Task& task) {
  if (const auto timer = std::exchange(task.timer, std::nullopt)) timers_.erase(*timer);
}

void Scheduler::release_timers(Duration now) {
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const std::shared_ptr<Task> task = timers_.begin()->second;
    clear_timer(*task);
    enqueue(task);
  }
}

void Scheduler::wake_strands() {
  std::erase_if(strands_, [](const auto& strand) { return strand->finished(); });
  for (const std::shared_ptr<Strand>& strand : strands_) strand->wake_if_done();
}

void Scheduler::run_next() {
  if (const size_t chosen = choices_.pick(ready_.size()); chosen != 0) {
    std::swap(ready_.front(), ready_[chosen]);
  }
  const Turn turn = std::move(ready_.front());
  ready_.pop_front();

  const Task& task = *turn.task;
  if (turn.generation == task.generation && !task.owner->stopped) {
    ++activity_;
    if (is_virtual()) {
      if (auto loop = loops_.note(turn.depth, task.label, task.owner->name)) return fail(*loop);
    }
    const Override depth(depth_, turn.depth);
    run_as(*task.owner, task.label, task.work);
  }
  if (!retired_.empty()) std::exchange(retired_, {}).clear();
  if (ready_.empty()) loops_.reset();
}

void Scheduler::run_as(const Owner& owner, const std::string& label,
                       const std::function<void()>& work) {
  const Override running(running_owner, &owner);
  try {
    work();
  } catch (const RunEnded&) {
    halt();
  } catch (...) {
    fail(fmt::format("{}, handling {}: {}", owner.name, label, describe_current_exception()));
  }
}

void Scheduler::idle_until(Duration time) {
  if (is_virtual()) {
    if (time > 2 * forever) return fail("virtual time ran past 200 years");
    virtual_now_ = time;
    return;
  }
  const Override asleep(asleep_, true);
  unlocked([&] { mailbox_.sleep_for(std::min(time - now(), pulse_interval)); });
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
