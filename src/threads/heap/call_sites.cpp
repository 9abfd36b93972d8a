#include "rehearse/threads/heap/internal/call_sites.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <string_view>

#include "rehearse/kernel/strand.hpp"

namespace rehearse::threads {

CallSites::Site* CallSites::find_or_add(Site* first, void* caller) {
  size_t index = first - sites_.data();
  for (; sites_[index].caller != nullptr; index = (index + 1) % sites_.size()) {
    if (sites_[index].caller == caller) return &sites_[index];
  }
  if (site_count_ == sites_.size() * 3 / 4) return nullptr;
  ++site_count_;
  sites_[index] = {caller, origin_of(caller), {}, 0, 0};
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
