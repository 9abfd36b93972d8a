#include "rehearse/threads/heap/internal/call_sites.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <string_view>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/kernel/strand.hpp"

namespace rehearse::threads {

CallSites::Placement CallSites::place(void* caller, size_t bytes) {
  Site* site = find_or_add(caller);
  // What the loader and libraries' initializers allocate depends on paths, on what earlier tests
  // have loaded, and even on real time: libhwy, which Nav2 loads, measures the CPU's timer.
  const bool is_loader = site != nullptr && site->origin == Origin::Loader;
  is_loading_ = is_loader || (is_loading_ && is_inside_loader());
  if (is_loading_) return Placement::Libc;
  if (site == nullptr) return Placement::CheckedFully;
  if (uint8_t& count = site->own_pages(size_class_for(bytes));
      count < pages_per_site && take_page(count))
    return Placement::OwnPage;
  if (site->skip_full_check()) return Placement::CheckedLightly;
  const auto lines = static_cast<int>(1 + (std::min<size_t>(bytes, 8192) / 64));
  site->progress = static_cast<int16_t>(std::min(site->progress + lines, 0));
  return Placement::CheckedFully;
}

CallSites::Site* CallSites::find_or_add(void* caller) {
  const size_t first = first_index_of(caller);
  size_t index = first;
  for (; sites_[index].caller != nullptr; index = (index + 1) % sites_.size()) {
    if (sites_[index].caller != caller) continue;
    // `try_place_lightly` looks only there.
    std::swap(sites_[index], sites_[first]);
    return &sites_[first];
  }
  if (site_count_ == sites_.size() * 3 / 4) return nullptr;
  ++site_count_;
  sites_[index] = {caller, origin_of(caller), {}, -lines_per_user_site};
  if (sites_[index].origin == Origin::System) {
    sites_[index].page_counts.fill(pages_per_site);
    sites_[index].progress = -lines_per_installed_site;
  }
  return &sites_[index];
}

CallSites::Origin CallSites::origin_of(void* caller) {
  dl_find_object object{};
  if (_dl_find_object(caller, &object) != 0) return Origin::System;
  if (address_of(object.dlfo_map_start) == getauxval(AT_BASE)) return Origin::Loader;
  const std::string_view path = object.dlfo_link_map->l_name;
  const bool is_installed =
      path.starts_with("/lib") || path.starts_with("/usr/lib") || path.starts_with("/opt/ros/");
  return is_installed ? Origin::System : Origin::User;
}

bool CallSites::take_page(uint8_t& count) {
  constexpr size_t most_pages = 4096;
  if (page_count_ == most_pages || !Strand::current()->is_in_code_under_test()) return false;
  ++page_count_;
  ++count;
  return true;
}

}  // namespace rehearse::threads
