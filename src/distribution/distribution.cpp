#include "rehearse/distribution/distribution.hpp"

#include "rehearse/kernel/posix.hpp"

namespace rehearse::distribution {

bool has_discovery_range() {
  // The names are in alphabetical order.
  return REHEARSE_ROS_YEAR != 0 ? REHEARSE_SINCE_JAZZY
                                : environment("ROS_DISTRO").value_or("") >= "iron";
}

}  // namespace rehearse::distribution
