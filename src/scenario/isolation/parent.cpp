#include "rehearse/scenario/isolation/internal/parent.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include <fmt/format.h>

#include "rehearse/scenario/isolation/internal/child.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 50ms;
constexpr auto time_for_last_words = 6s;

/// A name in /proc/<process>/status, such as "TracerPid:", has its value beside it.
std::string read_status(const std::string& process, std::string_view key) {
  std::ifstream status("/proc/" + process + "/status");
  std::string word;
  while (status >> word && word != key) continue;
  return status >> word ? word : "";
}

bool is_debugged(const std::string& process) {
  const std::string tracer = read_status(process, "TracerPid:");
  if (tracer == "0") return false;
  const std::string name = read_status(tracer, "Name:");
  return name.find("gdb") != std::string::npos || name.find("lldb") != std::string::npos;
}

class Watchdog {
 public:
  Watchdog(pid_t child, const ChildOptions& options, const std::atomic<uint64_t>& pulse)
      : child_(child), options_(options), pulse_(pulse) {}

  /// Returns the child's wait status.
  int wait() {
    // Time is counted in ticks, so that none passes while the test is suspended.
    return await_exit(child_, tick, [this] { count_tick(); });
  }

  [[nodiscard]] Outcome::End end() const { return end_; }
  [[nodiscard]] Duration longest_stall() const { return longest_stall_; }

  /// Why the child was ended, if it was.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  void count_tick() {
    total_ += tick;
    const uint64_t pulse = pulse_.load(std::memory_order_relaxed);
    stalled_ += tick;
    if (std::exchange(last_pulse_, pulse) != pulse)
      longest_stall_ = std::max(longest_stall_, std::exchange(stalled_, 0s));
    if (!complaint_.empty()) {
      if (total_ > kill_at_) kill(child_, SIGKILL);
    } else if (stalled_ >= options_.hang_limit) {
      stop(Outcome::End::Hung, fmt::format("the scenario hung: for {} of real time, its body, a "
                                           "callback or a thread was in a loop "
                                           "or a system call that Rehearse cannot see. If it needs "
                                           "that long, raise .hang_limit.",
                                           format_span(options_.hang_limit)));
    } else if (total_ >= options_.time_limit) {
      stop(Outcome::End::OutOfTime,
           fmt::format(
               "the scenario was still running after {} of real time. If it needs that long, raise "
               ".time_limit.",
               format_span(options_.time_limit)));
    }
  }

  void stop(Outcome::End end, std::string complaint) {
    if (is_debugged(std::to_string(child_))) return;
    end_ = end;
    complaint_ = std::move(complaint);
    kill_at_ = total_ + time_for_last_words;
    tgkill(child_, child_, hang_signal());
  }

  pid_t child_;
  const ChildOptions& options_;
  const std::atomic<uint64_t>& pulse_;
  uint64_t last_pulse_ = 0;
  Duration total_{};
  Duration stalled_{};
  Duration longest_stall_{};
  Duration kill_at_{};
  Outcome::End end_ = Outcome::End::ByItself;
  std::string complaint_;
};

/// What was wrong with the way in which the child ended. Empty if nothing was.
std::string judge_end(int status, const Outcome& outcome,
                      const BlackBox::Instruments& instruments) {
  if (outcome.memory_error) return outcome.memory_error->what;
  if (instruments.fatal_signal != 0) {
    return "the scenario crashed with " + describe_signal(instruments.fatal_signal);
  }
  if (!instruments.finished) {
    return fmt::format("the scenario's process {} before the scenario ended",
                       describe_exit(status));
  }
  if (status == 0) return "";
  return fmt::format(
      "the scenario's process {} after the scenario ended. A leak checker or a static destructor "
      "may say why above.",
      describe_exit(status));
}

[[noreturn]] void be_child(const ChildOptions& options, BlackBox& box,
                           const std::function<void(BlackBox&)>& work) noexcept {
  if (options.is_silent) {
    const FileDescriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    dup2(nowhere.get(), STDOUT_FILENO);
    dup2(nowhere.get(), STDERR_FILENO);
  }
  report_to(box);
  work(box);
  box.instruments().finished = true;
  if (!options.runs_exit_handlers) {
    (void)std::fflush(nullptr);
    _exit(0);
  }
  // Otherwise not _exit: coverage is written, and leaks are checked, by exit handlers.
  std::exit(0);
}

}  // namespace

Outcome run_in_child(const ChildOptions& options, Place place,
                     const std::function<void(BlackBox&)>& work) {
  BlackBox box;
  std::cout.flush();
  const pid_t child = fork_dependent();
  if (child == 0) be_child(options, box, work);

  Watchdog watchdog(child, options, box.instruments().pulse);
  const int status = watchdog.wait();
  Outcome outcome = box.read();
  outcome.end = watchdog.end();
  outcome.longest_stall = watchdog.longest_stall();
  const std::string problem = watchdog.complaint().empty()
                                  ? judge_end(status, outcome, box.instruments())
                                  : watchdog.complaint();
  if (!problem.empty()) {
    outcome.verdicts.push_back(
        {testing::TestPartResult::kFatalFailure, place.file, place.line, problem});
  }
  return outcome;
}

bool has_other_threads() { return read_status("self", "Threads:") != "1"; }

bool is_being_debugged() { return is_debugged("self"); }

}  // namespace rehearse
