#include "rehearse/kernel/mailbox.hpp"

#include <utility>

namespace rehearse {

void Mailbox::put(Letter letter) {
  {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    has_mail_.store(true, std::memory_order_release);
  }
  bell_.notify_one();
}

void Mailbox::ring() {
  put([] {});
}

std::vector<Mailbox::Letter> Mailbox::take() {
  const std::lock_guard lock(mutex_);
  has_mail_.store(false, std::memory_order_relaxed);
  return std::exchange(letters_, {});
}

void Mailbox::sleep_for(Duration longest) {
  std::unique_lock lock(mutex_);
  bell_.wait_for(lock, longest, [this] { return !letters_.empty(); });
}

}  // namespace rehearse
