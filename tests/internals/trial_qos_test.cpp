#include <rcl_interfaces/msg/log.hpp>
#include <rehearse/bus/trial_qos.hpp>
#include <rehearse/sim/transport.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

TEST(TrialQos, AWarningIsHeldBackUntilTheGraphShowsARealMismatch) {
  using rcl_interfaces::msg::Log;
  Scheduler scheduler({});
  Bus bus(scheduler, {}, make_sim_transport);
  const Owner& owner = scheduler.root_owner();
  const std::lock_guard lock(scheduler);
  const auto add = [&](Role role, const Qos& qos) -> Endpoint& {
    return bus.graph().add({.role = role, .name = "/out", .type = "a/msg/B", .qos = qos});
  };
  const auto run_a_while = [&] { scheduler.wait([] { return false; }, scheduler.now() + 1s); };
  add(Role::Subscription, Qos::sensor_data()).trial_qos = {Qos()};

  int heard = 0;
  TrialWarningFilter filter(bus, owner, [&](const Arrival& /*arrival*/) { ++heard; });
  const Log warning = Log().set__msg(
      "New subscription discovered on topic '/out', requesting incompatible QoS. Last "
      "incompatible policy: RELIABILITY_QOS_POLICY");
  filter.pass_or_hold({.message = AnyMessage(warning), .time = 0s});
  add(Role::Publisher, Qos::sensor_data());
  run_a_while();
  EXPECT_EQ(heard, 0);

  add(Role::Subscription, Qos());
  run_a_while();
  EXPECT_EQ(heard, 1);

  add(Role::Subscription, Qos());
  run_a_while();
  EXPECT_EQ(heard, 1);
}

}  // namespace
}  // namespace rehearse::test
