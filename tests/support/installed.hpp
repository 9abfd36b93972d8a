#pragma once

#include <string>

#include <rehearse/distribution/internal/ament_index.hpp>

namespace rehearse::test {

/// Whether that package of ROS 2 has been sourced.
inline bool is_installed(const std::string& package) {
  return distribution::get_resources("packages").contains(package);
}

}  // namespace rehearse::test

#define NEEDS(package) \
  if (!is_installed(package)) GTEST_SKIP() << (package) << " is not installed"
