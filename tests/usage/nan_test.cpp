// A comparison with NaN is false, which must not make a refutation pass.

#include <cmath>

#include <geometry_msgs/msg/vector3.hpp>
#include <rcl_interfaces/srv/set_parameters.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using geometry_msgs::msg::Vector3;
using rcl_interfaces::srv::SetParameters;

void publish_nan_speed() {
  Scenario::watch<Vector3>("/speed");
  Scenario::publish("/speed", Vector3().set__x(NAN).set__y(2));
}

#define NAN_FAILURE(name)            \
  FAILING_SCENARIO(NotANumber, name, \
                   SAYS("cannot tell, since a number that it compares is NaN", "nan"))

NAN_FAILURE(FailsARefutation) {
  publish_nan_speed();
  refute_message("/speed", matches({{"y", 2}, {"x", gt(1)}}));
}

NAN_FAILURE(FailsNever) {
  never(message<Vector3>("/speed", one_of(matches({{"y", 3}}), matches({{"x", none_of(0)}}))));
  publish_nan_speed();
}

NAN_FAILURE(FailsAlwaysThroughANegation) {
  always(message<Vector3>("/speed", matches({{"x", negate(gt(1))}})));
  publish_nan_speed();
}

NAN_FAILURE(FailsARefutationOfAWholeMessage) {
  publish_nan_speed();
  refute_message("/speed", Vector3().set__x(1).set__y(2));
}

NAN_FAILURE(FailsARefutationWithAPredicate) {
  publish_nan_speed();
  refute_message<Vector3>("/speed", [](const Vector3& speed) { return std::abs(speed.x) > 1; });
}

NAN_FAILURE(FailsATrigger) {
  whenever(message<Vector3>("/speed", matches({{"x", gt(1)}})), message<Int32>("/brake"), 1s);
  publish_nan_speed();
}

NAN_FAILURE(FailsAnOrder) {
  publish_nan_speed();
  feed("/checked", {1});
  publish("/speed", Vector3().set__x(2));
  expect_before(message("/checked"), message("/speed", matches({{"x", gt(1)}})));
}

NAN_FAILURE(FailsInAListOfMessages) {
  SetParameters::Request request;
  request.parameters.resize(2);
  request.parameters[1].value.double_value = NAN;
  never(message<SetParameters::Request>(
      "/changes", matches({{"parameters", any(matches({{"value.double_value", gt(1)}}))}})));
  publish("/changes", request);
}

SCENARIO(NotANumber, DoesNotMatterWhereAnotherFieldDecides) {
  publish_nan_speed();
  refute_message("/speed", matches({{"x", gt(1)}, {"y", 3}}));
  refute_message("/speed", Vector3());
  refute_message<Vector3>("/speed", [](const Vector3& speed) { return speed.y > 5; });
}

SCENARIO(NotANumber, MarksAMissingReadingInAScan) {
  using sensor_msgs::msg::LaserScan;
  watch<LaserScan>("/scan");
  publish("/scan", LaserScan().set__ranges({1, NAN}));
  refute_message("/scan", matches({{"ranges", any(lt(0.2))}}));
  refute_message<LaserScan>("/scan", [](const LaserScan& scan) {
    return std::ranges::any_of(scan.ranges, [](float range) { return range < 0.2; });
  });
}

}  // namespace
}  // namespace rehearse::test
