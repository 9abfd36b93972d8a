#include "rehearse/bus/qos.hpp"

#include <algorithm>

#include "rehearse/kernel/error.hpp"

namespace rehearse {
namespace {

std::string format_limit(Duration limit) { return limit >= forever ? "none" : format_span(limit); }

}  // namespace

void validate(const Qos& qos) {
  if (qos.depth == 0) throw UsageError("the QoS depth is 0, which would hold no message");
  require_positive(qos.deadline, "QoS deadline");
  require_positive(qos.lifespan, "QoS lifespan");
  require_positive(qos.lease_duration, "QoS lease duration");
}

std::optional<QosConflict> find_conflict(const Qos& offered, const Qos& requested) {
  if (offered.reliability < requested.reliability) {
    return QosConflict{"reliability", "best_effort", "reliable"};
  }
  if (offered.durability < requested.durability) {
    return QosConflict{"durability", "volatile", "transient_local"};
  }
  if (offered.deadline > requested.deadline) {
    return QosConflict{"deadline", format_limit(offered.deadline),
                       format_limit(requested.deadline)};
  }
  if (offered.liveliness < requested.liveliness) {
    return QosConflict{"liveliness", "automatic", "manual_by_topic"};
  }
  if (offered.lease_duration > requested.lease_duration) {
    return QosConflict{"lease duration", format_limit(offered.lease_duration),
                       format_limit(requested.lease_duration)};
  }
  return std::nullopt;
}

Qos strengthen(Qos offered, const Qos& requested) {
  offered.reliability = std::max(offered.reliability, requested.reliability);
  offered.durability = std::max(offered.durability, requested.durability);
  offered.deadline = std::min(offered.deadline, requested.deadline);
  offered.liveliness = std::max(offered.liveliness, requested.liveliness);
  offered.lease_duration = std::min(offered.lease_duration, requested.lease_duration);
  return offered;
}

}  // namespace rehearse
