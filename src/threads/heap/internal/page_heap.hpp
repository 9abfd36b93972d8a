#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "rehearse/threads/heap/internal/blocks.hpp"

namespace rehearse::threads {

/// Blocks that have whole pages to themselves. A freed block is made inaccessible, so that any use
/// of it faults. It keeps its memory for a while, since a camera's next image has the same size.
class PageHeap {
 public:
  static constexpr size_t capacity = 64 * gibibyte;

  explicit constexpr PageHeap(uintptr_t start) : range_(start, capacity, false) {}

  [[nodiscard]] bool contains(const void* pointer) const {
    return range_.contains(address_of(pointer));
  }

  /// Returns null if there is no memory.
  void* allocate(size_t bytes, size_t alignment, bool must_be_zero);
  void free(void* pointer, void* caller);
  [[nodiscard]] size_t usable_size(const void* pointer) const;

  /// The call that freed the block which holds `address`. Nothing if it is in use.
  [[nodiscard]] std::optional<FreeCall> find_free(uintptr_t address) const;

 private:
  struct Block {
    uintptr_t address;
    size_t size;
    /// Set while it is free.
    std::optional<FreeCall> free = {};
  };

  /// These are allocated by libc, and never destroyed.
  struct Lists {
    std::map<uintptr_t, Block> blocks;
    /// Each of these has the oldest first.
    std::deque<Block*> quarantined;
    std::deque<Block*> reusable;
    /// By size. Only their addresses can be used again.
    std::map<size_t, std::vector<Block*>> unmapped;
  };

  Block* reuse(size_t size, size_t alignment, bool must_be_zero);
  void trim();
  /// Aborts unless `pointer` is the start of a block that is in use.
  [[nodiscard]] Block& block_in_use(const void* pointer) const;

  AddressRange range_;
  Lists* lists_ = nullptr;
  size_t quarantined_bytes_ = 0;
  size_t reusable_bytes_ = 0;
  uint32_t frees_ = 0;
};

}  // namespace rehearse::threads
