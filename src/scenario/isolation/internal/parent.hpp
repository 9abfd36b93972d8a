#pragma once

#include <functional>

#include "rehearse/scenario/internal/run.hpp"
#include "rehearse/scenario/isolation/internal/black_box.hpp"

namespace rehearse {

/// Calls `work` in a child process, and waits for it within the limits of `options`. A crash, a
/// hang or an early exit becomes a failure at `place`. The child dies with this process.
Outcome run_in_child(const ScenarioOptions& options, Place place,
                     const std::function<void(BlackBox&)>& work);

/// Whether gdb or LLDB is attached to this process.
bool is_being_debugged();

}  // namespace rehearse
