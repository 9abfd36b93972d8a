#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <cleaner_msgs/action/navigate.hpp>
#include <cleaner_msgs/msg/alarm.hpp>
#include <cleaner_msgs/msg/battery_state.hpp>
#include <cleaner_msgs/msg/mission_start.hpp>
#include <cleaner_msgs/msg/robot_state.hpp>
#include <cleaner_msgs/srv/safety_check.hpp>
#include <rehearse/unit/unit.hpp>

namespace cleaner {

using cleaner_msgs::action::Navigate;
using cleaner_msgs::msg::Alarm;
using cleaner_msgs::msg::BatteryState;
using cleaner_msgs::msg::MissionStart;
using cleaner_msgs::msg::RobotState;
using cleaner_msgs::srv::SafetyCheck;

/// Given a mission, asks whether it is safe to move, and then drives to the spot while cleaning. It
/// gives up when its battery runs low.
class Cleaner : public rehearse::Unit {
 public:
  Cleaner();

 private:
  void start(const MissionStart& mission);
  void drive(const MissionStart& mission);
  void note_battery(const BatteryState& battery);
  void give_up(const std::string& reason);
  void enter(uint8_t mode);

  RobotState state_;
  std::optional<rehearse::GoalId> goal_;
  rehearse::Publisher<RobotState> states_;
  rehearse::Publisher<Alarm> alarms_;
  rehearse::Client<SafetyCheck> safety_;
  rehearse::ActionClient<Navigate> navigator_;
};

}  // namespace cleaner
