// On x86-64 libgomp makes its futex calls with the syscall instruction, so there is no function to
// replace. A seccomp filter turns those calls into SIGSYS, whose handler passes them to our
// `syscall`. On aarch64 libgomp calls `syscall` itself.

#include "rehearse/threads/openmp.hpp"

#include <dlfcn.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstring>
#include <string>

#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"

namespace rehearse::threads {
namespace {

/// An address in libgomp's code, once it has been loaded.
constinit void* code_of_libgomp = nullptr;
constinit bool is_capturing_openmp = false;
/// Set if libgomp chose the size of its teams before the scenario, from the real number of cores.
void (*set_team_size)(int) = nullptr;

struct Extent {
  uint64_t start = 0;
  uint64_t end = 0;
};

Extent extent_of_libgomp() {
  dl_find_object object{};
  if (_dl_find_object(code_of_libgomp, &object) != 0) return {};
  return {reinterpret_cast<uint64_t>(object.dlfo_map_start),
          reinterpret_cast<uint64_t>(object.dlfo_map_end)};
}

#ifdef __x86_64__

void on_trapped_futex(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const Override same_errno(errno, 0);
  const long result = syscall(SYS_futex, registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                              registers[REG_R10], registers[REG_R8], registers[REG_R9]);
  registers[REG_RAX] = result < 0 ? -errno : result;
}

/// A filter compares 32 bits at a time, so `first` and `last` must agree in their upper halves.
bool trap_futex_calls(uint64_t first, uint64_t last) {
  constexpr uint32_t caller = offsetof(seccomp_data, instruction_pointer);
  std::array<sock_filter, 9> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 6),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, caller + 4),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(first >> 32), 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, caller),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, static_cast<uint32_t>(first), 0, 2),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, static_cast<uint32_t>(last), 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{steps.size(), steps.data()};
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                 SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0;
}

/// Returns false if the system does not allow it.
bool trap_futex_calls_of_libgomp() {
  struct sigaction action{};
  action.sa_sigaction = on_trapped_futex;
  // While the driver waits in the handler it runs tasks, which may use OpenMP too.
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSYS, &action, nullptr);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return false;
  const auto [start, end] = extent_of_libgomp();
  for (uint64_t first = start; first < end; first = (first | UINT32_MAX) + 1) {
    if (!trap_futex_calls(first, std::min(end - 1, first | UINT32_MAX))) return false;
  }
  return true;
}

#else

bool trap_futex_calls_of_libgomp() { return true; }

#endif

constinit bool are_futex_calls_seen = false;

}  // namespace

void capture_openmp() {
  is_capturing_openmp = true;
  if (dl_find_object libgomp{}; _dl_find_object(code_of_libgomp, &libgomp) == 0) {
    are_futex_calls_seen = trap_futex_calls_of_libgomp();
    if (getenv("OMP_NUM_THREADS") == nullptr) {
      void* library = dlopen(libgomp.dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD);
      set_team_size = reinterpret_cast<void (*)(int)>(dlsym(library, "omp_set_num_threads"));
      set_openmp_team_size(nullptr);
    }
  }
  // For a library that is loaded later.
  setenv("OMP_NUM_THREADS", std::to_string(virtual_cores).c_str(), 0);
}

void set_openmp_team_size(void* routine) {
  if (!is_capturing_openmp || code_of_libgomp == nullptr) return;
  const auto [start, end] = extent_of_libgomp();
  if (reinterpret_cast<uint64_t>(routine) - start >= end - start) {
    if (set_team_size != nullptr) set_team_size(virtual_cores);
  } else if (!are_futex_calls_seen) {
    captive()->scheduler().give_up(
        "OpenMP has started a thread, and sim cannot schedule it, since this system does not allow "
        "a seccomp filter. Set OMP_NUM_THREADS=1.");
  }
}

}  // namespace rehearse::threads

/// libgomp reads GOMP_SPINCOUNT as it is loaded, which tells us where it is. By default it spins
/// for milliseconds before each wait, which is wasted while only one thread runs.
extern "C" char* getenv(const char* name) noexcept {
  using namespace rehearse::threads;
  char* value = libc().getenv(name);
  if (std::strcmp(name, "GOMP_SPINCOUNT") != 0) return value;
  code_of_libgomp = __builtin_return_address(0);
  if (is_capturing_openmp) are_futex_calls_seen = trap_futex_calls_of_libgomp();
  static constinit std::array<char, 2> no_spinning{'0'};
  return value != nullptr ? value : no_spinning.data();
}
