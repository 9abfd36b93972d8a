#pragma once

#include "rehearse/scenario/isolation/internal/black_box.hpp"
#include "rehearse/scenario/macros.hpp"

namespace rehearse {

/// Runs a scenario in a child process, once for each seed that is asked for, up to the first that
/// fails. The last failure of the outcome ends with the context and the command to rerun it.
Outcome run_isolated(const detail::Definition& definition);

}  // namespace rehearse
