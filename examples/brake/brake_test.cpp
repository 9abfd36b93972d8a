// Change `margin` in brake.hpp or brake_node.hpp to see a diff. If the change is meant, run again
// with REHEARSE_UPDATE=1, and commit the new reference.

#include "brake.hpp"

#include <rehearse/rehearse.hpp>
#ifdef REHEARSE_ROS
#include "brake_node.hpp"
#endif

namespace brake {
namespace {

using namespace rehearse;

TEST(BrakeAlone, StopsShortOfAWall) {
  Harness<Brake> brake({.create_subscribers = false});
  brake.inject("/scan", Brake::Scan().set__range_max(10).set__ranges({3, 0.25}));
  Brake::Command forward;
  forward.twist.linear.x = 1;

  EXPECT_EQ(brake.inject("/teleop", forward).get<Brake::Command>("/cmd_vel").twist.linear.x, 0);
}

SCENARIO(Brake, DrivesAsBefore, .world = World::Sim) {
  launch<Brake>();
  replay(BAGS "/drive.mcap");
  expect_matches_recording(BAGS "/reference.mcap", {.tolerance = 1e-6});
}

#ifdef REHEARSE_ROS
SCENARIO(BrakeNode, DrivesAsBefore, .world = World::Sim) {
  launch<BrakeNode>();
  replay(BAGS "/drive.mcap");
  expect_matches_recording(BAGS "/reference.mcap", {.tolerance = 1e-6});
}
#endif

}  // namespace
}  // namespace brake
