#include "rehearse/threads/heap/internal/blocks.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "rehearse/kernel/override.hpp"

namespace rehearse::threads {

bool map_at(uintptr_t address, size_t bytes) {
  void* memory = mmap(pointer_to(address), bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  return address_of(memory) == address;
}

void prefer_huge_pages(uintptr_t address, size_t bytes) {
  const Override same_errno(errno, 0);
  (void)madvise(pointer_to(address), bytes, MADV_HUGEPAGE);
}

bool AddressRange::map_up_to(uintptr_t end) {
  const uintptr_t new_end = round_up(end, huge_page);
  if (new_end > limit_ || !map_at(mapped_end_, new_end - mapped_end_)) return false;
  if (is_dense_ && mapped_end_ != start_) prefer_huge_pages(mapped_end_, new_end - mapped_end_);
  mapped_end_ = new_end;
  return true;
}

}  // namespace rehearse::threads
