// What differs from one machine or run to the next: randomness, the number of cores, and
// whether memory may be locked.

#include <dlfcn.h>

#include <cstdlib>
#include <random>
#include <span>

#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

using namespace rehearse;
using namespace rehearse::threads;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

ssize_t getrandom(void* buffer, size_t size, unsigned flags) {
  Strand* self = captive();
  if (self == nullptr) return libc().getrandom(buffer, size, flags);
  for (uint8_t& byte : std::span(static_cast<uint8_t*>(buffer), size)) {
    byte = static_cast<uint8_t>(self->scheduler().identifier_bits());
  }
  return static_cast<ssize_t>(size);
}

int getentropy(void* buffer, size_t size) {
  if (captive() == nullptr) return libc().getentropy(buffer, size);
  return getrandom(buffer, size, 0) < 0 ? -1 : 0;
}

// libuuid stirs the process's id into its random numbers, and every Nav2 node has a bond that uses
// it.
[[gnu::weak]] void uuid_generate_random(unsigned char* uuid) {
  constexpr size_t size = 16;
  if (getentropy(uuid, size) != 0) std::abort();
  // RFC 4122's marks of a random UUID.
  uuid[6] = (uuid[6] & 0x0F) | 0x40;
  uuid[8] = (uuid[8] & 0x3F) | 0x80;
}

[[gnu::weak]] void uuid_generate(unsigned char* uuid) { uuid_generate_random(uuid); }

int get_nprocs() noexcept { return captive() == nullptr ? libc().get_nprocs() : virtual_cores; }

long sysconf(int name) noexcept {
  const bool asks_for_cores = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return asks_for_cores && captive() != nullptr ? virtual_cores : libc().sysconf(name);
}

// Page faults take no virtual time. Locking would only commit every thread's stack, in each run.
int mlockall(int flags) noexcept { return captive() == nullptr ? libc().mlockall(flags) : 0; }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// libstdc++ asks the processor for these bits, so there is no call of libc to catch.
std::random_device::result_type std::random_device::_M_getval() {
  if (Strand* self = captive())
    return static_cast<result_type>(self->scheduler().identifier_bits());
  const auto next = reinterpret_cast<result_type (*)(random_device*)>(
      dlsym(RTLD_NEXT, "_ZNSt13random_device9_M_getvalEv"));
  return next(this);
}
