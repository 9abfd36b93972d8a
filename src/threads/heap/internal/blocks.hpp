#pragma once

// What the heaps of small blocks and of whole pages share.

#include <bit>
#include <cstddef>
#include <cstdint>

#include "rehearse/threads/heap.hpp"

namespace rehearse::threads {

inline constexpr size_t block_alignment = 16;
inline constexpr size_t gibibyte = size_t{1} << 30;
inline constexpr size_t huge_page = size_t{2} << 20;

inline uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <class T = void>
T* pointer_to(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the heap chooses its own addresses.
  return reinterpret_cast<T*>(address);
}

/// `alignment` is a power of two.
constexpr uintptr_t round_up(uintptr_t number, size_t alignment) {
  return (number + alignment - 1) & ~(alignment - 1);
}

/// Blocks come in steps of 16 bytes up to 128, and then in four sizes for each doubling. This is
/// the index of the smallest that holds `bytes`.
constexpr unsigned size_class_for(size_t bytes) {
  if (bytes <= 128) return bytes == 0 ? 0 : (bytes - 1) / 16;
  const unsigned shift = std::bit_width(bytes - 1) - 3;
  return (4 * shift) - 16 + ((bytes - 1) >> shift);
}

constexpr size_t size_of_class(unsigned index) {
  return index < 8 ? size_t{16} * (index + 1) : size_t{5 + (index % 4)} << ((index / 4) + 3);
}

/// Hands out consecutive addresses from a fixed start. It maps only what is in use, so that it
/// works under `ulimit -v`.
class AddressRange {
 public:
  /// One that `is_dense` has all of its pages in use, so it gets huge pages once it has grown.
  constexpr AddressRange(uintptr_t start, size_t size, bool is_dense)
      : start_(start),
        limit_(start + size),
        next_(start),
        mapped_end_(start),
        is_dense_(is_dense) {}

  /// Returns the address of zeroed memory, or 0 if there is none left.
  uintptr_t take(size_t bytes, size_t alignment) {
    const uintptr_t address = round_up(next_, alignment);
    if (address + bytes > mapped_end_ && !map_up_to(address + bytes)) return 0;
    next_ = address + bytes;
    return address;
  }

  [[nodiscard]] bool contains(uintptr_t address) const { return address - start_ < next_ - start_; }
  [[nodiscard]] uintptr_t start() const { return start_; }

 private:
  bool map_up_to(uintptr_t end);

  uintptr_t start_;
  uintptr_t limit_;
  uintptr_t next_;
  uintptr_t mapped_end_;
  bool is_dense_;
};

/// Asks for huge pages, which the system need not give.
void prefer_huge_pages(uintptr_t address, size_t bytes);

/// Maps zeroed memory at exactly `address`, unless something is there. Returns whether it has.
bool map_at(uintptr_t address, size_t bytes);

inline constexpr const char* double_free = "double free: a block was freed for the second time";
inline constexpr const char* invalid_free =
    "invalid free: the pointer is not the start of a block. It may point into an array or an "
    "object, or come from new[] and go to delete.";

/// Records the error for `find_memory_error`, prints it for a debugger's user, and aborts.
[[noreturn]] void abort_with(const MemoryError& error);

/// What `call_at_free` was given.
inline constinit uint64_t traced_free = 0;
inline void (*on_traced_free)() = nullptr;

/// `serial` tells apart the calls that free one address. Every address of the heap is below 2^38.
constexpr uint64_t free_id(uintptr_t address, uint32_t serial) {
  return (uint64_t{serial} << 34) | (address / block_alignment);
}

}  // namespace rehearse::threads
