#pragma once

namespace rehearse::threads {

/// From now on a captured thread that spins on a variable, in a loop that calls nothing, is blocked
/// until other code has run. This takes over SIGVTALRM, SIGURG and the process's ITIMER_VIRTUAL.
void detect_spin_loops();

}  // namespace rehearse::threads
