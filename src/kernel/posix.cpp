#include "rehearse/kernel/posix.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"

namespace rehearse {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

pid_t fork_dependent() {
  const pid_t parent = getpid();
  (void)std::fflush(nullptr);
  const pid_t child = checked(fork(), "fork");
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  return 0;
}

int await_exit(pid_t child, std::chrono::milliseconds tick, const std::function<void()>& on_tick) {
  const FileDescriptor exit(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  int status = 0;
  while (checked(waitpid(child, &status, WNOHANG), "waitpid") == 0) {
    pollfd source{exit.get(), POLLIN, 0};
    if (poll(&source, 1, static_cast<int>(tick.count())) == 0) on_tick();
  }
  return status;
}

std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  checked(sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

CorePin::CorePin(int core) : policy_(sched_getscheduler(0)) {
  sched_getaffinity(0, sizeof cores_, &cores_);
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(core, &here);
  sched_setaffinity(0, sizeof here, &here);
  // Under the usual policy a thread that is woken preempts the one that is about to sleep anyway.
  const sched_param priority{};
  if (policy_ == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &priority);
}

CorePin::~CorePin() {
  sched_setaffinity(0, sizeof cores_, &cores_);
  const sched_param priority{};
  if (policy_ == SCHED_OTHER) sched_setscheduler(0, SCHED_OTHER, &priority);
}

SignalStack::SignalStack() {
  stack_t existing{};
  sigaltstack(nullptr, &existing);
  if ((existing.ss_flags & SS_DISABLE) == 0) return;
  memory_ =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  const stack_t ours{.ss_sp = memory_, .ss_flags = 0, .ss_size = size};
  if (memory_ != MAP_FAILED) sigaltstack(&ours, nullptr);
}

SignalStack::~SignalStack() {
  if (memory_ != MAP_FAILED) munmap(memory_, size);
}

void use_signal_stack() {
  // Never destroyed, since exit handlers can crash too.
  alignas(SignalStack) static std::array<std::byte, sizeof(SignalStack)> storage;
  new (storage.data()) SignalStack;
}

std::string describe_signal(int signal) {
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("signal {}", signal);
  return fmt::format("SIG{} ({})", name, sigdescr_np(signal));
}

std::string describe_exit(int status) {
  if (WIFSIGNALED(status)) return "was killed by " + describe_signal(WTERMSIG(status));
  return fmt::format("exited with code {}", WEXITSTATUS(status));
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<uint64_t> environment_number(const char* name, uint64_t least, uint64_t most) {
  const std::optional<std::string> text = environment(name);
  if (!text) return std::nullopt;
  uint64_t number = 0;
  const char* end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most) {
    throw UsageError(fmt::format("{} is \"{}\", but must be a whole number from {} to {}", name,
                                 *text, least, most));
  }
  return number;
}

}  // namespace rehearse
