#include "rehearse/scenario/isolation/internal/child.hpp"

#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include <fmt/format.h>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/scenario/internal/performance.hpp"
#include "rehearse/scenario/internal/run.hpp"
#include "rehearse/threads/heap.hpp"
#include "rehearse/threads/stack.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' name.
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

namespace rehearse {
namespace {

BlackBox* black_box = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

std::string mention_owner(const Strand* strand) {
  const Owner* owner = Scheduler::current_owner();
  Run* run = Run::current();
  if (run == nullptr) return "";
  if (strand != nullptr && strand->kind() == StrandKind::Thread)
    return fmt::format("In {}.", strand->name());
  if (owner == nullptr || owner == &run->owner()) return "";
  if (strand == nullptr) return fmt::format("In a thread of {}.", owner->name);
  return fmt::format("In a callback of {}.", owner->name);
}

class Forwarder : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.passed()) return;
    std::string text = part.message();
    if (const std::string owner = mention_owner(Strand::current()); !owner.empty())
      text += "\n" + owner;
    black_box->write_verdict({part.type(), part.file_name() != nullptr ? part.file_name() : "",
                              part.line_number(), text});
    // A failed verb has told the recordings itself.
    if (Run* run = Run::current();
        run != nullptr && part.failed() && run->is_sim() && !run->has_failed())
      run->recordings().note_failure(text);
  }
};

/// This allocates, in a process that may be broken. If that wedges it, the alarm ends it, and the
/// parent falls back on the headlines.
void leave_last_words(bool with_stack) {
  static std::atomic<bool> has_spoken = false;
  if (black_box->instruments().finished || has_spoken.exchange(true)) return;
  (void)std::signal(SIGALRM, SIG_DFL);
  alarm(5);
  if (Run* run = Run::current(); run != nullptr && !run->settings().is_silent) {
    const Strand* strand = Strand::current();
    const auto outside = Strand::step_outside();
    std::string place = mention_owner(strand);
    if (const std::string stack = with_stack ? describe_stack(current_stack(), "  ") : "";
        !stack.empty()) {
      place += (place.empty() ? "Stack:" : " Stack:") + stack;
    }
    black_box->write_context((place.empty() ? "" : place + "\n\n") + run->context());
  }
  alarm(0);
}

/// Of the innermost frames. Those outside the run differ between runs of one seed, and of an
/// address only its place in a page is the same in every process.
uint64_t digest_of_stack() {
  struct Walk {
    uint64_t digest = 0;
    int frames_left = 12;
  } walk;
  const auto outside = Strand::step_outside();
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [digest, frames_left] = *static_cast<Walk*>(data);
        const auto run = reinterpret_cast<uintptr_t>(&Performance::give);
        if (_Unwind_GetRegionStart(frame) == run) return _URC_END_OF_STACK;
        digest = mix(digest, _Unwind_GetIP(frame) % 4096);
        return --frames_left > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.digest;
}

void note_memory_error(const void* fault_address) {
  const auto outside = Strand::step_outside();
  const std::optional<threads::MemoryError> error = threads::find_memory_error(fault_address);
  if (!error) return;
  const Run* run = Run::current();
  const bool is_read = run != nullptr && !run->settings().is_silent;
  black_box->write_memory_error(
      {error->what, error->free.id, is_read ? describe(error->free) : ""});
}

void on_early_end() { leave_last_words(true); }

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  // It is the thread whose turn it is that hangs.
  if (Run* run = Run::current(); run != nullptr && signal == hang_signal()) {
    const pid_t active = run->scheduler().active().tid();
    if (active != gettid() && tgkill(getpid(), active, signal) == 0) return;
  }
  int none = 0;
  if (black_box->instruments().fatal_signal.compare_exchange_strong(none, signal)) {
    // First, since unwinding can crash after a jump to a bad address.
    note_memory_error(signal == SIGSEGV ? info->si_addr : nullptr);
    black_box->instruments().crash_site = digest_of_stack();
  }
  // A sanitizer prints the stack of a fault itself, and its signal stack is too small for libdw.
  leave_last_words(signal != SIGSEGV || __sanitizer_set_death_callback == nullptr);
  // Returning repeats a fault, this time into the default action or a sanitizer's report.
  sigaction(signal, &earlier_actions.at(signal), nullptr);
  if (info->si_code <= 0 || signal == SIGTRAP) (void)raise(signal);
}

/// An exception has left a thread, or a destructor.
[[noreturn]] void on_terminate() {
  Run* run = Run::current();
  if (run == nullptr || (!std::current_exception() && !run->has_failed())) std::abort();
  if (!run->has_failed()) {
    black_box->write_verdict({testing::TestPartResult::kFatalFailure, run->place().file,
                              run->place().line,
                              "a thread or a destructor " + describe_current_exception()});
    leave_last_words(true);
  }
  end_failed_run();
}

void catch_signals() {
  use_signal_stack();
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, hang_signal()}) {
    action.sa_flags = SA_SIGINFO | (signal == SIGSEGV ? SA_ONSTACK : 0);
    sigaction(signal, &action, &earlier_actions.at(signal));
  }
}

}  // namespace

void end_failed_run() {
  leave_last_words(false);
  black_box->instruments().finished = true;
  (void)std::fflush(nullptr);
  _exit(0);
}

void end_run_at_free(uint64_t free_id) {
  threads::call_at_free(free_id, [] {
    const Strand& strand = *Strand::current();
    const auto outside = Strand::step_outside();
    black_box->write_memory_error(
        {"", 0,
         fmt::format("The block was freed at {}, by {}:{}",
                     format_instant(strand.scheduler().now()), strand.name(),
                     describe_stack(current_stack(), "  "))});
    _exit(0);
  });
}

void report_to(BlackBox& box) {
  black_box = &box;
  // The parent prints the verdicts.
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new Forwarder);

  catch_signals();
  std::set_terminate(on_terminate);
  checked(-std::atexit(on_early_end), "atexit");
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(on_early_end);
}

}  // namespace rehearse
