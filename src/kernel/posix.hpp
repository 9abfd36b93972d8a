#pragma once

#include <sched.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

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

/// A `T` that processes forked from now on share with this one. It is never destroyed.
template <class T>
class SharedMemory {
 public:
  SharedMemory()
      : memory_(
            mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) checked(-1, "mmap");
    reset();
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(memory_, sizeof(T)); }

  void reset() { new (memory_) T(); }
  T* operator->() const { return static_cast<T*>(memory_); }
  T& operator*() const { return *operator->(); }

 private:
  void* memory_;
};

/// `fork`, for a child that is killed when the calling thread ends.
pid_t fork_dependent();

/// Returns a child's wait status. Until it has ended, calls `on_tick` once in each `tick`.
int await_exit(pid_t child, std::chrono::milliseconds tick, const std::function<void()>& on_tick);

/// The numbers of those that the calling thread may run on.
std::vector<int> allowed_cores();

/// Keeps the calling thread, and the threads and processes that it starts, on one core.
/// Where only one of them runs at a time, that makes handing over several times faster.
class CorePin {
 public:
  explicit CorePin(int core = sched_getcpu());
  CorePin(const CorePin&) = delete;
  CorePin& operator=(const CorePin&) = delete;
  ~CorePin();

 private:
  cpu_set_t cores_{};
  int policy_;
};

/// Gives the calling thread a stack for signal handlers, unless it has one. A handler needs it when
/// the thread's own has overflowed. It must outlive the thread.
class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  static constexpr size_t size = size_t{1} << 20;

  void* memory_ = MAP_FAILED;
};

/// The same for the thread that runs scenarios, for the rest of the process.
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
