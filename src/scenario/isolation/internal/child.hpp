#pragma once

#include <csignal>

#include "rehearse/scenario/isolation/internal/black_box.hpp"

namespace rehearse {

/// Asks a hung run for its last words. rclcpp swallows SIGINT and SIGTERM, so it is neither.
inline int hang_signal() { return SIGRTMIN + 5; }

/// Call it in a run's process. From then on GoogleTest's verdicts go to `box`, and so does the
/// run's context when the process crashes, exits early or gets `hang_signal`.
void report_to(BlackBox& box);

/// Call it in a run's process. The run ends at that call of `free`, and leaves its stack as the
/// `where_freed` of a memory error.
void end_run_at_free(uint64_t free_id);

/// Ends a run's process at once, with its context. Its failure must be on record.
[[noreturn]] void end_failed_run();

}  // namespace rehearse
