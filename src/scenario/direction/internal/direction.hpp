#pragma once

#include "rehearse/scenario/isolation/internal/black_box.hpp"
#include "rehearse/scenario/macros.hpp"

namespace rehearse {

/// Runs a scenario in child processes, once or under all the seeds that are asked for. A failure
/// ends with its context and the command to rerun it. A search has one verdict for each cause.
/// Failures are shrunk and recorded only if `may_explain`.
Outcome run_isolated(const detail::Definition& definition, bool may_explain = false);

}  // namespace rehearse
