#include "rehearse/supervisor/slot.hpp"

#include <fmt/format.h>

#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse {

void detail::Gate::announce() {
  plan_.tether->post([this](Core& core) { core.note_filled(*this); });
}

bool detail::AnySlot::is_filled() const {
  const std::lock_guard lock(mutex_);
  return value_ != nullptr;
}

void detail::AnySlot::fill(Value value, const std::weak_ptr<void>* licence) {
  if (licence == nullptr) note_provided_from_outside();
  {
    const std::lock_guard lock(mutex_);
    if (licence != nullptr && licence->expired()) return;
    std::swap(value_, value);
    ++edition_;
  }
  announce();
}

detail::AnySlot::Value detail::AnySlot::remove() {
  const std::lock_guard lock(mutex_);
  if (value_) fate_ = "has been taken";
  return std::exchange(value_, {});
}

void ExecutorSlot::provide(std::function<void()> set_up) {
  {
    const std::lock_guard lock(mutex_);
    if (set_up_) throw UsageError(fmt::format("executor \"{}\" has a thread already", name()));
    set_up_ = std::move(set_up);
  }
  note_provided_from_outside();
  announce();
}

}  // namespace rehearse
