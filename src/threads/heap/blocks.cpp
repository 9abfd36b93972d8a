#include "rehearse/threads/heap/internal/blocks.hpp"

#include <sys/mman.h>

namespace rehearse::threads {

bool map_at(uintptr_t address, size_t bytes) {
  void* memory = mmap(pointer_to(address), bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  return address_of(memory) == address;
}

bool AddressRange::map_up_to(uintptr_t end) {
  constexpr size_t step = size_t{1} << 20;
  const uintptr_t new_end = round_up(end, step);
  if (new_end > limit_ || !map_at(mapped_end_, new_end - mapped_end_)) return false;
  mapped_end_ = new_end;
  return true;
}

}  // namespace rehearse::threads
