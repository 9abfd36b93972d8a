#pragma once

#include <array>
#include <optional>
#include <span>

#include "rehearse/threads/heap/internal/blocks.hpp"

namespace rehearse::threads {

/// Blocks that share pages. A freed block is filled with poison, and waits in a quarantine before
/// it is used again. If the poison has changed by then, something wrote to the block.
///
/// Each word of poison is a NaN, a huge size, and a pointer into the kernel's half of the address
/// space. It encodes its block, so a fault at that pointer tells which block it was read from.
class SmallHeap {
 public:
  static constexpr size_t largest_block = size_t{64} << 10;
  /// All small heaps lie in the 32 GiB from here, which is as much as poison can encode.
  static constexpr uintptr_t first_start = 192 * gibibyte;
  static constexpr size_t capacity = 16 * gibibyte;

  explicit constexpr SmallHeap(uintptr_t start) : range_(start, capacity, true) {}

  [[nodiscard]] bool contains(const void* pointer) const {
    return range_.contains(address_of(pointer));
  }

  /// Returns null if there is no memory. No poison is left in the block. Unless it
  /// `is_checked_fully`, it will skip the quarantine and be poisoned only at its start.
  void* allocate(size_t bytes, bool is_checked_fully);

  [[nodiscard]] bool can_reuse(unsigned size_class, bool is_checked_fully) {
    return !free_list(size_class, is_checked_fully).is_empty();
  }

  /// What `allocate` does if it `can_reuse`.
  [[gnu::always_inline]] void* reuse(unsigned size_class, bool is_checked_fully) {
    FreeList& list = free_list(size_class, is_checked_fully);
    const uintptr_t address = address_at(list.pop());
    prefetch(list.upcoming());
    check_poison<true>(address, size_class, is_checked_fully);
    return hand_out(address, size_class, is_checked_fully);
  }

  /// `bytes + alignment` must be at most `largest_block`.
  void* allocate_aligned(size_t bytes, size_t alignment, bool is_checked_fully);

  [[gnu::always_inline]] void free(void* pointer, void* caller) {
    const uintptr_t address = block_in_use(pointer);
    Header& header = header_of(address);
    const unsigned size_class = header.size_class();
    if (free_id(address, frees_ + 1) == traced_free) [[unlikely]]
      return on_traced_free();
    if (const bool is_checked_fully = header.serial != 0; is_checked_fully) [[unlikely]]
      return quarantine(address, caller);
    header = {address_of(caller), size_class, State::Freed, 0, ++frees_};
    free_list(size_class, false).push(link_to(address));
    const WordPair poison = poison_for(address);
    for_first_pairs(address, size_class, [&](WordPair& pair) { pair = poison; });
  }

  /// How many bytes from `pointer` on belong to its block.
  [[nodiscard]] size_t usable_size(const void* pointer) const;

  void check_freed_blocks() const;

  /// The address of the block that `word` is the poison of, give or take a member's offset. 0 if
  /// it is no poison.
  static uintptr_t decode_poison(uint64_t word) {
    if ((word & poison_mark) != poison_mark) return 0;
    return first_start + (((word & ~poison_mark) >> 16) * block_alignment);
  }

  /// The call that freed the block which holds `address`. Nothing if it is in use. This is slow.
  [[nodiscard]] std::optional<FreeCall> find_free(uintptr_t address) const;

 private:
  static constexpr size_t quarantine_size = size_t{256} << 10;
  static constexpr size_t always_poisoned = 64;
  static constexpr uint64_t poison_mark = 0xFFFF'8000'0000'0000;

  /// A block's distance from the start of the heap, in units of `block_alignment`. 0 is no block.
  using Link = uint32_t;
  using WordPair [[gnu::vector_size(16)]] = uint64_t;

  /// The values are unlikely in other data.
  enum class State : uint8_t {
    InUse = 0xB5,
    Freed = 0xD3,
    /// It comes before an aligned address inside a block, and `next` is that block.
    Aligned = 0xA7,
  };

  /// Comes before each block. It has no bit fields, since GCC writes those in several steps.
  struct Header {
    Header(uintptr_t address, unsigned size_class, State state, Link next, uint32_t serial)
        : packed((address << 16) | (size_class << 8) | static_cast<uint8_t>(state)),
          next(next),
          serial(serial) {}

    /// Once the block is freed, the caller of `free`. Before, the block's own address, as a check.
    [[nodiscard]] uintptr_t address() const { return packed >> 16; }
    [[nodiscard]] unsigned size_class() const { return static_cast<uint8_t>(packed >> 8); }
    [[nodiscard]] State state() const { return static_cast<State>(static_cast<uint8_t>(packed)); }
    [[nodiscard]] bool is_freed() const { return state() == State::Freed; }

    uint64_t packed;
    /// The next block in the quarantine.
    Link next;
    /// Once the block is freed, it counts the calls of `free`. Before, 1 if it is checked fully.
    uint32_t serial;
  };
  static_assert(sizeof(Header) == block_alignment);

  /// The reusable blocks of one size, as a stack. With a linked list, the next few could not be
  /// prefetched, and Nav2 would wait for memory in most calls of `new`.
  class FreeList {
   public:
    /// Call it for each new block of this size, so that `push` never has to allocate.
    void make_room();

    [[nodiscard]] bool is_empty() const { return size_ == 0; }
    void push(Link link) { links_[size_++] = link; }
    Link pop() { return links_[--size_]; }
    /// One that `pop` will return soon.
    [[nodiscard]] Link upcoming() const { return links_[size_ > 6 ? size_ - 6 : 0]; }
    [[nodiscard]] std::span<const Link> links() const { return {links_, size_}; }

   private:
    /// It is allocated by libc, and never freed.
    Link* links_ = nullptr;
    uint32_t size_ = 0;
    uint32_t block_count_ = 0;
  };

  static void* hand_out(uintptr_t address, unsigned size_class, bool is_checked_fully) {
    header_of(address) = {address, size_class, State::InUse, 0, is_checked_fully ? 1U : 0U};
    return pointer_to(address);
  }

  static Header& header_of(uintptr_t address) { return pointer_to<Header>(address)[-1]; }

  /// Visits the pairs in the first `always_poisoned` bytes of a block. A smaller block repeats its
  /// last, since a loop of varying length would often be mispredicted, and this is Nav2's hottest
  /// path.
  [[gnu::always_inline]] static void for_first_pairs(uintptr_t address, unsigned size_class,
                                                     const auto& visit) {
    auto* pair = pointer_to<WordPair>(address);
#pragma GCC unroll 4
    for (unsigned index = 0; index < always_poisoned / sizeof(WordPair); ++index) {
      visit(*pair);
      pair += static_cast<size_t>(index < size_class);
    }
  }

  static std::span<WordPair> words_of(uintptr_t address) {
    return {pointer_to<WordPair>(address),
            size_of_class(header_of(address).size_class()) / sizeof(WordPair)};
  }

  static FreeCall free_call_of(uintptr_t address) {
    const Header& header = header_of(address);
    return {free_id(address, header.serial), pointer_to(header.address())};
  }

  /// Neighbouring words differ, or a freed vector would look empty and not crash.
  static WordPair poison_for(uintptr_t address) {
    const uint64_t word = poison_mark | ((address - first_start) / block_alignment << 16) | 0x1DE0;
    return WordPair{word, word + 0x1000};
  }

  template <bool AlsoZero>
  [[gnu::always_inline]] static void check_poison(uintptr_t address, unsigned size_class,
                                                  bool is_checked_fully) {
    if (!header_of(address).is_freed()) fail_on_write(address);
    const WordPair poison = poison_for(address);
    WordPair changes{};
    const auto for_poisoned_pairs = [&](const auto& visit) {
      if (!is_checked_fully) return for_first_pairs(address, size_class, visit);
      for (WordPair& pair : words_of(address)) visit(pair);
    };
    for_poisoned_pairs([&](WordPair& pair) { changes |= pair ^ poison; });
    if ((changes[0] | changes[1]) != 0) fail_on_write(address);
    if constexpr (AlsoZero) for_poisoned_pairs([](WordPair& pair) { pair = WordPair{}; });
  }

  FreeList& free_list(unsigned size_class, bool is_checked_fully) {
    return (is_checked_fully ? after_quarantine_ : reusable_)[size_class];
  }

  [[nodiscard]] Link link_to(uintptr_t address) const {
    return (address - range_.start()) / block_alignment;
  }
  [[nodiscard]] uintptr_t address_at(Link link) const {
    return range_.start() + (link * block_alignment);
  }

  /// The start of the block that was handed out as `pointer`. Aborts if there is none.
  [[nodiscard]] uintptr_t block_in_use(const void* pointer) const {
    const uintptr_t address = address_of(pointer);
    if (address % block_alignment != 0) fail_on_free(address);
    const Header& header = header_of(address);
    if (header.address() == address && header.state() == State::InUse) return address;
    if (header.address() == address && header.state() == State::Aligned)
      return address_at(header.next);
    fail_on_free(address);
  }

  /// Unless it is inlined early, GCC drops the calls as having no effect.
  [[gnu::always_inline]] void prefetch(Link link) const {
    __builtin_prefetch(&header_of(address_at(link)), 1);
    __builtin_prefetch(pointer_to(address_at(link) + always_poisoned - block_alignment), 1);
  }

  /// Poisons all of a block that has just been freed, and lets the oldest out of the quarantine.
  [[gnu::noinline]] void quarantine(uintptr_t address, void* caller);

  /// The start of the block that holds `address`, or 0 if a header on the way is damaged.
  [[nodiscard]] uintptr_t find_block(uintptr_t address) const;
  [[noreturn]] void fail_on_free(uintptr_t address) const;
  [[noreturn]] static void fail_on_write(uintptr_t address);

  AddressRange range_;
  using FreeLists = std::array<FreeList, size_class_for(largest_block) + 1>;
  /// For blocks that are checked lightly. They are likely to be in the cache.
  FreeLists reusable_{};
  /// For those that are checked fully. Mixing them in would scatter the others over the heap.
  FreeLists after_quarantine_{};
  /// The ends of the quarantine.
  Link oldest_ = 0;
  Link newest_ = 0;
  size_t quarantined_bytes_ = 0;
  uint32_t frees_ = 0;
};

}  // namespace rehearse::threads
