#include "rehearse/scenario/internal/processes.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "rehearse/scenario/internal/run.hpp"

namespace rehearse::detail {
namespace {

constexpr Duration grace_period = std::chrono::seconds(2);

/// Takes those that have answered out of doubt, and goes on asking until the others have gone.
void call_the_roll(Run& run) {
  bool is_open = false;
  for (Endpoint& endpoint : run.bus().graph().endpoints()) {
    endpoint.may_be_dead =
        endpoint.may_be_dead && endpoint.is_alive && !run.bus().transport().is_connected(endpoint);
    is_open = is_open || endpoint.may_be_dead;
  }
  if (!is_open) return;
  run.scheduler().post_at(run.scheduler().now() + std::chrono::milliseconds(10), run.owner(),
                          "discovery", [&run] { call_the_roll(run); });
}

/// Which endpoints were those of a process that has died cannot be told, but by their silence.
void doubt_peers(Run& run) {
  run.scheduler().take_mail();
  for (Endpoint& endpoint : run.bus().graph().endpoints())
    endpoint.may_be_dead = !endpoint.is_local;
  run.bus().transport().doubt_peers();
  call_the_roll(run);
}

}  // namespace

LaunchedProcess::LaunchedProcess(Run& run, const std::string& name,
                                 std::vector<std::string> command, ProcessOptions options)
    : Launch(run, true),
      exit_code_(options.exit_code),
      command_{std::move(command), std::move(options.env), std::move(options.directory)} {
  spawn(name);
}

void LaunchedProcess::spawn(const std::string& name) {
  kill();
  child_ = std::make_unique<ChildProcess>(command_, [this, &mailbox = run().scheduler().mailbox()] {
    mailbox.put([this] { check(); });
  });
  pid_ = child_->pid();
  is_interrupted_ = false;
  note_start(name);
}

std::string LaunchedProcess::output() const {
  return child_ ? earlier_output_ + child_->output() : earlier_output_;
}

void LaunchedProcess::check() {
  const std::optional<int> status = is_interrupted_ ? std::nullopt : child_->exit_status();
  if (!status) return;
  if (WIFEXITED(*status) && exit_code_ == WEXITSTATUS(*status)) return note_exit("returned");
  std::string text = fmt::format("process \"{}\" {}", name(), describe_exit(*status));
  if (exit_code_) {
    text += fmt::format(", and was meant to exit with code {}", *exit_code_);
  } else if (*status == 0) {
    text += " while the scenario ran. If it is meant to, launch it with .exit_code = 0.";
  }
  run().scheduler().fail(text);
}

void LaunchedProcess::interrupt() {
  check();
  if (std::exchange(is_interrupted_, true)) return;
  child_->signal(SIGINT);
  child_->signal(SIGCONT);
}

std::optional<int> LaunchedProcess::kill() {
  if (!child_) return std::nullopt;
  interrupt();
  const std::optional<int> status = child_->exit_status(grace_period);
  earlier_output_ = output();
  earlier_output_.erase(
      0, earlier_output_.size() - std::min(earlier_output_.size(), ChildProcess::kept_output));
  child_.reset();
  return status;
}

std::string LaunchedProcess::end(Verb& /*verb*/) {
  const std::optional<int> status = kill();
  if (!status || WIFSIGNALED(*status)) doubt_peers(run());
  if (!status) return "killed";
  return WIFSIGNALED(*status) && WTERMSIG(*status) != SIGINT ? "crashed" : "stopped";
}

void LaunchedProcess::crash(Verb& /*verb*/) {
  check();
  is_interrupted_ = true;
  child_->signal(SIGKILL);
  kill();
  doubt_peers(run());
}

void LaunchedProcess::stall(bool is_stalled) {
  // It cannot answer discovery afterwards, and the verbs would doubt that it hears or is heard.
  Scheduler& scheduler = run().scheduler();
  const auto is_settled = [this](const Endpoint& peer) {
    return !peer.is_alive || peer.may_be_dead || run().bus().transport().is_connected(peer);
  };
  if (is_stalled && scheduler.can_wait()) {
    scheduler.wait([&] { return std::ranges::all_of(run().bus().graph().endpoints(), is_settled); },
                   scheduler.now() + grace_period);
  }
  if (child_) is_stalled ? child_->suspend() : child_->signal(SIGCONT);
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
  if (lines.empty()) return fmt::format("Process \"{}\" printed nothing.", name());
  return fmt::format("{} of process \"{}\":\n  {}", is_cut ? "Last output" : "Output", name(),
                     fmt::join(lines, "\n  "));
}

}  // namespace rehearse::detail
