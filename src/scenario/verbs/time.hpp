#pragma once

#include <functional>

#include <builtin_interfaces/msg/time.hpp>

#include "rehearse/scenario/options.hpp"

namespace rehearse {

/// The verbs that read clocks and let time pass.
class TimeVerbs {
 public:
  /// Steady time since the scenario began. Timeouts and events are on this clock.
  static Duration now(const Location& where = Location::current());

  /// ROS time: system time, or with `.use_sim_time` that of `/clock`, which is 0 until it is heard.
  static Duration sim_time(const Location& where = Location::current());

  /// ROS time, for a header.
  static builtin_interfaces::msg::Time stamp(const Location& where = Location::current());

  /// Runs the world for `span` of steady time, up to and including its last instant.
  static void sleep_for(Span span, const Location& where = Location::current());

  /// With manual sim time, moves ROS time on in steps, and lets the world settle after each.
  /// Without sim time it is `sleep_for`.
  static void advance_time(Span span, const ClockOptions& options = {},
                           const Location& where = Location::current());

  /// Makes manual sim time jump, forwards or backwards.
  static void set_time(Span time, const ClockOptions& options = {},
                       const Location& where = Location::current());

  /// In sim, runs all that can happen without time passing. Live, waits for a quiet period.
  static void settle(const SettleOptions& options = {},
                     const Location& where = Location::current());

  /// Runs the world until `predicate` holds.
  static void eventually(const std::function<bool()>& predicate,
                         const EventuallyOptions& options = {},
                         const Location& where = Location::current());
};

}  // namespace rehearse
