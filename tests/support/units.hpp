#pragma once

// Small units to test against, in the scenario's process or in their own.

#include <string>

#include <rehearse/unit/unit.hpp>
#include <std_msgs/msg/int32.hpp>
#include <std_msgs/msg/string.hpp>

#include "cleaner.hpp"

namespace rehearse::test {

using namespace cleaner;
using namespace std::chrono_literals;
using std_msgs::msg::Int32;
using std_msgs::msg::String;

inline Int32 number(int value) { return Int32().set__data(value); }
inline String text(const std::string& value) { return String().set__data(value); }
inline Navigate::Goal to(double x) { return Navigate::Goal().set__x(x); }
inline Navigate::Feedback progress(uint8_t percent) {
  return Navigate::Feedback().set__progress(percent);
}
inline Navigate::Result arrived() { return Navigate::Result().set__success(true); }

/// Publishes on "out" twice each number that it hears on "in".
class Doubler : public Unit {
 public:
  explicit Doubler(const Qos& input_qos = {}) : Unit("doubler") {
    const auto out = create_publisher<Int32>("out");
    create_subscription<Int32>(
        "in", [out](const Int32& in) { out.publish(number(2 * in.data)); }, input_qos);
  }
};

/// Publishes its ROS time, in milliseconds, at 10 Hz of ROS time.
class Metronome : public Unit {
 public:
  Metronome() : Unit("metronome") {
    create_timer(100ms, [this, ticks = create_publisher<Int32>("tick")] {
      ticks.publish(number(static_cast<int>(now() / 1ms)));
    });
  }
};

/// A real action server. It rejects a negative x, aborts at 13, never reaches 1000, and otherwise
/// reports 50 and 100 and succeeds.
class Navigator : public Unit {
 public:
  Navigator() : Unit("navigator") {
    create_action_server<Navigate>(
        "navigate", {.accept = [](const Navigate::Goal& goal) { return goal.x >= 0; },
                     .on_goal = drive,
                     .on_cancel = [](const auto& goal) { goal.canceled(Navigate::Result()); }});
  }

 private:
  static void drive(const ServerGoal<Navigate>& goal) {
    goal.publish_feedback(progress(50));
    if (goal.goal().x == 1000) return;
    if (goal.goal().x == 13) return goal.abort(Navigate::Result());
    goal.publish_feedback(progress(100));
    goal.succeed(arrived());
  }
};

}  // namespace rehearse::test
