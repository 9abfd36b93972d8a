// Function-local statics. Told that there is one thread, libstdc++ would take an initializer that
// another thread is blocked in for a recursive one, so for these calls it is told the truth.

#include <cxxabi.h>

#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

namespace rehearse::threads {
namespace {

class AsMultiThreaded {
 public:
  AsMultiThreaded() {
    if (are_all_captured) __libc_single_threaded = 0;
  }
  AsMultiThreaded(const AsMultiThreaded&) = delete;
  AsMultiThreaded& operator=(const AsMultiThreaded&) = delete;
  ~AsMultiThreaded() { count_as_single_threaded(); }
};

}  // namespace
}  // namespace rehearse::threads

using rehearse::threads::AsMultiThreaded;
using rehearse::threads::libc;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name):
// the ABI's names.
extern "C" {

int __cxxabiv1::__cxa_guard_acquire(__guard* guard) {
  const AsMultiThreaded truthfully;
  return libc().__cxa_guard_acquire(guard);
}

void __cxxabiv1::__cxa_guard_release(__guard* guard) noexcept {
  const AsMultiThreaded truthfully;
  libc().__cxa_guard_release(guard);
}

void __cxxabiv1::__cxa_guard_abort(__guard* guard) noexcept {
  const AsMultiThreaded truthfully;
  libc().__cxa_guard_abort(guard);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
