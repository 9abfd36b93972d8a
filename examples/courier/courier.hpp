#pragma once

// A courier asks a planner for a route, and drives it unless the operator cancels.

#include <geometry_msgs/msg/twist.hpp>
#include <rehearse/unit/unit.hpp>
#include <std_msgs/msg/empty.hpp>
#include <std_msgs/msg/string.hpp>
#include <std_srvs/srv/trigger.hpp>

namespace courier {

using namespace std::chrono_literals;
using geometry_msgs::msg::Twist;
using std_msgs::msg::Empty;
using std_msgs::msg::String;
using std_srvs::srv::Trigger;

/// Takes 80 ms to answer, and also shows the route to the operator.
class Planner : public rehearse::Unit {
 public:
  Planner() : Unit("planner") {
    thinking_.cancel();
    create_service<Trigger>("plan", [this](const Trigger::Request&, auto respond) {
      respond_ = std::move(respond);
      thinking_.reset();
    });
  }

 private:
  void answer() {
    thinking_.cancel();
    respond_(Trigger::Response().set__success(true).set__message("by the stairs"));
    route_.publish(String().set__data("by the stairs"));
  }

  rehearse::Responder<Trigger> respond_;
  rehearse::Publisher<String> route_ = create_publisher<String>("route");
  rehearse::Timer thinking_ = create_timer(80ms, [this] { answer(); });
};

/// Unless it `is_fixed`, it forgets a cancel that comes while it is waiting for its route.
class Courier : public rehearse::Unit {
 public:
  explicit Courier(bool is_fixed = false) : Unit("courier") {
    create_subscription<String>("order", [this, is_fixed](const String&) {
      has_order_ = true;
      planner_.call(Trigger::Request(), [this, is_fixed](const Trigger::Response& route) {
        is_driving_ = route.success && (has_order_ || !is_fixed);
      });
    });
    create_subscription<Empty>("cancel",
                               [this](const Empty&) { has_order_ = is_driving_ = false; });
    create_timer(50ms, [this, wheels = create_publisher<Twist>("cmd_vel")] {
      Twist command;
      command.linear.x = is_driving_ ? 0.5 : 0;
      wheels.publish(command);
    });
  }

 private:
  rehearse::Client<Trigger> planner_ = create_client<Trigger>("plan");
  bool has_order_ = false;
  bool is_driving_ = false;
};

}  // namespace courier
