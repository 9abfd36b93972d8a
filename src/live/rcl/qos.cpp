#include "rehearse/live/rcl/qos.hpp"

#include <algorithm>

#include <rmw/qos_profiles.h>

namespace rehearse {
namespace {

Duration limit_from(rmw_time_t time) {
  return from_rmw(time) == Duration{} ? forever : from_rmw(time);
}

rmw_time_t limit_to(Duration limit) {
  return rmw_time_from_nsec(limit < forever ? limit.count() : INT64_MAX);
}

}  // namespace

Duration from_rmw(rmw_time_t time) {
  return std::min(Duration(rmw_time_total_nsec(time)), forever);
}

Qos from_rmw(const rmw_qos_profile_t& profile) {
  return {.depth = profile.history == RMW_QOS_POLICY_HISTORY_KEEP_ALL
                       ? Qos::keep_all
                       : std::max<size_t>(profile.depth, 1),
          .reliability = profile.reliability == RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT
                             ? Reliability::BestEffort
                             : Reliability::Reliable,
          .durability = profile.durability == RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL
                            ? Durability::TransientLocal
                            : Durability::Volatile,
          .deadline = limit_from(profile.deadline),
          .lifespan = limit_from(profile.lifespan),
          .liveliness = profile.liveliness == RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC
                            ? Liveliness::ManualByTopic
                            : Liveliness::Automatic,
          .lease_duration = limit_from(profile.liveliness_lease_duration)};
}

rmw_qos_profile_t to_rmw(const Qos& qos) {
  rmw_qos_profile_t profile = rmw_qos_profile_default;
  if (qos.depth == Qos::keep_all) {
    profile.history = RMW_QOS_POLICY_HISTORY_KEEP_ALL;
  } else {
    profile.depth = qos.depth;
  }
  if (qos.reliability == Reliability::BestEffort)
    profile.reliability = RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT;
  if (qos.is_latched()) profile.durability = RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL;
  profile.deadline = limit_to(qos.deadline);
  profile.lifespan = limit_to(qos.lifespan);
  profile.liveliness = qos.liveliness == Liveliness::ManualByTopic
                           ? RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC
                           : RMW_QOS_POLICY_LIVELINESS_AUTOMATIC;
  profile.liveliness_lease_duration = limit_to(qos.lease_duration);
  return profile;
}

}  // namespace rehearse
