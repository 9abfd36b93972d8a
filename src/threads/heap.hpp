#pragma once

// The heap of a sim run. Its addresses are the same in every run, and it detects the use of freed
// memory. docs/architecture.md explains how.

#include <cstdint>
#include <optional>
#include <string>

namespace rehearse::threads {

/// False under a sanitizer, which has a heap with checks of its own.
bool can_use_fixed_heap();

/// From now on `new` and `malloc`, on captured threads, use the fixed heap if they can. rclcpp
/// orders and hashes callbacks by address, so with glibc's addresses their order would depend on
/// address randomization and on what the process did before the scenario.
void use_fixed_heap();

/// One call of `free` or `delete`.
struct FreeCall {
  /// The same in every run with the same schedule. 0 if the call is not known.
  uint64_t id = 0;
  /// Its return address.
  void* caller = nullptr;
};

/// A paragraph that names the caller. Empty if the call is not known.
std::string describe(const FreeCall& call);

struct MemoryError {
  /// One line, such as "double free: ...".
  const char* what;
  /// The call that freed the block.
  FreeCall free = {};
};

/// For a signal handler. Returns the error for which the heap has called `abort`, or else the one
/// that explains a segmentation fault at `fault_address`.
std::optional<MemoryError> find_memory_error(const void* fault_address);

/// Calls `callback`, which must end the process, from inside the call of `free` or `delete` that
/// has this id.
void call_at_free(uint64_t id, void (*callback)());

/// Aborts with a MemoryError if a freed block has been written to.
void check_freed_blocks();

/// Aborts with a MemoryError if the lock or other object at `address` is in a freed block.
void fail_if_freed(const void* address);

}  // namespace rehearse::threads
