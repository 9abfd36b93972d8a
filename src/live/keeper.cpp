#include "rehearse/live/internal/keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>

namespace rehearse {
namespace {

constexpr int control = 3;

void tell(int socket, int value) { send(socket, &value, sizeof value, MSG_NOSIGNAL); }

/// Leaves only the standard streams and `control` open. DDS sockets must not be inherited.
void arrange_descriptors(const KeeperPlan& plan) {
  const int spare_control = fcntl(plan.control, F_DUPFD, control + 1);
  dup2(plan.output, STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(spare_control, control);
  fcntl(control, F_SETFD, FD_CLOEXEC);
  closefrom(control + 1);
}

[[noreturn]] void become_program(const KeeperPlan& plan, int failure_report) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number = 1; number < NSIG; ++number) (void)std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (plan.directory == nullptr || chdir(plan.directory) == 0) {
    execvpe(plan.arguments[0], plan.arguments, plan.environment);
  }
  tell(failure_report, errno);
  _exit(127);
}

/// Returns the program's pid, or minus the `errno`.
pid_t start_program(const KeeperPlan& plan) {
  std::array<int, 2> report{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, report.data()) != 0) return -errno;
  const pid_t program = _Fork();
  if (program < 0) return -errno;
  if (program == 0) become_program(plan, report[1]);
  close(report[1]);
  int error = 0;
  return read(report[0], &error, sizeof error) > 0 ? -error : program;
}

/// Orphans become our children, so killing children until there are none reaches every descendant.
void kill_descendants() {
  for (;;) {
    std::array<char, 4096> text{};
    const int file = open("/proc/thread-self/children", O_RDONLY);
    const ssize_t size = read(file, text.data(), text.size());
    close(file);
    if (size <= 0) return;
    const char* end = text.data() + size;
    for (const char* at = text.data(); at < end; ++at) {
      pid_t child = 0;
      at = std::from_chars(at, end, child).ptr;
      // Each number is followed by a space. One without was cut short by the buffer.
      if (at < end && child > 0) kill(child, SIGKILL);
    }
    wait(nullptr);
  }
}

}  // namespace

void run_keeper(const KeeperPlan& plan) {
  // Whatever kills the test, by its terminal, its group or its name, must spare the keeper.
  setsid();
  prctl(PR_SET_NAME, "rehearse-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  (void)std::signal(SIGCHLD, SIG_DFL);
  arrange_descriptors(plan);

  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const int exits = signalfd(-1, &signals, SFD_CLOEXEC);
  pid_t program = start_program(plan);
  tell(control, program);

  std::array<pollfd, 2> sources{{{control, POLLIN, 0}, {exits, POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), -1) >= 0 || errno == EINTR) {
    if (signalfd_siginfo info{}; sources[1].revents != 0 && read(exits, &info, sizeof info) > 0) {
      int status = 0;
      for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (ended != program) continue;
        tell(control, status);
        if (!WIFSTOPPED(status)) program = 0;
      }
    }
    if (sources[0].revents == 0) continue;
    int signal = 0;
    if (read(control, &signal, sizeof signal) <= 0) break;
    if (program > 0) kill(-program, signal);
  }
  if (program > 0) kill(-program, SIGKILL);
  kill_descendants();
  _exit(0);
}

}  // namespace rehearse
