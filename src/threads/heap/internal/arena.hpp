#pragma once

#include <algorithm>

#include "rehearse/threads/heap/internal/call_sites.hpp"
#include "rehearse/threads/heap/internal/page_heap.hpp"
#include "rehearse/threads/heap/internal/small_heap.hpp"
#include "rehearse/threads/internal/captive.hpp"

namespace rehearse::threads {

/// Blocks of every size. Captured threads run one at a time, so it needs no lock.
struct Arena {
  /// Arenas lie between 64 and 224 GiB, which is free in the address space of every 64-bit Linux.
  explicit constexpr Arena(size_t index)
      : pages((1 + index) * PageHeap::capacity),
        small(SmallHeap::first_start + (index * SmallHeap::capacity)) {}

  [[nodiscard]] size_t usable_size(const void* pointer) const {
    return small.contains(pointer) ? small.usable_size(pointer) : pages.usable_size(pointer);
  }

  PageHeap pages;
  SmallHeap small;
  bool is_enabled = false;
};

// What C libraries allocate depends on the environment and on earlier tests. With an arena of its
// own, it cannot move the objects whose addresses order rclcpp's callbacks.
inline constinit Arena arena_for_new(0);
inline constinit Arena arena_for_malloc(1);

/// Null if `pointer` is not from the fixed heap.
inline Arena* arena_of(const void* pointer) {
  if (arena_for_new.small.contains(pointer)) return &arena_for_new;
  if (arena_for_malloc.small.contains(pointer)) return &arena_for_malloc;
  if (arena_for_new.pages.contains(pointer)) return &arena_for_new;
  return arena_for_malloc.pages.contains(pointer) ? &arena_for_malloc : nullptr;
}

/// Aborts with a MemoryError if `word`, a pointer or a size, was read from a freed block.
void fail_if_poison(uint64_t word);

}  // namespace rehearse::threads
