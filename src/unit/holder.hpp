#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "rehearse/bus/transport.hpp"
#include "rehearse/kernel/error.hpp"

namespace rehearse {

template <class R>
class Lease;

/// Wraps a user's callback so that a task calls it without the world's lock.
template <class Function>
auto unlocked(Scheduler* scheduler, Function function) {
  return [scheduler, function = std::move(function)](const auto&... arguments) mutable {
    return scheduler->unlocked([&] { return function(arguments...); });
  };
}

/// Owns resources for a unit or a scenario, so that they live on whether or not the user keeps a
/// handle. Needs the world's lock held.
class Holder {
 public:
  /// `lane` is where the tasks that use the resources run, if not on the driver.
  explicit Holder(Scheduler& scheduler, Lane* lane = nullptr)
      : scheduler_(scheduler), lane_(lane) {}
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  ~Holder() { clear(); }

  template <class R, class... Arguments>
  Lease<R> make(Arguments&&... arguments) {
    auto resource = std::make_unique<R>(std::forward<Arguments>(arguments)...);
    const std::shared_ptr<R> ticket(resource.get(), [](R* /*not owned*/) {});
    entries_.push_back({std::move(resource), ticket});
    return {*this, ticket};
  }

  /// Closes the resources, newest first.
  void clear();
  [[nodiscard]] bool is_empty() const { return entries_.empty(); }

 private:
  template <class R>
  friend class Lease;

  struct Entry {
    std::unique_ptr<Resource> resource;
    /// Leases expire with this, at once, though a running task may keep the resource a little
    /// longer.
    std::shared_ptr<Resource> ticket;
  };

  void close(const Resource* resource);

  Scheduler& scheduler_;
  Lane* lane_;
  std::vector<Entry> entries_;
};

/// The inside of a handle that users keep: a resource of a Holder's, which may have been closed.
/// Members take the world's lock, so they are safe from any thread.
template <class R>
class Lease {
 public:
  Lease() = default;
  Lease(Holder& holder, const std::shared_ptr<R>& resource)
      : holder_(&holder), scheduler_(&holder.scheduler_), resource_(resource) {}

  template <std::derived_from<R> Derived>
  Lease(const Lease<Derived>& other)
      : holder_(other.holder_), scheduler_(other.scheduler_), resource_(other.resource_) {}

  /// Calls `function` with the resource. Once that is closed, returns a default value instead.
  /// Throws UsageError if the lease never had one.
  template <class Function>
  auto use(const Function& function) const {
    if (scheduler_ == nullptr)
      throw UsageError("a handle was used before anything was assigned to it");
    using Result = std::invoke_result_t<Function, R&>;
    if (resource_.expired()) return Result();
    const std::lock_guard lock(*scheduler_);
    const std::shared_ptr<R> resource = resource_.lock();
    return resource ? function(*resource) : Result();
  }

  template <class Function>
  [[nodiscard]] auto unlocked(Function function) const {
    return rehearse::unlocked(scheduler_, std::move(function));
  }

  void close() const {
    use([this](R& resource) { holder_->close(&resource); });
  }

 private:
  template <class Other>
  friend class Lease;

  Holder* holder_ = nullptr;
  Scheduler* scheduler_ = nullptr;
  std::weak_ptr<R> resource_;
};

}  // namespace rehearse
