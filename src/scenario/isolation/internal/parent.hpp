#pragma once

#include <functional>

#include "rehearse/scenario/internal/run.hpp"
#include "rehearse/scenario/isolation/internal/black_box.hpp"

namespace rehearse {

struct ChildOptions {
  Duration hang_limit;
  Duration time_limit;
  /// Whether its output is thrown away.
  bool is_silent = false;
  /// Whether static destructors run. They take time, and cannot if the parent has threads.
  bool runs_exit_handlers = true;
};

/// Calls `work` in a child process, and waits for it. A crash, a hang or an early exit becomes a
/// failure at `place`. The child dies with this process.
Outcome run_in_child(const ChildOptions& options, Place place,
                     const std::function<void(BlackBox&)>& work);

bool has_other_threads();

/// Whether gdb or LLDB is attached to this process.
bool is_being_debugged();

}  // namespace rehearse
