#include "rehearse/kernel/mailbox.hpp"

#include <utility>

namespace rehearse {

void Mailbox::put(Letter letter) {
  std::unique_lock lock(mutex_);
  letters_.push_back(std::move(letter));
  has_mail_.store(true, std::memory_order_release);
  if (sleepers_.empty()) return;
  Bell& bell = *sleepers_.back();
  lock.unlock();
  bell.wire.notify_one();
}

void Mailbox::ring(Bell& bell) {
  {
    const std::lock_guard lock(mutex_);
    bell.has_rung = true;
  }
  bell.wire.notify_one();
}

std::vector<Mailbox::Letter> Mailbox::take() {
  const std::lock_guard lock(mutex_);
  has_mail_.store(false, std::memory_order_relaxed);
  return std::exchange(letters_, {});
}

void Mailbox::sleep_for(Bell& bell, Duration longest) {
  std::unique_lock lock(mutex_);
  sleepers_.push_back(&bell);
  bell.wire.wait_for(lock, longest, [&] { return bell.has_rung || !letters_.empty(); });
  bell.has_rung = false;
  std::erase(sleepers_, &bell);
}

}  // namespace rehearse
