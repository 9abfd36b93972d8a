#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rehearse/supervisor/fault.hpp"
#include "rehearse/supervisor/slot.hpp"

namespace rehearse::detail {

/// What a node does with a slot.
struct Claim {
  enum class Use : uint8_t { Borrow, Consume, Provide, Exit };

  AnySlot* slot;
  Use use;
};

/// All that one life of a node holds: its resources, its arguments and its exit value. Users'
/// destructors run here, so call the members without the world's lock, except for `claim`.
class Belongings {
 public:
  /// Whether the life is still on, for providers that it has left behind.
  using Licence = std::weak_ptr<void>;

  Belongings(std::string node, const std::vector<Claim>& claims)
      : node_(std::move(node)), claims_(claims) {}

  /// Takes all that the node borrows or consumes, or else nothing.
  std::optional<NodeFault> claim();

  [[nodiscard]] void* held(const AnySlot& slot) const;
  /// Whether something that it holds has been replaced or withdrawn.
  [[nodiscard]] bool is_outdated() const;
  [[nodiscard]] Licence licence() const { return licence_; }
  static void provide(AnySlot& slot, AnySlot::Value value, const Licence& licence) {
    slot.fill(std::move(value), &licence);
  }

  /// It lives until `release`.
  template <class T>
  T& keep(T object) {
    const auto kept = std::make_shared<T>(std::move(object));
    kept_.push_back(kept);
    return *kept;
  }

  void set_exit_value(AnySlot::Value value) { exit_value_ = std::move(value); }

  /// Drops what was kept, consumed and provided, and gives back what was borrowed.
  void release();

  /// The same for a node whose code is frozen and may yet touch them. Nothing is destroyed.
  void forfeit();

  /// Fills the exit slot, or after a crash empties it.
  void settle_exit(bool has_crashed);

 private:
  struct Held {
    Claim claim;
    AnySlot::Value value;
    uint64_t edition;
  };

  /// Returns what it has taken out of slots, or could not put back.
  std::vector<AnySlot::Value> settle_slots();

  std::string node_;
  const std::vector<Claim>& claims_;
  std::vector<Held> held_;
  std::vector<std::shared_ptr<void>> kept_;
  std::shared_ptr<void> licence_ = std::make_shared<bool>();
  AnySlot::Value exit_value_;
};

}  // namespace rehearse::detail
