#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rehearse/threads/heap/internal/blocks.hpp"

namespace rehearse::threads {

/// Decides where a small block goes, from the code that allocates it.
///
/// Only a block with a page of its own shows every read after it is freed, but pages are too slow
/// for all. A mistake is usually made the first time that its code runs, so the first few blocks
/// from each place in the user's own code get one.
class CallSites {
 public:
  enum class Placement : uint8_t { SharedPage, OwnPage, Libc };

  /// `caller` is the return address of `new` or `malloc`.
  Placement place(void* caller, size_t bytes) {
    Site* site = &sites_[(address_of(caller) * 0x9E37'79B9'7F4A'7C15) >> (64 - index_bits)];
    if (site->caller != caller) [[unlikely]]
      site = find_or_add(site, caller);
    if (site == nullptr || site->origin == Origin::System) return Placement::SharedPage;
    // What the loader allocates depends on paths, and on what earlier tests have loaded.
    if (site->origin == Origin::Loader) return Placement::Libc;
    uint8_t& count = site->own_pages[size_class_for(bytes) % site->own_pages.size()];
    return count < pages_per_site && take_page(count) ? Placement::OwnPage : Placement::SharedPage;
  }

 private:
  static constexpr unsigned index_bits = 13;
  static constexpr uint8_t pages_per_site = 4;

  enum class Origin : uint8_t { User, System, Loader };

  struct Site {
    void* caller;
    Origin origin;
    /// Counted apart for different sizes, since one function of a container serves many callers.
    std::array<uint8_t, 7> own_pages;
  };

  /// Probes from `first`. Returns null if the table is full.
  Site* find_or_add(Site* first, void* caller);
  static Origin origin_of(void* caller);
  bool take_page(uint8_t& count);

  std::array<Site, size_t{1} << index_bits> sites_{};
  size_t site_count_ = 0;
  size_t page_count_ = 0;
};

}  // namespace rehearse::threads
