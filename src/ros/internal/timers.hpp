#pragma once

namespace rehearse::ros {

/// Restarts the period of each running timer that reads the system clock. rcl keeps a timer's next
/// call as a date, so after the clock is stepped back it would wait for years.
void restart_system_timers();

}  // namespace rehearse::ros
