#include "rehearse/threads/heap/internal/small_heap.hpp"

namespace rehearse::threads {
namespace {

constexpr const char* overflow = "heap overflow: something wrote past the end of a block";

}  // namespace

void* SmallHeap::allocate_aligned(size_t bytes, size_t alignment, bool is_checked_fully) {
  const uintptr_t block = address_of(allocate(bytes + alignment, is_checked_fully));
  const uintptr_t address = round_up(block, alignment);
  if (address != block) header_of(address) = {address, 0, State::Aligned, link_to(block), 0};
  return pointer_to(address);
}

void SmallHeap::quarantine(uintptr_t address, void* caller) {
  Header& header = header_of(address);
  header = {address_of(caller), header.size_class(), State::Freed, 0, frees_};
  const WordPair poison = poison_for(address);
  for (WordPair& pair : words_of(address)) pair = poison;
  (newest_ != 0 ? header_of(address_at(newest_)).next : oldest_) = link_to(address);
  newest_ = link_to(address);
  quarantined_bytes_ += size_of_class(header.size_class());

  while (quarantined_bytes_ > quarantine_size) {
    Header& oldest = header_of(address_at(oldest_));
    if (!oldest.is_freed()) fail_on_write(address_at(oldest_));
    quarantined_bytes_ -= size_of_class(oldest.size_class());
    const Link released = std::exchange(oldest_, oldest.next);
    oldest.next = std::exchange(reusable_[oldest.size_class()], released);
    prefetch(oldest_);
  }
}

size_t SmallHeap::usable_size(const void* pointer) const {
  const uintptr_t block = block_in_use(pointer);
  return block + size_of_class(header_of(block).size_class()) - address_of(pointer);
}

void SmallHeap::check_freed_blocks() const {
  const auto check_list = [this](Link first) {
    for (Link link = first; link != 0; link = header_of(address_at(link)).next)
      check_poison<false>(address_at(link));
  };
  check_list(oldest_);
  for (const Link first : reusable_) check_list(first);
}

uintptr_t SmallHeap::find_block(uintptr_t address) const {
  for (uintptr_t block = range_.start() + sizeof(Header); range_.contains(block);) {
    const Header& header = header_of(block);
    if (!header.is_freed() && (header.state() != State::InUse || header.address() != block)) break;
    const uintptr_t end = block + size_of_class(header.size_class());
    if (address < end) return block;
    block = end + sizeof(Header);
  }
  return 0;
}

std::optional<FreeCall> SmallHeap::find_free(uintptr_t address) const {
  const uintptr_t block = range_.contains(address) ? find_block(address) : 0;
  if (block == 0 || !header_of(block).is_freed()) return std::nullopt;
  return free_call_of(block);
}

void SmallHeap::fail_on_free(uintptr_t address) const {
  if (const std::optional<FreeCall> call = find_free(address)) abort_with({double_free, *call});
  abort_with({find_block(address) != 0 ? invalid_free : overflow});
}

void SmallHeap::fail_on_write(uintptr_t address) {
  if (!header_of(address).is_freed()) abort_with({overflow});
  abort_with(
      {"use after free: something wrote to a block after it was freed. The write came "
       "earlier than the stack below, and AddressSanitizer can show it.",
       free_call_of(address)});
}

}  // namespace rehearse::threads
