#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/threads/heap/internal/blocks.hpp"

namespace rehearse::threads {

/// Decides how closely a block is checked, from the code that allocates it.
///
/// Only a block with a page of its own shows every read after it is freed, but pages are too slow
/// for all. Even the quarantine would slow Nav2 down by a fifth, through cache misses. A mistake is
/// usually made the first times that its code runs, so each place in the code gets the closest
/// checks for its first blocks, and later for a sample.
class CallSites {
 public:
  enum class Placement : uint8_t { OwnPage, CheckedFully, CheckedLightly, Libc };

  /// `caller` is the return address of `new` or `malloc`.
  [[gnu::always_inline]] Placement place(void* caller, size_t bytes) {
    Site* site = &sites_[(address_of(caller) * 0x9E37'79B9'7F4A'7C15) >> (64 - index_bits)];
    if (site->caller != caller) [[unlikely]]
      site = find_or_add(site, caller);
    // What the loader and libraries' initializers allocate depends on paths, on what earlier tests
    // have loaded, and even on real time: libhwy, which Nav2 loads, measures the CPU's timer.
    const bool is_loader = site != nullptr && site->origin == Origin::Loader;
    is_loading_ = is_loader || (is_loading_ && is_inside_loader());
    if (is_loading_) return Placement::Libc;
    if (site == nullptr) return Placement::CheckedFully;
    if (site->origin == Origin::User) {
      uint8_t& count = site->own_pages[size_class_for(bytes) % site->own_pages.size()];
      if (count < pages_per_site && take_page(count)) return Placement::OwnPage;
    }
    if (site->checked_lines < lines_per_site) {
      site->checked_lines += 1 + (std::min<size_t>(bytes, 8192) / 64);
      return Placement::CheckedFully;
    }
    // A prime, so that the sample does not always fall on the same step of a loop.
    constexpr uint8_t blocks_per_sample = 251;
    if (++site->unchecked_blocks < blocks_per_sample) return Placement::CheckedLightly;
    site->unchecked_blocks = 0;
    return Placement::CheckedFully;
  }

 private:
  static constexpr unsigned index_bits = 13;
  static constexpr uint8_t pages_per_site = 4;
  static constexpr uint16_t lines_per_site = 4096;

  enum class Origin : uint8_t { User, System, Loader };

  struct Site {
    void* caller;
    Origin origin;
    /// Counted apart for different sizes, since one function of a container serves many callers.
    std::array<uint8_t, 4> own_pages;
    /// Since the last sample.
    uint8_t unchecked_blocks;
    /// The cache lines of its blocks that were checked fully.
    uint16_t checked_lines;
  };

  /// Probes from `first`. Returns null if the table is full.
  Site* find_or_add(Site* first, void* caller);
  static Origin origin_of(void* caller);
  bool take_page(uint8_t& count);

  std::array<Site, size_t{1} << index_bits> sites_{};
  size_t site_count_ = 0;
  size_t page_count_ = 0;
  /// The loader allocates before it runs initializers, so the stack is searched only after that.
  bool is_loading_ = false;
};

}  // namespace rehearse::threads
