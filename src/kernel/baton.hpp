#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

namespace rehearse {

/// A binary semaphore on a bare futex. The standard one spins and yields first, which only delays a
/// thread that shares its core with the one that it waits for.
class Baton {
 public:
  void give() {
    is_given_.store(1, std::memory_order_release);
    syscall(SYS_futex, &is_given_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
  }

  void take() {
    const int error = errno;
    while (is_given_.exchange(0, std::memory_order_acquire) == 0) {
      syscall(SYS_futex, &is_given_, FUTEX_WAIT_PRIVATE, 0, nullptr, nullptr, 0);
    }
    errno = error;
  }

 private:
  std::atomic<uint32_t> is_given_ = 0;
};

}  // namespace rehearse
