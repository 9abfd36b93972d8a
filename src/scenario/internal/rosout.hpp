#pragma once

#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {

/// Watches `/rosout`, and returns a target for any line on it.
Target watch_rosout(Verb& verb);

}  // namespace rehearse
