#pragma once

// What a node waits for before it starts: resources, and executors.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace rehearse {

namespace detail {

class Core;
struct NodeRecord;
struct Plan;

/// A slot of either kind. Its graph owns it.
class Gate {
 public:
  Gate(Plan& plan, std::string name) : plan_(plan), name_(std::move(name)) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  virtual ~Gate() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has_provider() const { return provider_ != nullptr; }
  [[nodiscard]] bool has_users() const { return !users_.empty(); }

 protected:
  /// Tells the supervisor, if there is one, that the slot has been filled.
  void announce();
  void note_provided_from_outside() { is_provided_from_outside_ = true; }

 private:
  friend struct Plan;
  friend class Core;

  Plan& plan_;
  std::string name_;
  NodeRecord* provider_ = nullptr;
  std::vector<NodeRecord*> users_;
  std::atomic<bool> is_provided_from_outside_ = false;
};

class AnySlot : public Gate {
 public:
  using Value = std::shared_ptr<void>;
  using Gate::Gate;

  /// Whether it holds a value that has not been lent.
  [[nodiscard]] bool is_filled() const;

 protected:
  /// A node gives its `licence`, and the value is dropped if that has expired.
  void fill(Value value, const std::weak_ptr<void>* licence);
  Value remove();

 private:
  friend class Belongings;

  mutable std::mutex mutex_;
  Value value_;
  /// Counts what has been provided and withdrawn. A value that was lent before is out of date.
  uint64_t edition_ = 0;
  /// Why it is empty.
  std::string fate_ = "has not been provided";
};

}  // namespace detail

/// Holds a resource or an exit value. Members are safe from any thread.
template <class T>
class Slot : public detail::AnySlot {
 public:
  using AnySlot::AnySlot;

  /// Replaces the last value. If that has been lent, it is dropped when it comes back.
  void provide(T value) { fill(std::make_shared<T>(std::move(value)), nullptr); }

  /// Nothing if it is empty, or its value has been lent.
  std::optional<T> take() {
    const Value value = remove();
    if (!value) return std::nullopt;
    return std::move(*static_cast<T*>(value.get()));
  }
};

/// A thread for workers and units, so that they and the others cannot hold one another up.
class ExecutorSlot : public detail::Gate {
 public:
  using Gate::Gate;

  /// Lets the executor have its thread, which first calls `set_up`, say to raise its priority. It
  /// is safe from any thread. Throws UsageError the second time.
  void provide(std::function<void()> set_up = {});

 private:
  friend class detail::Core;

  std::mutex mutex_;
  std::optional<std::function<void()>> set_up_;
};

}  // namespace rehearse
