#include "rehearse/supervisor/internal/hosted_instance.hpp"

#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {

void HostedInstance::pause() {
  post("its pause", [this] {
    if (worker_ != nullptr && worker_->on_pause_) scheduler().unlocked(worker_->on_pause_);
    if (ward() == nullptr || has_crashed()) return;
    is_parked_ = true;
    scheduler().stall(*owner_, true);
    ward()->note_paused();
  });
}

void HostedInstance::resume() {
  post("its resumption", [this] {
    ward()->note_running(Change::Resumed);
    if (worker_ != nullptr && worker_->on_resume_) scheduler().unlocked(worker_->on_resume_);
    is_parked_ = false;
    scheduler().stall(*owner_, false);
    if (ward() != nullptr) ward()->note_up();
  });
}

Unit& HostedInstance::make_unit(const UnitHost::Factory& make) {
  UnitSettings settings = settings_for(node(), core().surroundings().unit_settings());
  settings.lane = shell().lane;
  host_ = std::make_unique<UnitHost>(core().bus(), std::move(settings), make);
  owner_ = &host_->owner();
  owner_->stopped = shell().stopped;
  guard(*owner_);
  return host_->unit();
}

void HostedInstance::silence() {
  if (host_ && has_crashed()) host_->cut_off();
}

void HostedInstance::destroy_unit() {
  worker_ = nullptr;
  host_.reset();
}

Duration HostedInstance::deadline_of(const WorkerWait& wait) {
  const Duration now = scheduler().now();
  if (!wait.is_tick) return now + require_non_negative(wait.span, "the length of a wait");
  if (std::exchange(period_, require_positive(wait.span, "period")) != wait.span) last_tick_ = now;
  // A wait that was cut short leaves its tick in the future.
  if (last_tick_ > now) return last_tick_;
  return last_tick_ += ((now - last_tick_) / period_ + 1) * period_;
}

bool HostedInstance::is_hurried(const WorkerWait& wait) {
  // Enough to get out of nested loops. One that ignores the stop must not spin for ever.
  constexpr int most_hurries = 16;
  if (!wait.ends_on_stop || !is_stopping() || hurries_ == most_hurries) return false;
  ++hurries_;
  return true;
}

}  // namespace rehearse::detail
