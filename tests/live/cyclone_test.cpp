#include <sensor_msgs/msg/laser_scan.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using sensor_msgs::msg::LaserScan;

class CycloneReader : public ScenarioWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Cyclone, CycloneReader, testing::Values("reliable", "best_effort"));

SCENARIO_P(CycloneReader, ExchangesTopicsInBothDirections, .world = World::Live) {
  watch<RobotState>("/state");
  watch<LaserScan>("/mirror");
  launch_process({CYCLONE_PROGRAM, GetParam()});

  LaserScan scan;
  scan.header.set__frame_id("laser").stamp.set__sec(-5).set__nanosec(6);
  scan.set__range_max(7.5).set__ranges({1, 2, 4.25}).set__intensities({9});
  publish("/scan", scan);

  RobotState summary;
  summary.set__mode(5).set__speed(7.25).set__battery(7.5).pose.set__x(1).set__y(2).set__z(3);
  expect_next("/state", summary);
  expect_next("/mirror", scan.set__ranges({4.25, 2, 1}));
}

LIVE_FAILURE(Cyclone, AMalformedPayloadFailsTheScenarioWithItsTopic,
             "a malformed payload of 8 B arrived on \"/garbage\"", "claims length 4294967280") {
  launch_process({CYCLONE_PROGRAM, "reliable"});
  expect<String>("/garbage");
}

LIVE_FAILURE(Cyclone, AServiceOfAnotherVendorSaysSo,
             "the server of \"/check\" runs on Cyclone DDS") {
  launch_process({CYCLONE_PROGRAM, "reliable"});
  call_service<SafetyCheck>("/check");
}

}  // namespace
}  // namespace rehearse::test
