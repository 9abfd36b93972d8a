#include "rehearse/scenario/internal/processes.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/scenario/internal/run.hpp"

namespace rehearse::detail {
namespace {

constexpr Duration discovery_timeout = std::chrono::seconds(2);

/// Whether a wait status is that of an orderly end after SIGINT.
bool is_clean_exit(int status, std::optional<int> allowed_code) {
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGINT;
  // A shell and `ros2 run` use the last two to say that SIGINT has ended their child.
  const int code = WEXITSTATUS(status);
  return code == 0 || code == allowed_code || code == 128 + SIGINT || code == 256 - SIGINT;
}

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
                                 std::vector<std::string> command, ProcessOptions options,
                                 const Location& where)
    : Launch(run, true),
      options_(std::move(options)),
      where_(where),
      command_{std::move(command), options_.env, options_.directory} {
  require_non_negative(options_.shutdown_timeout, "shutdown_timeout");
  spawn(name);
}

void LaunchedProcess::spawn(const std::string& name) {
  release_child();
  child_ = std::make_unique<ChildProcess>(command_, [this, &mailbox = run().scheduler().mailbox()] {
    mailbox.put([this] { check(); });
  });
  pid_ = child_->pid();
  interrupted_at_.reset();
  has_exited_on_interrupt_ = false;
  note_start(name);
}

std::string LaunchedProcess::output() const {
  return child_ ? earlier_output_ + child_->output() : earlier_output_;
}

void LaunchedProcess::check() {
  const std::optional<int> status =
      interrupted_at_ || !child_ ? std::nullopt : child_->exit_status();
  if (!status) return;
  if (WIFEXITED(*status) && options_.exit_code == WEXITSTATUS(*status))
    return note_exit("returned");
  std::string text = fmt::format("process \"{}\" {}", name(), describe_exit(*status));
  if (options_.exit_code) {
    text += fmt::format(", and was meant to exit with code {}", *options_.exit_code);
  } else if (*status == 0) {
    text += " while the scenario ran. If it is meant to, launch it with .exit_code = 0.";
  }
  run().scheduler().fail(text);
}

void LaunchedProcess::wait_until(const std::function<bool()>& done, Duration deadline) {
  constexpr Duration poll_interval = std::chrono::milliseconds(5);
  Scheduler& scheduler = run().scheduler();
  while (!done() && scheduler.now() < deadline) {
    if (scheduler.can_wait() && !scheduler.halted()) {
      scheduler.wait(done, scheduler.now() + poll_interval);
    } else {
      scheduler.beat();
      (void)child_->exit_status(poll_interval);
    }
  }
}

void LaunchedProcess::send_interrupt() {
  if (!child_ || interrupted_at_) return;
  wait_until([this] { return !child_ || !child_->is_starting() || run().has_failed(); }, forever);
  check();
  if (!child_) return;
  interrupted_at_ = run().scheduler().now();
  child_->signal(SIGINT);
  child_->signal(SIGCONT);
}

std::optional<int> LaunchedProcess::interrupt_and_wait() {
  send_interrupt();
  if (!child_) return W_EXITCODE(0, SIGINT);
  wait_until([this] { return !is_alive(); },
             *interrupted_at_ + Duration(options_.shutdown_timeout));
  const std::optional<int> status = child_ ? child_->exit_status() : W_EXITCODE(0, SIGINT);
  release_child();
  if (status && !is_clean_exit(*status, options_.exit_code))
    fail_as_unclean(describe_exit(*status) + " while it shut down after SIGINT.");
  return status;
}

void LaunchedProcess::release_child() {
  earlier_output_ = output();
  earlier_output_.erase(
      0, earlier_output_.size() - std::min(earlier_output_.size(), ChildProcess::kept_output));
  child_.reset();
}

void LaunchedProcess::fail_as_unclean(const std::string& how) {
  if (options_.allow_unclean_exit) return;
  run().fail(where_, fmt::format("process \"{}\" {}\nTo accept that, launch it with "
                                 ".allow_unclean_exit = true.",
                                 name(), how));
}

void LaunchedProcess::fail_if_killed() {
  fail_as_unclean(fmt::format(
      "had to be killed, since it was still running {} after SIGINT. If it needs longer, raise "
      ".shutdown_timeout.",
      format_span(options_.shutdown_timeout)));
}

void LaunchedProcess::shut_down() {
  if (!interrupt_and_wait()) fail_if_killed();
}

std::string LaunchedProcess::end(Verb& /*verb*/) {
  const std::optional<int> status = interrupt_and_wait();
  if (!status || WIFSIGNALED(*status)) doubt_peers(run());
  if (!status) return "killed";
  has_exited_on_interrupt_ = ending() == Ending::Interrupt &&
                             (!may_exit() || *status == W_EXITCODE(*options_.exit_code, 0));
  return WIFSIGNALED(*status) && WTERMSIG(*status) != SIGINT ? "crashed" : "stopped";
}

void LaunchedProcess::crash(Verb& /*verb*/) {
  check();
  interrupted_at_ = run().scheduler().now();
  release_child();
  doubt_peers(run());
}

void LaunchedProcess::stall(bool is_stalled) {
  // It cannot answer discovery afterwards, and the verbs would doubt that it hears or is heard.
  Scheduler& scheduler = run().scheduler();
  const auto is_settled = [this](const Endpoint& peer) {
    return !peer.is_alive || peer.may_be_dead || run().bus().transport().is_connected(peer);
  };
  // Its first message can come before the graph has any of its endpoints.
  const auto is_peer = [](const Endpoint& each) { return each.is_alive && !each.is_local; };
  const auto is_discovered = [&, &endpoints = run().bus().graph().endpoints()] {
    return std::ranges::any_of(endpoints, is_peer) && std::ranges::all_of(endpoints, is_settled);
  };
  if (is_stalled && scheduler.can_wait())
    scheduler.wait(is_discovered, scheduler.now() + discovery_timeout);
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
