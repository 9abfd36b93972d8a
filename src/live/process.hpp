#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "rehearse/kernel/posix.hpp"
#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// A program that runs until this is destroyed or this process dies, whichever is first. Then it
/// is killed, with all of its descendants. Members are safe from any thread.
class ChildProcess {
 public:
  static constexpr size_t kept_output = size_t{1} << 20;

  struct Command {
    /// The program, which is looked up in `PATH`, and its arguments. No shell reads them.
    std::vector<std::string> arguments;
    /// Added to this process's environment.
    std::map<std::string, std::string> environment = {};
    std::string directory = {};
  };

  /// `on_exit` is called on another thread when the program ends. Throws UsageError if it cannot
  /// be started.
  ChildProcess(Command command, std::function<void()> on_exit);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Signals the program's process group.
  void signal(int number) const;

  /// Stops it with SIGSTOP, and blocks until all of its threads have stopped or it has ended.
  void suspend();

  /// Whether it still seems to be loading libraries or running constructors, during which SIGINT
  /// makes most ROS 2 programs throw. It has started once its main thread, and those of its
  /// descendants, have been asleep for 200 ms longer than they have been running, or after 5 s.
  [[nodiscard]] bool is_starting() const { return is_starting_; }

  /// The wait status, once the program has ended. Blocks for up to `patience` of real time.
  [[nodiscard]] std::optional<int> exit_status(Duration patience = {}) const;

  /// The end of its standard output and error: all of it up to 1 MiB.
  [[nodiscard]] std::string output() const;

 private:
  void monitor();
  void read_output();
  void dismiss_keeper();

  std::function<void()> on_exit_;
  FileDescriptor terminal_;
  FileDescriptor control_;
  pid_t keeper_ = 0;
  pid_t pid_ = 0;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::string output_;
  std::optional<int> status_;
  uint64_t suspensions_ = 0;
  std::atomic<bool> is_starting_ = true;
  std::thread monitor_;
};

}  // namespace rehearse
