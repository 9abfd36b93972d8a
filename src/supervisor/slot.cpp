#include "rehearse/supervisor/slot.hpp"

#include <fmt/core.h>

#include "rehearse/supervisor/internal/plan.hpp"

namespace rehearse {

void detail::Gate::announce() { plan_.tether->announce(*this); }

bool detail::AnySlot::is_filled() const {
  const std::lock_guard lock(mutex_);
  return value_ != nullptr;
}

void detail::AnySlot::fill(Value value, bool is_from_outside) {
  if (is_from_outside) note_provided_from_outside();
  {
    const std::lock_guard lock(mutex_);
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
