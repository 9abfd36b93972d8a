#include "rehearse/threads/heap/internal/page_heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "rehearse/kernel/strand.hpp"

namespace rehearse::threads {

void* PageHeap::allocate(size_t bytes, size_t alignment, bool must_be_zero) {
  if (bytes > capacity || alignment > capacity) return nullptr;
  const auto outside = Strand::step_outside();
  if (lists_ == nullptr) lists_ = new Lists;
  // Huge pages make it far quicker to protect an image.
  const size_t page = bytes > 2 * huge_page ? huge_page : getpagesize();
  const size_t size = round_up(size_of_class(size_class_for(bytes)), page);
  uintptr_t address = 0;
  if (Block* block = reuse(size, alignment, must_be_zero)) {
    block->free.reset();
    address = block->address;
  } else {
    address = range_.take(size, std::max(alignment, page));
    if (address == 0) return nullptr;
    lists_->blocks.emplace_hint(lists_->blocks.end(), address, Block{address, size});
  }
  if (page == huge_page) prefer_huge_pages(address, size);
  return pointer_to(address);
}

PageHeap::Block* PageHeap::reuse(size_t size, size_t alignment, bool must_be_zero) {
  const auto fits = [&](const Block* block) {
    return block->size == size && block->address % alignment == 0;
  };
  auto& reusable = lists_->reusable;
  if (const auto found = std::ranges::find_if(reusable.rbegin(), reusable.rend(), fits);
      found != reusable.rend()) {
    Block* block = *found;
    if (mprotect(pointer_to(block->address), size, PROT_READ | PROT_WRITE) != 0) return nullptr;
    if (must_be_zero) std::memset(pointer_to(block->address), 0, size);
    reusable.erase(std::next(found).base());
    reusable_bytes_ -= size;
    return block;
  }
  std::vector<Block*>& unmapped = lists_->unmapped[size];
  if (unmapped.empty() || !fits(unmapped.back()) || !map_at(unmapped.back()->address, size))
    return nullptr;
  Block* block = unmapped.back();
  unmapped.pop_back();
  return block;
}

void PageHeap::free(void* pointer, void* caller) {
  Block& block = block_in_use(pointer);
  block.free = {free_id(block.address, ++frees_), caller};
  if (block.free->id == traced_free) return on_traced_free();
  const auto outside = Strand::step_outside();
  const Override same_errno(errno, 0);
  // This fails only at the kernel's limit on mappings. The block is then just not checked.
  (void)mprotect(pointer, block.size, PROT_NONE);
  lists_->quarantined.push_back(&block);
  quarantined_bytes_ += block.size;
  trim();
}

void PageHeap::trim() {
  constexpr size_t quarantine_size = size_t{16} << 20;
  constexpr size_t most_reusable_bytes = size_t{32} << 20;
  auto& [blocks, quarantined, reusable, unmapped] = *lists_;
  for (; quarantined_bytes_ > quarantine_size; quarantined.pop_front()) {
    reusable.push_back(quarantined.front());
    quarantined_bytes_ -= reusable.back()->size;
    reusable_bytes_ += reusable.back()->size;
  }
  for (; reusable_bytes_ > most_reusable_bytes; reusable.pop_front()) {
    Block* block = reusable.front();
    reusable_bytes_ -= block->size;
    munmap(pointer_to(block->address), block->size);
    unmapped[block->size].push_back(block);
  }
}

size_t PageHeap::usable_size(const void* pointer) const { return block_in_use(pointer).size; }

PageHeap::Block& PageHeap::block_in_use(const void* pointer) const {
  const auto found = lists_->blocks.find(address_of(pointer));
  if (found != lists_->blocks.end() && !found->second.free) return found->second;
  const std::optional<FreeCall> call = find_free(address_of(pointer));
  abort_with(call ? MemoryError{double_free, *call} : MemoryError{invalid_free});
}

std::optional<FreeCall> PageHeap::find_free(uintptr_t address) const {
  if (!range_.contains(address)) return std::nullopt;
  const auto next = lists_->blocks.upper_bound(address);
  return next == lists_->blocks.begin() ? std::nullopt : std::prev(next)->second.free;
}

}  // namespace rehearse::threads
