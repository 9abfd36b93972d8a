#include "rehearse/scenario/internal/timekeeper.hpp"

#include <algorithm>

#include <rosgraph_msgs/msg/clock.hpp>

#include "rehearse/bus/stamp.hpp"

namespace rehearse {

using rosgraph_msgs::msg::Clock;

Timekeeper::Timekeeper(Bus& bus, const Owner& owner, const ScenarioOptions& options)
    : bus_(bus), clock_(bus.scheduler()) {
  const MessageType& type = type_of<Clock>();
  if (options.use_sim_time == SimTime::Manual) {
    writer_ = std::make_unique<TopicWriter>(bus, owner, "/clock", type, Qos::latched());
    listener_ = std::make_unique<GraphListener>(bus.graph(), bus.scheduler(), owner, "/clock",
                                                [this] { greet_followers(); });
    set(options.start_time);
  } else if (options.use_sim_time == SimTime::External) {
    clock_.simulate({});
    listing_ = std::make_unique<Listing>(bus, owner,
                                         Endpoint{.role = Role::Subscription,
                                                  .name = "/clock",
                                                  .type = type.name(),
                                                  .qos = Qos::sensor_data(),
                                                  .is_observer = true});
    // A publisher in this process is followed as it is logged, or the clock would lag the events.
    bus.log().add_sink([this, &type](const Event& event) {
      if (event.name == "/clock" && event.payload.type().name() == type.name() &&
          bus_.graph().endpoints()[event.source].is_local) {
        move_clock(time_in(event.payload));
      }
    });
    reader_ = bus.transport().open_tap(
        **listing_, type, [this](const Arrival& arrival) { move_clock(time_in(arrival.message)); });
  }
}

void Timekeeper::set(Duration time) {
  writer_->write(AnyMessage(Clock().set__clock(to_stamp(time))));
  move_clock(time);
}

void Timekeeper::move_clock(Duration time) {
  const Duration step = time - clock_.now();
  clock_.set(time);
  if (std::exchange(expects_jump_, false) || step <= Duration{}) return;
  bus_.log().set_sim_clock({bus_.log().sim_clock().elapsed + step, bus_.scheduler().now()});
  for (const auto& callback : on_step_) callback();
}

size_t Timekeeper::outside_followers() const {
  return std::ranges::count_if(
      bus_.graph().find(Role::Subscription, "/clock"), [this](const Endpoint* follower) {
        return !follower->is_local && bus_.transport().is_connected(*follower);
      });
}

bool Timekeeper::greet_followers() {
  const size_t greeted = greeted_.size();
  for (const Endpoint* follower : bus_.graph().find(Role::Subscription, "/clock")) {
    if (!follower->is_observer && bus_.transport().is_connected(*follower)) {
      greeted_.insert(follower->id);
    }
  }
  if (greeted_.size() == greeted) return false;
  set(clock_.now());
  return true;
}

}  // namespace rehearse
