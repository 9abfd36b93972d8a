#include "rehearse/threads/internal/libc.hpp"

#include <dlfcn.h>

#include <string_view>

namespace rehearse::threads {
namespace {

void* find_next(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  // Before glibc 2.36, that is the obsolete version of the functions of condition variables. To ask
  // for the new one every time would pass over a sanitizer's.
  const bool is_obsolete = std::string_view(name).starts_with("pthread_cond_") &&
                           found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
  void* current = is_obsolete ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : nullptr;
  return current != nullptr ? current : found;
}

}  // namespace

void find_libc() {
#define REHEARSE_FIND(name) next_libc.name = reinterpret_cast<decltype(&::name)>(find_next(#name));
  REHEARSE_LIBC_FUNCTIONS(REHEARSE_FIND)
#undef REHEARSE_FIND
  next_libc.is_found = true;
}

}  // namespace rehearse::threads
