#include "rehearse/scenario/isolation/internal/parent.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include <fmt/core.h>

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
  Watchdog(pid_t child, const ScenarioOptions& options, const std::atomic<uint64_t>& pulse)
      : child_(child), options_(options), pulse_(pulse) {}

  /// Returns the child's wait status.
  int wait() {
    const FileDescriptor exit(static_cast<int>(syscall(SYS_pidfd_open, child_, 0)));
    int status = 0;
    // Time is counted in ticks, so that none passes while the test is suspended.
    while (checked(waitpid(child_, &status, WNOHANG), "waitpid") == 0) {
      pollfd source{exit.get(), POLLIN, 0};
      if (poll(&source, 1, tick.count()) == 0) count_tick();
    }
    return status;
  }

  /// Why the child was ended, if it was.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  void count_tick() {
    total_ += tick;
    const uint64_t pulse = pulse_.load(std::memory_order_relaxed);
    stalled_ = std::exchange(last_pulse_, pulse) == pulse ? stalled_ + tick : 0s;
    if (!complaint_.empty()) {
      if (total_ > kill_at_) kill(child_, SIGKILL);
    } else if (stalled_ >= Duration(options_.hang_limit)) {
      end(fmt::format(
          "the scenario hung: for {} of real time, its body, a callback or a thread was in a loop "
          "or a "
          "system call that Rehearse cannot see. If it needs that long, raise .hang_limit.",
          format_span(options_.hang_limit)));
    } else if (total_ >= Duration(options_.time_limit)) {
      end(fmt::format(
          "the scenario was still running after {} of real time. If it needs that long, raise "
          ".time_limit.",
          format_span(options_.time_limit)));
    }
  }

  void end(std::string complaint) {
    if (is_debugged(std::to_string(child_))) return;
    complaint_ = std::move(complaint);
    kill_at_ = total_ + time_for_last_words;
    tgkill(child_, child_, hang_signal());
  }

  pid_t child_;
  const ScenarioOptions& options_;
  const std::atomic<uint64_t>& pulse_;
  uint64_t last_pulse_ = 0;
  Duration total_{};
  Duration stalled_{};
  Duration kill_at_{};
  std::string complaint_;
};

/// What was wrong with the way in which the child ended. Empty if nothing was.
std::string judge_end(int status, const BlackBox::Instruments& instruments) {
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

[[noreturn]] void be_child(pid_t parent, bool had_threads, BlackBox& box,
                           const std::function<void(BlackBox&)>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  report_to(box);
  work(box);
  box.instruments().finished = true;
  // The parent's threads are not in this process, and a static destructor would try to join them.
  if (had_threads) {
    (void)std::fflush(nullptr);
    _exit(0);
  }
  // Otherwise not _exit: coverage is written, and leaks are checked, by exit handlers.
  std::exit(0);
}

}  // namespace

Outcome run_in_child(const ScenarioOptions& options, Place place,
                     const std::function<void(BlackBox&)>& work) {
  BlackBox box;
  std::cout.flush();
  (void)std::fflush(nullptr);
  const pid_t parent = getpid();
  const bool has_threads = read_status("self", "Threads:") != "1";
  const pid_t child = checked(fork(), "fork");
  if (child == 0) be_child(parent, has_threads, box, work);

  Watchdog watchdog(child, options, box.instruments().pulse);
  const int status = watchdog.wait();
  Outcome outcome = box.read();
  const std::string problem =
      watchdog.complaint().empty() ? judge_end(status, box.instruments()) : watchdog.complaint();
  if (!problem.empty()) {
    outcome.verdicts.push_back(
        {testing::TestPartResult::kFatalFailure, place.file, place.line, problem});
  }
  return outcome;
}

bool is_being_debugged() { return is_debugged("self"); }

}  // namespace rehearse
