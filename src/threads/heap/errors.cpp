// Finding and describing the misuse of freed memory.

#include <csignal>
#include <cstdlib>

#include <fmt/format.h>

#include "rehearse/threads/heap/internal/arena.hpp"
#include "rehearse/threads/stack.hpp"

namespace rehearse::threads {
namespace {

constinit std::optional<MemoryError> found_error;

/// Nothing if `word` is not the poison of any block.
std::optional<MemoryError> explain_poison(uint64_t word) {
  const uintptr_t block = SmallHeap::decode_poison(word);
  const Arena* arena = arena_of(pointer_to(block));
  if (arena == nullptr) return std::nullopt;
  return MemoryError{
      "use after free: a pointer or a size was read from a block that had been freed",
      arena->small.find_free(block).value_or(FreeCall{})};
}

}  // namespace

std::string describe(const FreeCall& call) {
  if (call.id == 0) return "";
  const std::string frame = describe_stack({call.caller}, "  ");
  if (frame.empty()) return fmt::format("The block was freed by the code at {}.", call.caller);
  return "The block was freed in:" + frame;
}

void abort_with(const MemoryError& error) {
  found_error = error;
  // A run in a process of its own has a handler for the signal, which writes the report.
  struct sigaction action{};
  sigaction(SIGABRT, nullptr, &action);
  if (action.sa_handler == SIG_DFL) {
    const auto outside = Strand::step_outside();
    fmt::print(stderr, "{}\n{}\n", error.what, describe(error.free));
  }
  std::abort();
}

std::optional<MemoryError> find_memory_error(const void* fault_address) {
  if (found_error) return found_error;
  const Arena* arena = arena_of(fault_address);
  if (arena == nullptr) return explain_poison(address_of(fault_address));
  const std::optional<FreeCall> call = arena->pages.find_free(address_of(fault_address));
  if (!call) return std::nullopt;
  return MemoryError{"use after free: a block was read or written after it was freed", *call};
}

void call_at_free(uint64_t id, void (*callback)()) {
  traced_free = id;
  on_traced_free = callback;
}

void check_freed_blocks() {
  arena_for_new.small.check_freed_blocks();
  arena_for_malloc.small.check_freed_blocks();
}

void fail_if_poison(uint64_t word) {
  if (const std::optional<MemoryError> error = explain_poison(word)) abort_with(*error);
}

void fail_if_freed(const void* address) {
  const Arena* arena = arena_of(address);
  if (arena == nullptr || !arena->small.contains(address)) return;
  const uint64_t word = *pointer_to<uint64_t>(address_of(address) & ~uintptr_t{7});
  if (!arena->small.contains(pointer_to(SmallHeap::decode_poison(word)))) return;
  if (const std::optional<FreeCall> call = arena->small.find_free(address_of(address)))
    abort_with({"use after free: a thread locks or waits on an object that was freed", *call});
}

}  // namespace rehearse::threads
