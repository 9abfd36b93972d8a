#pragma once

// What differs between the distributions of ROS 2 is in this folder, and in
// ros/newer_functions.cpp. REHEARSE_ROS_YEAR is that of the one that Rehearse is built with, or 0.

#include <chrono>

#define REHEARSE_SINCE_JAZZY (REHEARSE_ROS_YEAR >= 2024)
#define REHEARSE_SINCE_LYRICAL (REHEARSE_ROS_YEAR >= 2026)

namespace rehearse::distribution {

/// How long an action server keeps a result. Without ROS 2 it is as on Humble.
inline constexpr std::chrono::seconds action_result_lifetime(REHEARSE_SINCE_JAZZY ? 10 : 15 * 60);

/// Whether `ROS_AUTOMATIC_DISCOVERY_RANGE` has replaced `ROS_LOCALHOST_ONLY`. Without ROS 2, this
/// is about the programs that a scenario starts, and goes by `ROS_DISTRO`.
bool has_discovery_range();

/// Whether to give Fast DDS its profile under `FASTRTPS_DEFAULT_PROFILES_FILE` too. Version 2 needs
/// that, and with version 3 it draws a warning.
inline constexpr bool needs_fastrtps_variable = !REHEARSE_SINCE_LYRICAL;

}  // namespace rehearse::distribution
