#include "rehearse/threads/heap/internal/small_heap.hpp"

#include <cstdlib>
#include <utility>

#include "rehearse/kernel/strand.hpp"

namespace rehearse::threads {
namespace {

constexpr const char* overflow = "heap overflow: something wrote past the end of a block";

}  // namespace

void SmallHeap::FreeList::make_room() {
  if (!std::has_single_bit(++block_count_)) return;
  const auto outside = Strand::step_outside();
  // NOLINTNEXTLINE(cppcoreguidelines-no-malloc): a container would be destroyed before the last
  // free.
  links_ = static_cast<Link*>(std::realloc(links_, sizeof(Link) * 2 * block_count_));
  if (links_ == nullptr) abort_with({"out of memory"});
}

void* SmallHeap::allocate(size_t bytes, bool is_checked_fully) {
  const unsigned size_class = size_class_for(bytes);
  if (can_reuse(size_class, is_checked_fully)) return reuse(size_class, is_checked_fully);
  const uintptr_t start = range_.take(sizeof(Header) + size_of_class(size_class), block_alignment);
  if (start == 0) return nullptr;
  free_list(size_class, is_checked_fully).make_room();
  return hand_out(start + sizeof(Header), size_class, is_checked_fully);
}

void* SmallHeap::allocate_aligned(size_t bytes, size_t alignment, bool is_checked_fully) {
  const uintptr_t block = address_of(allocate(bytes + alignment, is_checked_fully));
  const uintptr_t address = round_up(block, alignment);
  if (address != block) header_of(address) = {address, 0, State::Aligned, link_to(block), 0};
  return pointer_to(address);
}

void SmallHeap::quarantine(uintptr_t address, void* caller) {
  Header& header = header_of(address);
  header = {address_of(caller), header.size_class(), State::Freed, 0, ++frees_};
  const WordPair poison = poison_for(address);
  for (WordPair& pair : words_of(address)) pair = poison;
  (newest_ != 0 ? header_of(address_at(newest_)).next : oldest_) = link_to(address);
  newest_ = link_to(address);
  quarantined_bytes_ += size_of_class(header.size_class());

  while (quarantined_bytes_ > quarantine_size) {
    Header& oldest = header_of(address_at(oldest_));
    if (!oldest.is_freed()) fail_on_write(address_at(oldest_));
    quarantined_bytes_ -= size_of_class(oldest.size_class());
    after_quarantine_[oldest.size_class()].push(std::exchange(oldest_, oldest.next));
    prefetch(oldest_);
  }
}

size_t SmallHeap::usable_size(const void* pointer) const {
  const uintptr_t block = block_in_use(pointer);
  return block + size_of_class(header_of(block).size_class()) - address_of(pointer);
}

void SmallHeap::check_freed_blocks() const {
  const auto check = [this](Link link, bool is_checked_fully) {
    const uintptr_t address = address_at(link);
    check_poison<false>(address, header_of(address).size_class(), is_checked_fully);
  };
  for (Link link = oldest_; link != 0; link = header_of(address_at(link)).next) check(link, true);
  for (size_t size_class = 0; size_class < reusable_.size(); ++size_class) {
    for (const Link link : after_quarantine_[size_class].links()) check(link, true);
    for (const Link link : reusable_[size_class].links()) check(link, false);
  }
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
