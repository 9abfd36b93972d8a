#include "cleaner.hpp"

#include <chrono>

namespace cleaner {
namespace {

using namespace std::chrono_literals;
using rehearse::GoalStatus;
using rehearse::LogLevel;

constexpr double cleaning_speed = 0.3;
constexpr float low_battery = 15;
constexpr auto safety_timeout = 2s;

}  // namespace

Cleaner::Cleaner()
    : Unit("cleaner"),
      states_(create_publisher<RobotState>("robot/state", rehearse::Qos::latched(10))),
      alarms_(create_publisher<Alarm>("alarm")),
      safety_(create_client<SafetyCheck>("safety/check")),
      navigator_(create_action_client<Navigate>("navigate")) {
  create_subscription<MissionStart>("mission/start",
                                    [this](const auto& mission) { start(mission); });
  create_subscription<BatteryState>(
      "battery/state", [this](const auto& battery) { note_battery(battery); },
      rehearse::Qos::sensor_data());
  state_.battery = 100;
  enter(RobotState::IDLE);
}

void Cleaner::start(const MissionStart& mission) {
  if (state_.mode == RobotState::STARTING || goal_) {
    return log(LogLevel::Warn, "busy, so ignoring mission " + std::to_string(mission.id));
  }
  enter(RobotState::STARTING);
  safety_.call(SafetyCheck::Request().set__robot_id("r1"), safety_timeout,
               [this, mission](const std::optional<SafetyCheck::Response>& answer) {
                 if (!answer) return give_up("the safety check did not answer");
                 if (!answer->allowed) return give_up("it is not safe to move");
                 drive(mission);
               });
}

void Cleaner::drive(const MissionStart& mission) {
  enter(RobotState::CLEANING);
  const auto finish = [this, mission](GoalStatus status, const Navigate::Result& result) {
    goal_.reset();
    if (status == GoalStatus::Canceled) return give_up("the battery is low");
    if (status != GoalStatus::Succeeded || !result.success) return give_up("navigation failed");
    state_.pose.set__x(mission.x).set__y(mission.y);
    enter(RobotState::COMPLETED);
  };
  const auto check_acceptance = [finish](bool accepted) {
    if (!accepted) finish(GoalStatus::Aborted, Navigate::Result());
  };
  goal_ = navigator_.send_goal(Navigate::Goal().set__x(mission.x).set__y(mission.y),
                               {.on_response = check_acceptance, .on_result = finish});
}

void Cleaner::note_battery(const BatteryState& battery) {
  const bool has_just_run_low = battery.percent < low_battery && state_.battery >= low_battery;
  state_.battery = battery.percent;
  if (goal_ && has_just_run_low) navigator_.cancel(*goal_);
}

void Cleaner::give_up(const std::string& reason) {
  log(LogLevel::Error, reason);
  alarms_.publish(Alarm().set__severity(Alarm::CRITICAL).set__reason(reason));
  enter(RobotState::FAILED);
}

void Cleaner::enter(uint8_t mode) {
  state_.mode = mode;
  state_.speed = mode == RobotState::CLEANING ? cleaning_speed : 0;
  states_.publish(state_);
}

}  // namespace cleaner
