#pragma once

#include <dlfcn.h>

namespace rehearse {

/// The definition that `ours`, in the executable, hides.
template <class Function>
Function* hidden(Function* ours, const char* name) {
  return reinterpret_cast<decltype(ours)>(dlsym(RTLD_NEXT, name));
}

/// Whether the caller is running inside `dlopen`, as a library's initializers do. The loader then
/// holds a lock that the scheduler cannot see, so no other thread may be given a turn.
bool is_inside_loader();

}  // namespace rehearse
