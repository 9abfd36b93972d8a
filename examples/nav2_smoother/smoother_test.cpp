#include <cmath>

#include <bond/msg/status.hpp>
#include <geometry_msgs/msg/twist.hpp>
#include <nav_msgs/msg/odometry.hpp>
#include <rehearse/rehearse.hpp>

namespace {

using namespace rehearse;
using namespace std::chrono_literals;
using geometry_msgs::msg::Twist;
using nav_msgs::msg::Odometry;
using testing::ElementsAre;

class Smoother : public Scenario {
 protected:
  /// Returns between two of its 20 Hz ticks, so that no command ties with one.
  static Hosted<> start(const LaunchOptions& options = {}) {
    watch<Twist>("/cmd_vel_smoothed");
    const auto smoother = launch_component(package, component, options);
    sleep_for(25ms);
    return smoother;
  }

  /// The speeds that it puts out for one command.
  static std::vector<double> drive(double speed, Span time = 1500ms) {
    const Mark before = mark();
    Twist command;
    command.linear.x = speed;
    publish("/cmd_vel", command);
    sleep_for(time);
    std::vector<double> speeds;
    for (const Twist& out : messages<Twist>("/cmd_vel_smoothed", {.since = before}))
      speeds.push_back(out.linear.x);
    return speeds;
  }

  static constexpr const char* package = "nav2_velocity_smoother";
  static constexpr const char* component = "nav2_velocity_smoother::VelocitySmoother";
};

SCENARIO_F(Smoother, RampsToItsLimitAndStopsWhenCommandsTimeOut) {
  start({.parameters = {{"scale_velocities", true},
                        {"deadband_velocity", std::vector{0.2, 0.0, 0.0}}}});
  std::vector<double> expected{0, 0.25, 0.375};
  expected.resize(20, 0.5);
  expected.insert(expected.end(), {0.375, 0.25, 0, 0});
  EXPECT_EQ(drive(1), expected);
}

SCENARIO_F(Smoother, InClosedLoopStaysOneStepAheadOfTheWheels) {
  start({.parameters = {{"feedback", "CLOSED_LOOP"}}});
  Odometry slipping;
  slipping.twist.twist.linear.x = 0.125;
  publish("/odom", slipping);
  std::vector<double> expected(20, 0.25);
  expected.push_back(0);
  EXPECT_EQ(drive(1), expected);
}

SCENARIO_F(Smoother, BrakesAndReversesAtDifferentRates) {
  start({.parameters = {{"max_decel", std::vector{-5.0, 0.0, -3.2}}}});
  EXPECT_THAT(drive(0.5, 200ms), ElementsAre(0.125, 0.25, 0.375, 0.5));
  EXPECT_THAT(drive(-0.25, 200ms), ElementsAre(0.25, 0, -0.125, -0.25));
  EXPECT_THAT(drive(-0.5, 150ms), ElementsAre(-0.375, -0.5, -0.5));
  EXPECT_THAT(drive(0.25, 200ms), ElementsAre(-0.25, 0, 0.125, 0.25));
}

SCENARIO_F(Smoother, ScalesATurnToKeepItsRadius) {
  start({.parameters = {{"scale_velocities", true}}});
  Twist turn;
  turn.linear.x = turn.angular.z = 0.5;
  publish("/cmd_vel", turn);
  expect_next("/cmd_vel_smoothed", matches({{"linear.x", 0.125}, {"angular.z", 0.125}}));
}

SCENARIO_F(Smoother, IgnoresACommandThatIsNotANumber) {
  start();
  EXPECT_THAT(drive(NAN), testing::IsEmpty());
  expect_log("Ignoring as invalid");
}

SCENARIO_F(Smoother, RefusesToConfigureWithLimitsThatMakeNoSense) {
  const std::vector ten{10.0, 10.0, 10.0};
  EXPECT_FALSE(try_launch_component(package, component, {.parameters = {{"max_decel", ten}}}));
  EXPECT_FALSE(try_launch_component(package, component, {.parameters = {{"min_velocity", ten}}}));
  EXPECT_FALSE(try_launch_component(package, component,
                                    {.parameters = {{"max_velocity", std::vector{1.0, 1.0}}}}));
  EXPECT_FALSE(try_launch_component(package, component, {.parameters = {{"feedback", "NONE"}}}));
}

SCENARIO_F(Smoother, TakesNewParametersWhileItRuns) {
  const auto smoother = start();
  EXPECT_FALSE(try_set_parameter(smoother, "feedback", "NONE"));
  EXPECT_FALSE(try_set_parameter(smoother, "max_velocity", std::vector{1.0, 1.0}));
  set_parameter(smoother, "smoothing_frequency", 10.0);
  set_parameter(smoother, "max_velocity", std::vector{0.75, 0.0, 2.5});
  EXPECT_THAT(drive(1, 450ms), ElementsAre(0.25, 0.5, 0.75, 0.75));
  // This comes last, since version 1.1.20 refuses the value and then uses it.
  EXPECT_FALSE(try_set_parameter(smoother, "max_accel", std::vector{-1.0, -1.0, -1.0}));
}

SCENARIO_F(Smoother, KeepsItsBondAndItsOutputOnlyWhileActive) {
  watch<bond::msg::Status>("/bond");
  const auto smoother = start();
  const Property heartbeat = always_at_rate(message("/bond", matches({{"active", true}})), 10);
  EXPECT_EQ(drive(1).size(), 24U);
  heartbeat.stop();

  transition(smoother, NodeTransition::Deactivate);
  expect("/bond", matches({{"id", "velocity_smoother"}, {"active", false}}));
  EXPECT_THAT(drive(1), testing::IsEmpty());
}

}  // namespace
