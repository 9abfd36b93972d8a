#pragma once

#include <rcl/timer.h>

namespace rehearse::ros {

/// Call it with the `result` of making a timer, which it returns.
rcl_ret_t note_timer(rcl_ret_t result, rcl_timer_t* timer, rcl_clock_t* clock);

/// Restarts the period of each running timer that reads the system clock. rcl keeps a timer's next
/// call as a date, so after the clock is stepped back it would wait for years.
void restart_system_timers();

}  // namespace rehearse::ros
