#pragma once

// Writing a reference.

#include <optional>
#include <string>

#include "rehearse/bag/compare.hpp"

namespace rehearse {

/// The note in a file that holds nothing but outputs, and all of them.
inline constexpr const char* reference_note = "reference";

bool has_note(const Bag& bag, const std::string& key);

/// Whether it is one `.mcap` file of Rehearse's, and not a robot's recording.
bool can_update(const Bag& reference);

/// Writes the messages of `actual` to `path`, in place of those of `old`, and keeps all else that
/// the file has. The file changes at once or not at all. Throws UsageError and BagError.
void update_reference(const std::string& path, const std::optional<CompareSide>& old,
                      const CompareSide& actual);

}  // namespace rehearse
