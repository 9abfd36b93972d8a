#pragma once

// Between rmw's QoS profiles and Rehearse's.

#include <rmw/types.h>

#include "rehearse/bus/qos.hpp"

namespace rehearse {

/// A policy that is left to the system gets ROS 2's default.
Qos from_rmw(const rmw_qos_profile_t& profile);

rmw_qos_profile_t to_rmw(const Qos& qos);

/// Saturates at `forever`.
Duration from_rmw(rmw_time_t time);

}  // namespace rehearse
