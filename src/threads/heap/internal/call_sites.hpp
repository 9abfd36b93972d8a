#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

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
  Placement place(void* caller, size_t bytes);

  /// A shortcut for the usual case. If it returns true, it has done what `place` would, and the
  /// block is `CheckedLightly`. Otherwise it has done nothing.
  [[gnu::always_inline]] bool try_place_lightly(void* caller, unsigned size_class) {
    Site& site = sites_[first_index_of(caller)];
    return site.caller == caller && !is_loading_ && site.own_pages(size_class) == pages_per_site &&
           site.skip_full_check();
  }

 private:
  static constexpr unsigned index_bits = 13;
  static constexpr uint8_t pages_per_site = 4;
  /// How many cache lines of a site's first blocks are checked fully.
  static constexpr int16_t lines_per_user_site = 4096;
  static constexpr int16_t lines_per_installed_site = 256;
  /// A prime, so that the sample does not always fall on the same step of a loop.
  static constexpr int16_t blocks_per_sample = 1021;

  enum class Origin : uint8_t { User, System, Loader };

  struct Site {
    /// Counted apart for different sizes, since one function of a container serves many callers.
    uint8_t& own_pages(unsigned size_class) { return page_counts[size_class % page_counts.size()]; }

    /// Returns false if the next block is one of the first, or a sample.
    bool skip_full_check() {
      if (progress < 0 || progress + 1 == blocks_per_sample) return false;
      ++progress;
      return true;
    }

    void* caller;
    Origin origin;
    /// They start at the limit for installed code.
    std::array<uint8_t, 4> page_counts;
    /// At first it is minus the cache lines that are still to be checked fully. From 0 on it counts
    /// the blocks since the last sample.
    int16_t progress;
  };

  static size_t first_index_of(void* caller) {
    return (address_of(caller) * 0x9E37'79B9'7F4A'7C15) >> (64 - index_bits);
  }

  /// Returns null if the table is full.
  Site* find_or_add(void* caller);
  static Origin origin_of(void* caller);
  bool take_page(uint8_t& count);

  std::array<Site, size_t{1} << index_bits> sites_{};
  size_t site_count_ = 0;
  size_t page_count_ = 0;
  /// The loader allocates before it runs initializers, so the stack is searched only after that.
  bool is_loading_ = false;
};

}  // namespace rehearse::threads
