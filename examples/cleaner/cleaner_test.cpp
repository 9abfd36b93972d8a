#include "cleaner.hpp"

#include <rehearse/rehearse.hpp>

namespace {

using namespace cleaner;
using namespace rehearse;
using namespace std::chrono_literals;

Condition mode(uint8_t wanted) { return matches({{"mode", wanted}}); }

class Cleaning : public Scenario {
 protected:
  /// Everything around the robot behaves well, until a scenario mocks it again.
  void SetUp() override {
    watch<RobotState>("/robot/state");
    watch<Alarm>("/alarm");
    mock_service<SafetyCheck>("/safety/check", SafetyCheck::Response().set__allowed(true));
    mock_action<Navigate>("/navigate", [](const Navigate::Goal& /*goal*/, auto& handle) {
      for (const uint8_t progress : {50, 100}) {
        if (!handle.sleep_for(100ms)) return handle.canceled();
        handle.publish_feedback(Navigate::Feedback().set__progress(progress));
      }
      return Navigate::Result().set__success(true);
    });
  }

  /// The scenarios are the same whether the robot is in this process or in its own.
  static void start_mission() {
    if (world() == World::Sim) {
      launch<Cleaner>();
    } else {
      launch_process({CLEANER_PROGRAM});
    }
    publish("/mission/start", MissionStart().set__id(42).set__x(10).set__y(20));
  }
};

SCENARIO_F(Cleaning, ChecksSafetyBeforeItMoves) {
  start_mission();

  const auto state = expect<RobotState>(
      "/robot/state", matches({{"mode", RobotState::CLEANING}, {"speed", gt(0)}}));
  EXPECT_LT(state.speed, 1.0);
  expect_before(service_call("/safety/check", matches({{"robot_id", "r1"}})),
                message("/robot/state", mode(RobotState::CLEANING)));
  refute_message("/alarm");
}

SCENARIO_F(Cleaning, CompletesAMission) {
  start_mission();

  expect_workflow({
      given(message("/mission/start")),
      then(service_call("/safety/check")),
      then(goal("/navigate", matches({{"x", 10}, {"y", 20}}))),
      then(feedback("/navigate", matches({{"progress", 100}}))),
      then(result("/navigate", matches({{"success", true}}))),
      then(message("/robot/state",
                   matches({{"mode", RobotState::COMPLETED}, {"pose.x", approx(10, 0.1)}}))),
  });
}

SCENARIO_F(Cleaning, StaysPutWhenItIsNotSafe) {
  mock_service<SafetyCheck>("/safety/check", SafetyCheck::Response().set__allowed(false));
  start_mission();

  expect_sequence("/robot/state",
                  {mode(RobotState::IDLE), mode(RobotState::STARTING), mode(RobotState::FAILED)},
                  {.strict = true});
  refute_goal("/navigate");
}

SCENARIO_F(Cleaning, RaisesAnAlarmWhenTheSafetyCheckNeverAnswers) {
  mock_service<SafetyCheck>("/safety/check", SafetyCheck::Response(), {.delay = forever});
  start_mission();

  expect("/alarm", matches({{"reason", contains("did not answer")}}));
  expect_log("did not answer", {.level = LogLevel::Error});
}

SCENARIO_F(Cleaning, CancelsItsGoalWhenTheBatteryRunsLow) {
  mock_action<Navigate>("/navigate", [](const Navigate::Goal& /*goal*/, auto& handle) {
    handle.wait_for_cancel();
    return handle.canceled();
  });
  start_mission();
  expect_goal("/navigate");

  mock_publisher("/battery/state", 20ms,
                 [percent = 20.0F]() mutable { return BatteryState().set__percent(percent -= 1); });

  expect_cancel("/navigate");
  expect("/robot/state", matches({{"mode", RobotState::FAILED}, {"battery", lt(15)}}));
  refute_cancel("/navigate");
}

}  // namespace
