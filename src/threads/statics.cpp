// Function-local statics. Told that there is one thread, libstdc++ would take an initializer that
// another thread is blocked in for a recursive one, so for these calls it is told the truth.
//
// An initializer has no sync points. An earlier test may have run it, and a seed must give the same
// schedule either way.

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

void shield(bool is_shielded) {
  if (Strand* self = captive()) self->shield(is_shielded);
}

}  // namespace
}  // namespace rehearse::threads

using rehearse::threads::AsMultiThreaded;
using rehearse::threads::libc;
using rehearse::threads::shield;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name):
// the ABI's names.
extern "C" {

int __cxxabiv1::__cxa_guard_acquire(__guard* guard) {
  const AsMultiThreaded truthfully;
  shield(true);
  const int must_initialize = libc().__cxa_guard_acquire(guard);
  if (must_initialize == 0) shield(false);
  return must_initialize;
}

void __cxxabiv1::__cxa_guard_release(__guard* guard) noexcept {
  const AsMultiThreaded truthfully;
  libc().__cxa_guard_release(guard);
  shield(false);
}

void __cxxabiv1::__cxa_guard_abort(__guard* guard) noexcept {
  const AsMultiThreaded truthfully;
  libc().__cxa_guard_abort(guard);
  shield(false);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
