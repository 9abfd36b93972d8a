#pragma once

namespace rehearse {

/// All that the keeper needs, prepared before the fork.
struct KeeperPlan {
  char* const* arguments;
  char* const* environment;
  /// Null to stay where we are.
  const char* directory;
  /// Becomes the program's standard output and standard error.
  int output;
  /// A `SOCK_SEQPACKET` socket of `int`s. The keeper sends the program's pid, or minus the `errno`
  /// if it did not start, and later its wait status. It passes on each signal that it receives.
  int control;
};

/// The body of the process that stands between a scenario and a program that it launches.
///
/// When `control` closes, which the kernel does however the scenario ends, the keeper kills the
/// program and all of its descendants, even those that left its session. It runs in the child of a
/// threaded process, so it makes only async-signal-safe calls.
[[noreturn]] void run_keeper(const KeeperPlan& plan);

}  // namespace rehearse
