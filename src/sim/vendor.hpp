#pragma once

#include "rehearse/bus/qos.hpp"

namespace rehearse {

/// The defaults of a DDS vendor that decide what nodes see, and that sim therefore follows.
struct VendorModel {
  /// How long a process stays in the graph after it was last heard from.
  Duration participant_lease;
  /// How often a process announces itself, which renews that lease and lets others find it.
  Duration announcement_period;
  /// How often a publisher with automatic liveliness renews its own lease, as a share of that
  /// lease.
  double liveliness_renewal;
  // What a policy that is left to the system becomes. The others are the same on every vendor.
  Reliability subscription_reliability;
  Durability publisher_durability;
  bool has_content_filters;
};

/// Cyclone DDS if `RMW_IMPLEMENTATION` names it, and otherwise Fast DDS, which is ROS 2's default.
const VendorModel& vendor_from_environment();

}  // namespace rehearse
