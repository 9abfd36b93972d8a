#pragma once

#include "rehearse/scenario/direction/internal/stand.hpp"

namespace rehearse {

/// Searches, and returns one verdict for each cause of failure. The properties say what was
/// searched, for `rehearse merge`.
Outcome explore(TestStand& stand, const SearchOptions& options);

}  // namespace rehearse
