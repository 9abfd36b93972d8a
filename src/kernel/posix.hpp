#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace rehearse {

/// Returns `result`, or throws `std::system_error` from `errno` if it is negative.
int checked(int result, const char* call);

/// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Keeps the calling thread, and the threads and processes that it starts, on the core that it is
/// on. Where only one of them runs at a time, that makes handing over several times faster.
class CorePin {
 public:
  CorePin();
  CorePin(const CorePin&) = delete;
  CorePin& operator=(const CorePin&) = delete;
  ~CorePin();

 private:
  cpu_set_t cores_{};
  int policy_;
};

/// Gives the calling thread a stack on which to handle the overflow of its own, unless it has one.
/// All threads get the same, so it is for those that run one at a time.
void use_signal_stack();

/// "SIGSEGV (Segmentation fault)".
std::string describe_signal(int signal);

/// "exited with code 3" or "was killed by SIGKILL (Killed)", from a status of `waitpid`.
std::string describe_exit(int status);

/// An environment variable's value. An empty one counts as unset, as it does in ROS 2.
std::optional<std::string> environment(const char* name);

/// The same, as a whole number from `least` to `most`. Throws UsageError if it is anything else.
std::optional<uint64_t> environment_number(const char* name, uint64_t least, uint64_t most);

}  // namespace rehearse
