#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/kernel/string_options.hpp"
#include "rehearse/kernel/time.hpp"

namespace rehearse {

/// Topics are named as they are in the bag, by patterns such as "/camera/*".
struct ReplayOptions {
  /// As `loops`, it never ends.
  static constexpr uint64_t endless = UINT64_MAX;

  /// How long to wait for `subscribers`.
  std::optional<Span> timeout = {};
  /// By default all, but for parameter events, calls and actions.
  StringList topics = {};
  StringList exclude = {};
  /// From names in the bag to those in the world.
  std::map<std::string, std::string> remap = {};
  /// The window, from the bag's first message. Both ends are included. What was latched before it
  /// is sent first.
  Span from = Duration{};
  Span to = forever;
  /// How many times it is played. ROS time goes back for each.
  uint64_t loops = 1;
  /// In the live world, how many times faster than it was recorded. Sim needs none.
  double rate = 1;
  /// Topics to play even though a node publishes them too, as is common for "/tf".
  StringList even_if_published = {};
  /// Whether a bag that was cut short is played as far as it goes.
  bool allow_truncated = false;
  /// Folders of `.msg` files, for a bag with no schemas.
  StringList types = {};
  /// How many subscriptions must hear the bag first. By default one, if any node was launched.
  std::optional<size_t> subscribers = {};
  /// Whether ROS time follows the bag.
  bool clock = true;
  /// `/clock` is published before each message, and at least this often.
  Span clock_step = std::chrono::milliseconds(10);
  /// Whether the verb returns only when the bag is over.
  bool wait = true;
  /// Topics on which to offer whatever the subscribers request, in place of the recorded QoS.
  StringList adapt_qos = {};
};

}  // namespace rehearse
