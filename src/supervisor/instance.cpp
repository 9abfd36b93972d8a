#include "rehearse/supervisor/internal/instance.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {

Instance::Instance(Ward& ward, Lane* lane)
    : core_(ward.core()),
      scheduler_(core_.scheduler()),
      node_(ward.node()),
      ward_(&ward),
      belongings_(ward.belongings()),
      shell_(scheduler_.add_owner(
          "node " + NodeName(node_.name, core_.surroundings().unit_settings().ns).full())) {
  shell_.lane = lane;
  guard(shell_);
}

Instance::~Instance() {
  shell_.stopped = true;
  scheduler_.unlocked([this] {
    if (!is_over_) belongings_->release();
    belongings_.reset();
  });
}

void Instance::abandon() {
  ward_ = nullptr;
  shell_.stopped = is_stopping_ = true;
}

void Instance::beat() {
  if (ward_ != nullptr && !has_crashed()) ward_->beat();
}

void Instance::set_ready(bool is_ready) {
  if (ward_ != nullptr && !has_crashed()) ward_->set_ready(is_ready);
}

void Instance::post(const char* label, std::function<void()> work) {
  scheduler_.post_at({}, shell_, label, std::move(work));
}

void Instance::guard(Owner& owner) {
  if (!core_.surroundings().survives_exceptions()) return;
  owner.on_exception = [this](const std::string& text) { crash(text); };
}

bool Instance::note_crash(const std::string& cause) {
  if (has_crashed()) return false;
  crash_cause_ = cause;
  return true;
}

void Instance::end() {
  scheduler_.unlocked([this] { belongings_->release(); });
  report_end();
  is_over_ = true;
  over_.set_value();
  core_.wake();
}

void Instance::join(std::thread& thread, const std::function<void()>& urge) {
  using namespace std::chrono_literals;
  const Duration patience = std::max<Duration>(node_.spec.ack_timeout, 10s);
  const std::future<void> over = over_.get_future();
  for (const Duration deadline = scheduler_.now() + patience; !is_over_;) {
    if (scheduler_.now() >= deadline) {
      scheduler_.give_up(fmt::format(
          "the thread of {} was still running {} after its graph had ended. It must return once it "
          "is asked to stop.",
          shell_.name, format_span(patience)));
    }
    urge();
    scheduler_.unlocked([&] { over.wait_for(10ms); });
  }
  scheduler_.unlocked([&] { thread.join(); });
}

void Instance::report_end() {
  Ward* ward = std::exchange(ward_, nullptr);
  if (ward == nullptr) return;
  shell_.stopped = true;
  const Ending ending = is_stopping_ ? Ending::Stopped : Ending::Returned;
  ward->note_end(has_crashed() ? Ending::Crashed : ending, crash_cause_.value_or(""));
}

void dispose_of(std::unique_ptr<Instance> instance) {
  if (!instance || !instance->is_frozen()) return;
  const auto outside = Strand::step_outside();
  static auto& frozen = *new std::vector<std::unique_ptr<Instance>>;
  frozen.push_back(std::move(instance));
}

std::unique_ptr<Instance> spawn(Ward& ward) {
  const Recipe& recipe = ward.node().recipe;
  if (const auto* rclcpp = std::get_if<RclcppRecipe>(&recipe)) return rclcpp->spawn(ward);
  return std::holds_alternative<ThreadRecipe>(recipe) ? spawn_thread(ward) : spawn_task(ward);
}

}  // namespace rehearse::detail
