#pragma once

// Running a seed in a new invocation of the test program, for the determinism check.

#include "rehearse/scenario/direction/internal/stand.hpp"

namespace rehearse {

/// Empty under a sanitizer, whose addresses are not meant to repeat.
Reinvoker reinvoker_for(const TestStand& stand);

/// If this invocation was started by a Reinvoker for the stand's scenario, runs the seed, hands
/// over its trace and throws UsageError. That ends the test, and lets the program tear down as
/// usual.
void answer_reinvocation(TestStand& stand);

}  // namespace rehearse
