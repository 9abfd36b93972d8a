#include <rclcpp/rclcpp.hpp>

#include "support/bags.hpp"

namespace rehearse::test {
namespace {

/// Answers each number with its ROS time, in milliseconds from `epoch`, and ticks on ROS time.
class Clockwork : public rclcpp::Node {
 public:
  explicit Clockwork(const rclcpp::QoS& qos = 1)
      : Node("clockwork"),
        times_(create_publisher<Int32>("time", 100)),
        ticks_(create_publisher<Int32>("tick", 100)),
        in_(create_subscription<Int32>("in", qos,
                                       [this](const Int32& /*in*/) { tell_time(*times_); })),
        timer_(rclcpp::create_timer(this, get_clock(), 100ms, [this] { tell_time(*ticks_); })),
        canceled_(rclcpp::create_timer(this, get_clock(), 1ms, [] { ADD_FAILURE(); })) {
    canceled_->cancel();
  }

 private:
  void tell_time(rclcpp::Publisher<Int32>& out) {
    out.publish(number(static_cast<int>((Duration(now().nanoseconds()) - epoch) / 1ms)));
  }

  rclcpp::Publisher<Int32>::SharedPtr times_;
  rclcpp::Publisher<Int32>::SharedPtr ticks_;
  rclcpp::Subscription<Int32>::SharedPtr in_;
  rclcpp::TimerBase::SharedPtr timer_;
  rclcpp::TimerBase::SharedPtr canceled_;
};

std::vector<int> times_heard(const ReplayOptions& options = {}) {
  const Scratch folder;
  Scenario::launch<Clockwork>();
  Scenario::replay(make_bag(folder / "a.mcap", counting("/in", 3, 123ms)), options);
  return values(Scenario::messages<Int32>("/time"));
}

SCENARIO(Sim, ANodesClockAndTimersFollowAReplayBackInTime) {
  EXPECT_THAT(times_heard({.loops = 2}), ElementsAre(0, 123, 246, 0, 123, 246));
  EXPECT_THAT(values(messages<Int32>("/tick")), ElementsAre(100, 200, 100, 200));
}

/// Repeats its input, but only to a subscriber, and with intra-process communication.
class LazyRelay : public rclcpp::Node {
 public:
  LazyRelay() : Node("lazy", rclcpp::NodeOptions().use_intra_process_comms(true)) {}

 private:
  rclcpp::Publisher<Int32>::SharedPtr out_ = create_publisher<Int32>("out", 10);
  rclcpp::SubscriptionBase::SharedPtr in_ =
      create_subscription<Int32>("in", 10, [this](const Int32& in) {
        if (out_->get_subscription_count() > 0) out_->publish(in);
      });
};

SCENARIO(Sim, AReferenceHasWhatIsPublishedOnlyToSubscribers) {
  const Scratch folder;
  launch<LazyRelay>();
  replay(make_bag(folder / "a.mcap", counting("/in", 3, 100ms)));
  expect_matches_recording(folder / "reference.mcap", {.update = true});
  EXPECT_THAT(
      numbers_in(Bag(folder / "reference.mcap"), {.topics = std::vector<std::string>{"/out"}}),
      ElementsAre(0, 1, 2));
}

FAILING_SCENARIO(Sim, WithNoReplaySuchAnOutputNeedsAWatch,
                 SAYS("node /lazy found no subscriber of \"/out\"")) {
  const Scratch folder;
  launch<LazyRelay>();
  publish("/in", number(1));
  expect_matches_recording(folder / "reference.mcap", {.update = true});
}

SCENARIO(Sim, ANodeOnManualTimeFollowsAReplay, .use_sim_time = SimTime::Manual,
         .start_time = epoch) {
  EXPECT_THAT(times_heard(), ElementsAre(0, 123, 246));
  // As the node starts, its time jumps from 0, which makes rcl fire its timer.
  const Mark first_input{messages("/in").front().seq};
  EXPECT_THAT(values(messages<Int32>("/tick", {.since = first_input})), ElementsAre(100, 200));
}

SCENARIO(Sim, ANodeOnExternalTimeFollowsAReplay, .use_sim_time = SimTime::External) {
  EXPECT_THAT(times_heard(), ElementsAre(0, 123, 246));
}

SCENARIO(Sim, ANodeWithAShallowQueueMissesNothingOfABurst) {
  const Scratch folder;
  launch<Clockwork>({.executor = ExecutorKind::MultiThreaded});
  replay(make_bag(folder / "a.mcap", counting("/in", 500, 0s)));
  EXPECT_EQ(messages<Int32>("/time").size(), 500);
}

SCENARIO(Sim, ALateNodeGetsWhatAReplayLatched) {
  const Scratch folder;
  replay(make_bag(folder / "a.mcap", {{0s, "/in", number(1), Qos::latched()}}));
  launch<Clockwork>({}, rclcpp::QoS(1).transient_local());
  expect<Int32>("/time", number(0));
}

SCENARIO(HostedReplay, MatchesTheBagsOwnOutputs) {
  const Scratch folder;
  launch<Clockwork>({}, rclcpp::QoS(10));
  replay(make_bag(folder / "a.mcap", {{0s, "/in", number(1)},
                                      {0s, "/time", number(0)},
                                      {1ms, "/in", number(2)},
                                      {1ms, "/time", number(1)}}));
  expect_matches_recording(folder / "a.mcap",
                           {.tolerances = {{"data", world() == World::Sim ? 0 : INFINITY}}});
}

FAILING_SCENARIO(HostedReplay, RefusesASchemaThatDiffersFromTheNodes, SAYS("field \"value\"")) {
  launch<Clockwork>();
  replay(make_raw_bag(Scratch() / "a.mcap",
                      {"/in", "std_msgs/msg/Int32", "cdr", "ros2msg", "int32 data\nint32 value"},
                      {0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace rehearse::test
