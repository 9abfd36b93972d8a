#pragma once

// Finding installed binaries, and loading them into this process for good. Both throw UsageError.

#include <string>

#include "rehearse/scenario/hosted.hpp"

namespace rehearse::ros {

detail::NodeFactory load_component(const std::string& package, const std::string& class_name);

using Main = int (*)(int, const char**, char**);

/// The file of a package's program. With no package, `program` is the path.
std::string find_executable(const std::string& package, const std::string& program);

/// Each call gives a new copy of the program, with its own globals. Call it once there is a second
/// thread: the program keeps a copy of glibc's flag that says so.
Main load_executable(const std::string& path);

}  // namespace rehearse::ros
