#include "rehearse/supervisor/belongings.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace rehearse::detail {

std::optional<NodeFault> Belongings::claim() {
  // Only one supervisor ever holds several of these, and it has the world's lock.
  std::vector<std::unique_lock<std::mutex>> locks;
  std::vector<Claim> wanted;
  std::ranges::copy_if(claims_, std::back_inserter(wanted),
                       [](const Claim& claim) { return claim.use <= Claim::Use::Consume; });
  std::ranges::sort(wanted, {}, [](const Claim& claim) { return claim.slot->name(); });
  for (const auto& [slot, use] : wanted) {
    locks.emplace_back(slot->mutex_);
    if (slot->value_) continue;
    return NodeFault{node_, NodeFault::Kind::ResourceMissing, slot->name(),
                     fmt::format("the resource \"{}\" {}", slot->name(), slot->fate_)};
  }
  for (const Claim& claim : wanted) {
    held_.push_back({claim, std::exchange(claim.slot->value_, {}), claim.slot->edition_});
    claim.slot->fate_ = fmt::format(
        "{} \"{}\"", claim.use == Claim::Use::Borrow ? "is lent to" : "was consumed by", node_);
  }
  return std::nullopt;
}

void* Belongings::held(const AnySlot& slot) const {
  return std::ranges::find(held_, &slot, [](const Held& each) { return each.claim.slot; })
      ->value.get();
}

bool Belongings::is_outdated() const {
  return std::ranges::any_of(held_, [](const Held& each) {
    const AnySlot& slot = *each.claim.slot;
    const std::lock_guard lock(slot.mutex_);
    // A slot that the program has filled again is ready for the next life, and says nothing of
    // this.
    return slot.edition_ != each.edition &&
           (each.claim.use == Claim::Use::Borrow || slot.has_provider());
  });
}

void Belongings::release() {
  while (!kept_.empty()) kept_.pop_back();
  settle_slots();
}

void Belongings::forfeit() { std::ranges::move(settle_slots(), std::back_inserter(kept_)); }

std::vector<AnySlot::Value> Belongings::settle_slots() {
  std::vector<AnySlot::Value> left;
  if (std::exchange(licence_, {}) == nullptr) return left;
  for (const auto& [slot, use] : claims_) {
    if (use != Claim::Use::Provide) continue;
    const std::lock_guard lock(slot->mutex_);
    left.push_back(std::exchange(slot->value_, {}));
    if (slot->edition_++ > 0) slot->fate_ = fmt::format("went when \"{}\" exited", node_);
  }
  for (auto& [claim, value, edition] : std::exchange(held_, {})) {
    left.push_back(value);
    {
      const std::lock_guard lock(claim.slot->mutex_);
      if (claim.use != Claim::Use::Borrow || claim.slot->edition_ != edition) continue;
      claim.slot->value_ = std::move(value);
    }
    claim.slot->announce();
  }
  return left;
}

void Belongings::settle_exit(bool has_crashed) {
  const auto exit = std::ranges::find(claims_, Claim::Use::Exit, &Claim::use);
  if (exit == claims_.end()) return;
  if (has_crashed) {
    exit->slot->remove();
  } else if (exit_value_) {
    const AnySlot::Value value = std::move(exit_value_);
    provide(*exit->slot, value, value);
  }
}

}  // namespace rehearse::detail
