#pragma once

#include <string>
#include <vector>

namespace rehearse {

/// Return addresses, innermost first.
using Stack = std::vector<void*>;

Stack current_stack();

/// A line for each frame that says something, each after `indent`. Frames of Rehearse, of the
/// standard library and of libc are left out. Files and lines need debug information.
std::string describe_stack(const Stack& stack, const std::string& indent, size_t most_lines = 12);

}  // namespace rehearse
