#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "rehearse/kernel/time.hpp"

namespace rehearse {

// In each of these a later value promises more, and satisfies a request for an earlier one.
enum class Reliability : uint8_t { BestEffort, Reliable };
enum class Durability : uint8_t { Volatile, TransientLocal };
enum class Liveliness : uint8_t { Automatic, ManualByTopic };

/// A ROS 2 quality-of-service profile. The defaults are ROS 2's.
struct Qos {
  /// A `depth` with no limit.
  static constexpr size_t keep_all = std::numeric_limits<size_t>::max();

  /// How many messages a subscription queues, and how many a latched publisher keeps.
  size_t depth = 10;
  Reliability reliability = Reliability::Reliable;
  Durability durability = Durability::Volatile;
  /// The longest gap between messages that is promised or asked for.
  Duration deadline = forever;
  /// How long a publisher's message may wait in a queue, or for a late subscriber, before it is
  /// dropped.
  Duration lifespan = forever;
  Liveliness liveliness = Liveliness::Automatic;
  Duration lease_duration = forever;

  static constexpr Qos sensor_data() {
    return {.depth = 5, .reliability = Reliability::BestEffort};
  }

  static constexpr Qos latched(size_t depth = 1) {
    return {.depth = depth, .durability = Durability::TransientLocal};
  }

  /// The profile of `/rosout`.
  static constexpr Qos rosout() {
    return {.depth = 1000,
            .durability = Durability::TransientLocal,
            .lifespan = std::chrono::seconds(10)};
  }

  [[nodiscard]] bool is_latched() const { return durability == Durability::TransientLocal; }

  bool operator==(const Qos&) const = default;
};

/// Throws UsageError if `qos` has a depth of zero or a time that is not positive.
void validate(const Qos& qos);

/// A policy that keeps a publisher and a subscription apart.
struct QosConflict {
  std::string policy;
  std::string offered;
  std::string requested;
};

/// The first policy in which `offered` falls short of `requested`, if any.
std::optional<QosConflict> find_conflict(const Qos& offered, const Qos& requested);

/// `offered`, strengthened just enough to satisfy `requested`.
Qos strengthen(Qos offered, const Qos& requested);

}  // namespace rehearse
