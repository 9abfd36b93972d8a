#pragma once

namespace rehearse::ros {

/// The first time, runs a node in a sim world that is then thrown away. That loads the standard
/// types and binds the symbols of ROS 2's libraries, which is half of what a short run costs.
void warm_up();

}  // namespace rehearse::ros
