#include "rehearse/scenario/internal/processes.hpp"

#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <sstream>
#include <utility>

#include <fmt/format.h>

namespace rehearse::detail {
namespace {

constexpr Duration grace_period = std::chrono::seconds(2);

ChildProcess::Command command_for(std::vector<std::string> arguments, ProcessOptions options) {
  return {std::move(arguments), std::move(options.env), std::move(options.directory)};
}

}  // namespace

LaunchedProcess::LaunchedProcess(Scheduler& scheduler, std::string name,
                                 std::vector<std::string> command, ProcessOptions options)
    : scheduler_(scheduler),
      name_(std::move(name)),
      exit_code_(options.exit_code),
      child_(std::make_unique<ChildProcess>(
          command_for(std::move(command), std::move(options)),
          [this] { scheduler_.mailbox().put([this] { check(); }); })),
      pid_(child_->pid()) {}

std::string LaunchedProcess::output() const { return child_ ? child_->output() : final_output_; }

void LaunchedProcess::check() const {
  const std::optional<int> status = is_interrupted_ ? std::nullopt : child_->exit_status();
  if (!status || (WIFEXITED(*status) && exit_code_ == WEXITSTATUS(*status))) return;
  std::string text = fmt::format("process \"{}\" {}", name_, describe_exit(*status));
  if (exit_code_) {
    text += fmt::format(", and was meant to exit with code {}", *exit_code_);
  } else if (*status == 0) {
    text += " while the scenario ran. If it is meant to, launch it with .exit_code = 0.";
  }
  scheduler_.fail(text);
}

void LaunchedProcess::interrupt() {
  check();
  if (!std::exchange(is_interrupted_, true)) child_->signal(SIGINT);
}

void LaunchedProcess::stop() {
  if (!child_) return;
  interrupt();
  (void)child_->exit_status(grace_period);
  final_output_ = child_->output();
  child_.reset();
}

std::string LaunchedProcess::report() const {
  constexpr size_t most_lines = 40;
  constexpr size_t longest_line = 500;
  std::istringstream text(output());
  std::deque<std::string> lines;
  bool is_cut = false;
  for (std::string line; std::getline(text, line);) {
    lines.push_back(line.size() > longest_line ? line.substr(0, longest_line) + "..." : line);
    if (lines.size() <= most_lines) continue;
    lines.pop_front();
    is_cut = true;
  }
  if (lines.empty()) return fmt::format("Process \"{}\" printed nothing.", name_);
  return fmt::format("{} of process \"{}\":\n  {}", is_cut ? "Last output" : "Output", name_,
                     fmt::join(lines, "\n  "));
}

}  // namespace rehearse::detail
