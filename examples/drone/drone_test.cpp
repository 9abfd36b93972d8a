#include <rehearse/rehearse.hpp>

#include "simulation.hpp"

namespace drone {
namespace {

Descriptor reached(uint32_t waypoint) {
  return message<UInt32>("/waypoint", matches({{"data", waypoint}}));
}
Descriptor emergency(const std::string& kind) {
  return message<String>("/emergency", matches({{"data", kind}}));
}

class Drone : public Scenario {
 protected:
  void SetUp() override { ASSERT_TRUE(supervisor.start()); }

  void expect_landing_near(const Point& place, double metres) {
    eventually([this] { return airframe.position.z < 0.05; }, {.timeout = 2min});
    EXPECT_NEAR(airframe.position.x, place.x, metres);
    EXPECT_NEAR(airframe.position.y, place.y, metres);
  }

  Airframe airframe;
  Graph graph = simulated_drone(airframe, square(100));
  Supervisor& supervisor = supervise(graph);
};

SCENARIO_F(Drone, FliesItsMission, .world = World::Sim) {
  expect_sequence({reached(0), reached(1), reached(2)}, {.timeout = 1min});
  EXPECT_NEAR(airframe.position.x, 100, 0.5);
  EXPECT_NEAR(airframe.position.y, 100, 0.5);

  expect_sequence({reached(3), reached(4), reached(5), exited("navigator")}, {.timeout = 1min});
  expect_landing_near(at(0, 0, 0), 0.5);
  refute_event(message<String>("/emergency"));
}

SCENARIO_F(Drone, ComesHomeOnALowBattery, .world = World::Sim) {
  expect_event(reached(1), {.timeout = 1min});

  airframe.charge = 0.21;
  airframe.endurance = 10min;

  expect_sequence({emergency("return"), exited("navigator")}, {.timeout = 10s});
  EXPECT_TRUE(graph["navigator"].is_disabled());
  expect_landing_near(at(0, 0, 0), 0.5);
  EXPECT_GT(airframe.charge, 0.1);
  refute_event(reached(2));
}

SCENARIO_F(Drone, DescendsWhereItIsWhenTheImuStalls, .world = World::Sim) {
  expect_event(reached(0), {.timeout = 1min});
  sleep_for(10s);
  const Point place = airframe.position;

  graph["imu"].inject(Fault::stall());

  expect_sequence({stale("imu"), emergency("descend")}, {.timeout = 200ms});
  graph["imu"].clear_fault();
  expect_event(recovered("imu"));
  expect_landing_near(place, 3);
  EXPECT_GT(place.x, 40);
}

SCENARIO_F(Drone, GoesOnWithItsRouteAfterTheNavigatorCrashes, .world = World::Sim) {
  expect_event(reached(1), {.timeout = 1min});

  graph["navigator"].inject(Fault::crash());

  expect_sequence({crashed("navigator"), started("navigator"), reached(2), reached(5)},
                  {.timeout = 2min});
  refute_event(reached(0));
  refute_event(stale("controller"));
  expect_landing_near(at(0, 0, 0), 0.5);
}

// It takes a moment, so it also runs in real time, with REHEARSE_WORLD=live.
SCENARIO_F(Drone, GoesDownInOrderAndComesUpAgain) {
  expect<Point>("/position");

  ASSERT_TRUE(supervisor.teardown());
  expect_sequence({exited("navigator"), exited("controller"), exited("imu")});

  ASSERT_TRUE(supervisor.start());
  expect_sequence({started("imu"), started("controller"), message("/position")});
}

}  // namespace
}  // namespace drone
