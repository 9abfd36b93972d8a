#include "rehearse/sim/vendor.hpp"

#include "rehearse/kernel/posix.hpp"

namespace rehearse {

const VendorModel& vendor_from_environment() {
  using namespace std::chrono_literals;
  static constexpr VendorModel fast_dds{.participant_lease = 20s,
                                        .announcement_period = 3s,
                                        .liveliness_renewal = 2.0 / 3,
                                        .subscription_reliability = Reliability::BestEffort,
                                        .publisher_durability = Durability::TransientLocal,
                                        .has_content_filters = true,
                                        .uses_subscriptions_lease = true,
                                        .uses_subscriptions_lifespan = true,
                                        .starts_alive = false,
                                        .matches_ignored_publishers = true};
  static constexpr VendorModel cyclone_dds{.participant_lease = 10s,
                                           .announcement_period = 8s,
                                           .liveliness_renewal = 0.8,
                                           .subscription_reliability = Reliability::Reliable,
                                           .publisher_durability = Durability::Volatile,
                                           .has_content_filters = false,
                                           .uses_subscriptions_lease = false,
                                           .uses_subscriptions_lifespan = false,
                                           .starts_alive = true,
                                           .matches_ignored_publishers = false};
  static constexpr VendorModel zenoh{.participant_lease = 60s,
                                     .announcement_period = 4s,
                                     .liveliness_renewal = 0.5,
                                     .subscription_reliability = Reliability::Reliable,
                                     .publisher_durability = Durability::Volatile,
                                     .has_content_filters = false,
                                     .has_timed_policies = false,
                                     .uses_subscriptions_lease = true,
                                     .uses_subscriptions_lifespan = false,
                                     .starts_alive = false,
                                     .matches_ignored_publishers = true};
  const std::optional<std::string> rmw = environment("RMW_IMPLEMENTATION");
  if (rmw == "rmw_zenoh_cpp") return zenoh;
  return rmw == "rmw_cyclonedds_cpp" ? cyclone_dds : fast_dds;
}

}  // namespace rehearse
