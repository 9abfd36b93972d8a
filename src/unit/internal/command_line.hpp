#pragma once

// What the programs of a unit and of a graph share.

#include <span>
#include <string>

#include "rehearse/unit/host.hpp"

namespace rehearse {

/// The first argument is the program's name. Throws UsageError.
UnitSettings parse_ros_arguments(std::span<const char* const> arguments);

/// Writes an error on standard error.
void complain(const std::string& text);

}  // namespace rehearse
