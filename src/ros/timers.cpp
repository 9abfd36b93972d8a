#include "rehearse/ros/internal/timers.hpp"

#include <vector>

#include <rcl/timer.h>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/ros/rmw/internal/entry.hpp"

namespace rehearse::ros {
namespace {

struct KnownTimer {
  rcl_timer_t* timer;
  rcl_clock_t* clock;
};

/// Null outside sim. There one thread runs at a time, so the list needs no lock.
std::vector<KnownTimer>* sim_timers() {
  const Strand* strand = Strand::current();
  if (strand == nullptr || !strand->scheduler().is_virtual()) return nullptr;
  static auto& timers = *new std::vector<KnownTimer>;
  return &timers;
}

}  // namespace

rcl_ret_t note_timer(rcl_ret_t result, rcl_timer_t* timer, rcl_clock_t* clock) {
  if (result == RCL_RET_OK && clock->type != RCL_STEADY_TIME && sim_timers() != nullptr) {
    sim_timers()->push_back({timer, clock});
  }
  return result;
}

void restart_system_timers() {
  for (const auto& [timer, clock] : *sim_timers()) {
    bool is_simulated = false;
    bool is_canceled = false;
    if (clock->type == RCL_ROS_TIME) {
      rmw::pass_on(rcl_is_enabled_ros_time_override(clock, &is_simulated));
    }
    rmw::pass_on(rcl_timer_is_canceled(timer, &is_canceled));
    if (!is_simulated && !is_canceled) rmw::pass_on(rcl_timer_reset(timer));
  }
}

}  // namespace rehearse::ros

extern "C" {

rcl_ret_t rcl_timer_fini(rcl_timer_t* timer) {
  static const auto next = rehearse::hidden(rcl_timer_fini, "rcl_timer_fini");
  if (auto* timers = rehearse::ros::sim_timers()) {
    std::erase_if(*timers, [timer](const auto& known) { return known.timer == timer; });
  }
  return next(timer);
}

}  // extern "C"
