#pragma once

#include <string>

#include "rehearse/scenario/internal/settings.hpp"
#include "rehearse/scenario/isolation/internal/black_box.hpp"
#include "rehearse/scenario/macros.hpp"

namespace rehearse {

/// Takes one run through its stages, in this process, as GoogleTest would take a test.
class Performance {
 public:
  /// Returns the context of a failure, or nothing if there was none. `box` may be null. It is
  /// never inlined, since a crash looks for its frame.
  [[gnu::noinline]] static std::string give(const detail::Definition& definition,
                                            const Settings& settings, BlackBox* box);
};

}  // namespace rehearse
