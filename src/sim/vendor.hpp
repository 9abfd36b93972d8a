#pragma once

#include "rehearse/bus/qos.hpp"

namespace rehearse {

/// The defaults of a middleware that decide what nodes see, and that sim therefore follows.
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
  /// Whether deadlines, lifespans and liveliness have any effect.
  bool has_timed_policies = true;
  /// If set, a subscription judges publishers by its own liveliness lease, and without one reports
  /// nothing. Otherwise it judges each by the publisher's.
  bool uses_subscriptions_lease;
  /// Whether a queued message expires by the subscription's lifespan, and not by the publisher's.
  bool uses_subscriptions_lifespan;
  /// Whether a publisher with manual liveliness is alive before it has first asserted that.
  bool starts_alive;
  /// Whether a subscription that ignores local publications still counts as matched with them.
  bool matches_ignored_publishers;
};

/// Cyclone DDS or Zenoh if `RMW_IMPLEMENTATION` names it, and otherwise Fast DDS, which is ROS 2's
/// default.
const VendorModel& vendor_from_environment();

}  // namespace rehearse
