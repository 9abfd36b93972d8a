// A loop such as `while (flag.test_and_set()) {}` makes no call at which threads could switch. So a
// timer samples the running thread's registers and stack. A loop that computes keeps showing new
// states. One that only ever repeats a few cannot end by itself, so it makes no difference when it
// is interrupted, and the run stays deterministic.

#include "rehearse/threads/spin_loops.hpp"

#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <span>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/kernel/policy.hpp"
#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name.
extern "C" void* __libc_stack_end;

namespace rehearse::threads {
namespace {

using namespace std::chrono_literals;

// Debuggers pass both signals on without stopping.

/// Handled on the signal stack, or its frames would change the thread's uninitialized variables.
constexpr int sampling_signal = SIGVTALRM;
/// Handled on the thread's own stack, since the driver runs tasks while it is blocked.
constexpr int blocking_signal = SIGURG;

[[gnu::no_sanitize_address]] uint64_t digest_of(uint64_t digest, const void* start, size_t bytes) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;
  const auto* words = static_cast<const Word*>(start);
  for (size_t i = 0; i < bytes / sizeof(Word); ++i) {
    digest = (digest ^ words[i]) * 0x9E37'79B9'7F4A'7C15;
    digest ^= digest >> 32;
  }
  return digest;
}

struct Sample {
  uintptr_t instruction;
  /// Of the registers and the stack.
  uint64_t state;
};

// NOLINTBEGIN(performance-no-int-to-ptr): registers hold addresses as numbers.
/// Nothing if the thread is on a stack that is not its own, or is in a system call, where it may
/// be waiting for something outside the process.
std::optional<Sample> take_sample(const mcontext_t& registers) {
#if defined(__x86_64__)
  constexpr std::array<uint8_t, 2> system_call{0x0F, 0x05};
  constexpr size_t red_zone = 128;
  const uintptr_t instruction = registers.gregs[REG_RIP];
  const uintptr_t stack = registers.gregs[REG_RSP] - red_zone;
  uint64_t state = digest_of(0, registers.gregs, (REG_RIP + 1) * sizeof(greg_t));
  state = digest_of(state, registers.fpregs->_st, sizeof registers.fpregs->_st);
  state = digest_of(state, registers.fpregs->_xmm, sizeof registers.fpregs->_xmm);
#elif defined(__aarch64__)
  constexpr std::array<uint8_t, 4> system_call{0x01, 0x00, 0x00, 0xD4};
  // The first record after the general registers has the floating-point ones.
  constexpr size_t size_of_fpsimd_context = 528;
  const uintptr_t instruction = registers.pc;
  const uintptr_t stack = registers.sp;
  uint64_t state = digest_of(instruction, registers.regs, sizeof registers.regs);
  state = digest_of(state, registers.__reserved, size_of_fpsimd_context);
#else
#error "Rehearse supports x86-64 and aarch64"
#endif
  // glibc puts a thread's descriptor above its stack. That of the main thread is elsewhere.
  constexpr size_t most_bytes = size_t{256} << 10;
  const uintptr_t top =
      pthread_self() > stack ? pthread_self() : reinterpret_cast<uintptr_t>(__libc_stack_end);
  if (top - stack > most_bytes) return std::nullopt;
  // A call that will be restarted is the next instruction, and any other is the previous one.
  const auto is_call_at = [&](uintptr_t address) {
    return std::ranges::equal(system_call,
                              std::span(reinterpret_cast<uint8_t*>(address), system_call.size()));
  };
  const bool is_first_in_page = instruction % 4096 < system_call.size();
  if (is_call_at(instruction) ||
      (!is_first_in_page && is_call_at(instruction - system_call.size())))
    return std::nullopt;
  return Sample{instruction, digest_of(state, reinterpret_cast<void*>(stack), top - stack)};
}
// NOLINTEND(performance-no-int-to-ptr)

/// A hash set that does not allocate, since a signal handler cannot. It cannot hold 0.
class FixedSet {
 public:
  [[nodiscard]] bool contains(uint64_t value) const { return slots_[slot_for(value)] != 0; }
  [[nodiscard]] bool is_full() const { return size_ == slots_.size() * 3 / 4; }

  void add(uint64_t value) {
    if (is_full() || contains(value)) return;
    slots_[slot_for(value)] = value;
    ++size_;
  }

  void clear() {
    if (std::exchange(size_, 0) > 0) slots_ = {};
  }

 private:
  [[nodiscard]] size_t slot_for(uint64_t value) const {
    size_t slot = value % slots_.size();
    while (slots_[slot] != 0 && slots_[slot] != value) slot = (slot + 1) % slots_.size();
    return slot;
  }

  std::array<uint64_t, 4096> slots_{};
  size_t size_ = 0;
};

/// Signals one thread within microseconds. The timer on CPU time has only the kernel's ticks.
class FastTimer {
 public:
  [[nodiscard]] bool is_running() const { return is_running_; }
  [[nodiscard]] bool is_due() const { return real_time() >= due_; }

  /// For the calling thread.
  void start() {
    if (!is_running_) {
      sigevent event{};
      event.sigev_notify = SIGEV_THREAD_ID;
      event.sigev_signo = sampling_signal;
      event._sigev_un._tid = gettid();
      is_running_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
    }
    // Most of the interval must be left, or the thread would not run between two samples.
    for (Duration interval = 30us; is_running_; interval *= 2) {
      due_ = real_time() + interval;
      const itimerspec once{{}, {due_ / 1s, (due_ % 1s).count()}};
      (void)timer_settime(timer_, TIMER_ABSTIME, &once, nullptr);
      if (due_ - real_time() > interval / 2) break;
    }
  }

  void stop() {
    if (std::exchange(is_running_, false)) (void)timer_delete(timer_);
  }

 private:
  static Duration real_time() {
    timespec now{};
    libc().clock_gettime(CLOCK_MONOTONIC, &now);
    return from_timespec(now);
  }

  timer_t timer_{};
  Duration due_{};
  bool is_running_ = false;
};

/// Where threads have been seen to spin. A thread that is found there is sampled quickly at once.
constinit FixedSet spinning_instructions;

/// Follows the samples of the thread whose turn it is.
class SpinDetector {
 public:
  void on_sample(const ucontext_t& context) {
    Strand* self = Strand::current();
    if (self == nullptr || !is_capturing || must_block_ ||
        (timer_.is_running() && !timer_.is_due()))
      return;
    const bool has_switched = std::exchange(strand_, self) != self;
    const bool has_called = std::exchange(calls_, intercepted_calls) != intercepted_calls;
    if (has_switched || has_called || !self->is_in_code_under_test()) return forget();

    const std::optional<Sample> taken = take_sample(context.uc_mcontext);
    if (!taken || states_.is_full()) return forget();
    const Sample& sample = *taken;
    if (!states_.contains(sample.state)) return note_new_state(sample);
    spinning_instructions.add(sample.instruction);
    // A thread must not be interrupted while it updates a shared_ptr's count without atomics.
    if (std::exchange(are_all_captured, false)) __libc_single_threaded = 0;

    constexpr int repeats_in_a_spin = 48;
    repeats_of_blocked_ = blocked_states_.contains(sample.state) ? repeats_of_blocked_ + 1 : 0;
    if (++repeats_ < repeats_in_a_spin && !is_same_spin()) return timer_.start();
    timer_.stop();
    // A thread that masks this signal cannot be blocked, and must not stop the sampling of others.
    if (sigismember(&context.uc_sigmask, blocking_signal) == 1) return forget();
    must_block_ = true;
    // It is masked until this handler returns.
    (void)raise(blocking_signal);
  }

  void block() {
    Strand* self = Strand::current();
    if (self != strand_ || !must_block_) return;
    // The detector follows other threads in the meantime.
    const FixedSet states = states_;
    const bool is_same = is_same_spin();
    forget();
    must_block_ = false;
    if (is_inside_loader()) return;
    self->block_in_spin(is_same);

    sigset_t sampling;
    sigemptyset(&sampling);
    sigaddset(&sampling, sampling_signal);
    pthread_sigmask(SIG_BLOCK, &sampling, nullptr);
    forget();
    states_ = blocked_states_ = states;
    strand_ = self;
    calls_ = intercepted_calls;
    timer_.start();
  }

 private:
  /// To see that a thread is still in the loop in which it blocked takes less evidence.
  [[nodiscard]] bool is_same_spin() const { return repeats_of_blocked_ >= 4; }

  void note_new_state(const Sample& sample) {
    states_.add(sample.state);
    repeats_ = repeats_of_blocked_ = 0;
    if (timer_.is_running() || spinning_instructions.contains(sample.instruction)) timer_.start();
  }

  void forget() {
    timer_.stop();
    states_.clear();
    blocked_states_.clear();
    repeats_ = repeats_of_blocked_ = 0;
  }

  FastTimer timer_;
  /// The thread, and `intercepted_calls`, at the last sample.
  const Strand* strand_ = nullptr;
  uint64_t calls_ = 0;
  /// Those seen since the thread's last call, and those of the loop in which it last blocked.
  FixedSet states_;
  FixedSet blocked_states_;
  /// How many samples in a row were among each of those.
  int repeats_ = 0;
  int repeats_of_blocked_ = 0;
  bool must_block_ = false;
};

constinit SpinDetector spin_detector;

void on_sampling_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const Override same_errno(errno, 0);
  spin_detector.on_sample(*static_cast<ucontext_t*>(context));
}

void on_blocking_signal(int /*signal*/) {
  const Override same_errno(errno, 0);
  spin_detector.block();
}

}  // namespace

void detect_spin_loops() {
  use_signal_stack();
  struct sigaction sampling{};
  sampling.sa_sigaction = on_sampling_signal;
  sampling.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaddset(&sampling.sa_mask, blocking_signal);
  sigaction(sampling_signal, &sampling, nullptr);
  struct sigaction blocking{};
  blocking.sa_handler = on_blocking_signal;
  blocking.sa_flags = SA_NODEFER | SA_RESTART;
  sigaction(blocking_signal, &blocking, nullptr);
  // It counts only the time in user code, so it interrupts no system call that waits.
  const timeval period{.tv_sec = 0, .tv_usec = 1000};
  const itimerval timer{period, period};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace rehearse::threads
