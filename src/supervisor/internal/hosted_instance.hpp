#pragma once

#include <memory>

#include "rehearse/supervisor/internal/instance.hpp"

namespace rehearse::detail {

/// A life that is a unit: a worker of either kind, or a plain unit.
class HostedInstance : public Instance {
 public:
  void pause() override;
  void resume() override;

  /// Blocks a thread, or says when a coroutine is to be resumed. Throws UsageError if the caller is
  /// not the worker.
  virtual void wait(const WorkerWait& wait) = 0;
  virtual void note_message(const MessageQueue& /*queue*/) {}

 protected:
  using Instance::Instance;

  /// Passes on what `make` throws.
  Unit& make_unit(const UnitHost::Factory& make);
  template <class Self>
  Self& make_worker() {
    auto& self = static_cast<Self&>(make_unit([this] { return std::make_unique<Self>(*this); }));
    worker_ = &self;
    return self;
  }
  /// After a crash, nothing is heard from its destructors.
  void silence();
  void destroy_unit();

  /// Null until the unit has been made. It stays when that has gone.
  [[nodiscard]] Owner* owner() const { return owner_; }
  [[nodiscard]] bool is_parked() const { return is_parked_; }

  Duration deadline_of(const WorkerWait& wait);
  /// Whether a stop that has come already ends the wait at once.
  bool is_hurried(const WorkerWait& wait);

 private:
  std::unique_ptr<UnitHost> host_;
  Owner* owner_ = nullptr;
  WorkerBase* worker_ = nullptr;
  Duration period_{};
  Duration last_tick_{};
  int hurries_ = 0;
  bool is_parked_ = false;
};

}  // namespace rehearse::detail
