#pragma once

#include <string>

#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// Each thread that is blocked with no deadline, and not just idle: its owner, what it waits for,
/// and its stack. Empty if there is none. Call it on the thread whose turn it is.
std::string report_blocked_threads(const Scheduler& scheduler);

/// The same for each of an owner's threads that is blocked with a deadline.
std::string report_sleeping_threads(const Scheduler& scheduler, const Owner& owner);

}  // namespace rehearse
