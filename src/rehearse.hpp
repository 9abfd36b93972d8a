#pragma once

// All that a scenario needs. A unit needs only <rehearse/unit/unit.hpp>, and no GoogleTest.

#include "rehearse/events/matchers.hpp"    // IWYU pragma: export
#include "rehearse/harness/harness.hpp"    // IWYU pragma: export
#include "rehearse/scenario/macros.hpp"    // IWYU pragma: export
#include "rehearse/scenario/scenario.hpp"  // IWYU pragma: export
#include "rehearse/unit/unit.hpp"          // IWYU pragma: export
