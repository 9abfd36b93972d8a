#include "rehearse/threads/internal/libc.hpp"

#include <dlfcn.h>

#include <string_view>

namespace rehearse::threads {
namespace {

void* find_next(const char* name) {
  // Before glibc 2.36, dlsym gives the obsolete version of the functions of condition variables.
  void* found = std::string_view(name).starts_with("pthread_cond_")
                    ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")
                    : nullptr;
  return found != nullptr ? found : dlsym(RTLD_NEXT, name);
}

}  // namespace

void find_libc() {
#define REHEARSE_FIND(name) next_libc.name = reinterpret_cast<decltype(&::name)>(find_next(#name));
  REHEARSE_LIBC_FUNCTIONS(REHEARSE_FIND)
#undef REHEARSE_FIND
  next_libc.is_found = true;
}

}  // namespace rehearse::threads
