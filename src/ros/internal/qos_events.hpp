#pragma once

#include <rcl/wait.h>

namespace rehearse::ros {

/// Call it after `rcl_wait`. It takes out of the set each event about incompatible QoS that only
/// Rehearse's trial endpoints have caused, so that a hosted node neither logs it nor acts on it.
/// See bus/trial_qos.hpp.
void hide_trial_qos_events(rcl_wait_set_t& wait_set);

}  // namespace rehearse::ros
