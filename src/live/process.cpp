#include "rehearse/live/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/live/internal/keeper.hpp"

namespace rehearse {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::map<std::string, std::string> additions) {
  additions.emplace("RCUTILS_COLORIZED_OUTPUT", "0");
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : additions) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::optional<int> receive(const FileDescriptor& socket) {
  int value = 0;
  if (TEMP_FAILURE_RETRY(read(socket.get(), &value, sizeof value)) <= 0) return std::nullopt;
  return value;
}

/// Whether the main thread of a process or of one of its descendants can run, or waits for a disk.
bool is_busy(pid_t pid) {
  const std::string folder = fmt::format("/proc/{0}/task/{0}/", pid);
  std::string stat;
  std::getline(std::ifstream(folder + "stat"), stat);
  // The state follows the program's name, which is in parentheses.
  const std::string state = stat.substr(stat.rfind(')') + 1, 2);
  if (state == " R" || state == " D") return true;
  std::ifstream children(folder + "children");
  for (pid_t child = 0; children >> child;) {
    if (is_busy(child)) return true;
  }
  return false;
}

/// Samples a new process to tell when it has started. See `ChildProcess::is_starting`.
class StartupSampler {
 public:
  static constexpr std::chrono::milliseconds period{5};

  /// Takes a sample if one is due.
  bool has_started(pid_t pid) {
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_sample_) {
      next_sample_ = now + period;
      idle_ = std::max<Duration>(idle_ + (is_busy(pid) ? -period : period), {});
    }
    return idle_ >= std::chrono::milliseconds(200) || now - start_ >= std::chrono::seconds(5);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point next_sample_ = start_;
  Duration idle_{};
};

}  // namespace

ChildProcess::ChildProcess(Command command, std::function<void()> on_exit)
    : on_exit_(std::move(on_exit)) {
  if (command.arguments.empty()) throw UsageError("the command is empty");
  if (!command.directory.empty() && !std::filesystem::is_directory(command.directory)) {
    throw UsageError(fmt::format("\"{}\" is not a directory", command.directory));
  }

  // On a terminal programs flush each line, so their last words are there when they crash.
  std::array<int, 2> ends{};
  termios raw{};
  cfmakeraw(&raw);
  checked(openpty(ends.data(), &ends[1], nullptr, &raw, nullptr), "openpty");
  terminal_ = FileDescriptor(ends[0]);
  const FileDescriptor their_terminal(ends[1]);
  fcntl(terminal_.get(), F_SETFL, O_NONBLOCK);
  fcntl(terminal_.get(), F_SETFD, FD_CLOEXEC);

  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  control_ = FileDescriptor(ends[0]);
  {
    const FileDescriptor their_control(ends[1]);
    std::vector<std::string> variables = environment_with(std::move(command.environment));
    const std::vector<char*> arguments = pointers_to(command.arguments);
    const std::vector<char*> environment = pointers_to(variables);
    keeper_ = checked(_Fork(), "fork");
    if (keeper_ == 0) {
      run_keeper({.arguments = arguments.data(),
                  .environment = environment.data(),
                  .directory = command.directory.empty() ? nullptr : command.directory.c_str(),
                  .output = their_terminal.get(),
                  .control = their_control.get()});
    }
  }

  pid_ = receive(control_).value_or(-ECHILD);
  if (pid_ < 0) {
    dismiss_keeper();
    throw UsageError(fmt::format("cannot start \"{}\": {}", command.arguments.front(),
                                 std::generic_category().message(-pid_)));
  }
  monitor_ = std::thread([this] { monitor(); });
}

ChildProcess::~ChildProcess() {
  dismiss_keeper();
  monitor_.join();
}

void ChildProcess::signal(int number) const {
  send(control_.get(), &number, sizeof number, MSG_NOSIGNAL);
}

void ChildProcess::suspend() {
  // One that had stopped already, as under a debugger, does not say so again.
  constexpr auto patience = std::chrono::seconds(5);
  std::unique_lock lock(mutex_);
  signal(SIGSTOP);
  changed_.wait_for(lock, patience,
                    [this, before = suspensions_] { return status_ || suspensions_ != before; });
}

std::optional<int> ChildProcess::exit_status(Duration patience) const {
  std::unique_lock lock(mutex_);
  if (patience > Duration{})
    changed_.wait_for(lock, patience, [this] { return status_.has_value(); });
  return status_;
}

std::string ChildProcess::output() const {
  const std::lock_guard lock(mutex_);
  return output_.substr(output_.size() - std::min(output_.size(), kept_output));
}

void ChildProcess::monitor() {
  std::array<pollfd, 2> sources{{{terminal_.get(), POLLIN, 0}, {control_.get(), POLLIN, 0}}};
  StartupSampler startup;
  for (bool keeper_lives = true; keeper_lives;) {
    if (is_starting_ && startup.has_started(pid_)) is_starting_ = false;
    const int timeout = is_starting_ ? static_cast<int>(StartupSampler::period.count()) : -1;
    if (poll(sources.data(), sources.size(), timeout) < 0) continue;
    read_output();
    if ((sources[0].revents & POLLHUP) != 0) sources[0].fd = -1;
    if (sources[1].revents == 0) continue;

    const std::optional<int> status = receive(control_);
    keeper_lives = status.has_value();
    if (exit_status()) continue;
    const bool is_suspended = status && WIFSTOPPED(*status);
    {
      const std::lock_guard lock(mutex_);
      suspensions_ += is_suspended ? 1 : 0;
      // The program is killed when its keeper ends.
      if (!is_suspended) status_ = status.value_or(W_EXITCODE(0, SIGKILL));
    }
    changed_.notify_all();
    if (is_suspended) continue;
    is_starting_ = false;
    on_exit_();
  }
}

void ChildProcess::read_output() {
  std::array<char, 4096> buffer{};
  // A program that never stops printing must not keep us from noticing anything else.
  for (size_t total = 0; total < kept_output;) {
    const ssize_t size = read(terminal_.get(), buffer.data(), buffer.size());
    if (size <= 0) return;
    total += size;
    const std::lock_guard lock(mutex_);
    output_.append(buffer.data(), size);
    if (output_.size() > 2 * kept_output) output_.erase(0, output_.size() - kept_output);
  }
}

void ChildProcess::dismiss_keeper() {
  shutdown(control_.get(), SHUT_WR);
  TEMP_FAILURE_RETRY(waitpid(keeper_, nullptr, 0));
}

}  // namespace rehearse
