// Sim's middleware is no kinder than DDS. tests/differential compares the two.

#include <rclcpp_action/rclcpp_action.hpp>
#include <rehearse/kernel/posix.hpp>
#include <std_msgs/msg/float32.hpp>
#include <std_msgs/msg/float64.hpp>

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

rclcpp::QoS leased(Duration lease) {
  return rclcpp::QoS(1)
      .liveliness(rclcpp::LivelinessPolicy::Automatic)
      .liveliness_lease_duration(lease);
}

Hosted<Bare> launch_beater(const rclcpp::QoS& qos) {
  return bare("beater", [&](Bare& node) {
    node.every(50ms, [out = node.advertise("beat", qos)] { out->publish(number(1)); });
    node.keep(node.create_service<SafetyCheck>(
        "check", [](SafetyCheck::Request::SharedPtr /*request*/,
                    SafetyCheck::Response::SharedPtr /*response*/) {}));
  });
}

/// Publishes on "alive" how many publishers of "beat" are.
Hosted<Bare> launch_monitor(const rclcpp::QoS& qos = leased(2s)) {
  Scenario::watch<Int32>("/alive");
  return bare("monitor", [&](Bare& node) {
    rclcpp::SubscriptionOptions options;
    options.event_callbacks.liveliness_callback = [out = node.advertise("alive")](auto& event) {
      out->publish(number(event.alive_count));
    };
    node.subscribe("beat", [](const Int32& /*in*/) {}, qos, options);
  });
}

SIM(ACrashIsNoticedWhenThePublishersLeaseEnds) {
  const auto beater = launch_beater(leased(2s));
  launch_monitor();
  sleep_for(1s);
  beater.inject(Fault::crash());
  EXPECT_EQ(expect("/alive", data(0)).time, 3s);
}

SIM(OnFastDdsASubscriptionGoesByItsOwnLease) {
  const auto beater = launch_beater(leased(1s));
  launch_monitor(leased(3s));
  beater.inject(Fault::crash());
  EXPECT_EQ(expect("/alive", data(0)).time, 3s);
}

SIM(OnFastDdsASubscriptionWithNoLeaseIsToldNothing) {
  const auto beater = launch_beater(leased(1s));
  launch_monitor(1);
  beater.inject(Fault::crash());
  refute_message("/alive", {.timeout = 1min});
}

SIM(OnFastDdsASubscriptionIsToldNothingOfAPublisherThatCrashedBeforeItWasMade) {
  const auto beater = launch_beater(leased(1s));
  const auto monitor = launch_monitor(1);
  beater.inject(Fault::crash());
  int events = 0;
  rclcpp::SubscriptionOptions options;
  options.event_callbacks.liveliness_callback = [&](auto& /*event*/) { ++events; };
  monitor->subscribe("beat", [](const Int32& /*in*/) {}, leased(2s), options);
  EXPECT_EQ(monitor->count_publishers("beat"), 1U);
  sleep_for(1min);
  EXPECT_EQ(events, 0);
}

/// What a subscription with no lifespan of its own makes of a message that waits past the
/// publisher's.
std::vector<int> heard_after_expiry() {
  const auto slow = bare("slow", [](Bare& node) { node.relay("in", "out"); });
  slow.inject(Fault::stall());
  Scenario::publish("/in", number(1), {.qos = Qos{.lifespan = 1s}});
  Scenario::sleep_for(2s);
  slow.clear_fault();
  return values(Scenario::messages<Int32>("/out"));
}

SIM(OnFastDdsAPublishersLifespanDoesNotEmptyAQueue) {
  EXPECT_THAT(heard_after_expiry(), ElementsAre(1));
}

SIM(AnIntraProcessPublisherWithNoSubscriberStartsNoDeadline) {
  int misses = 0;
  rclcpp::PublisherOptions options;
  options.use_intra_process_comm = rclcpp::IntraProcessSetting::Enable;
  options.event_callbacks.deadline_callback = [&](auto& /*event*/) { ++misses; };
  const auto out =
      bare("source", [](Bare& /*node*/) {})->advertise("n", rclcpp::QoS(1).deadline(1s), options);
  out->publish(number(1));
  sleep_for(1.5s);
  EXPECT_EQ(misses, 0);
  watch<Int32>("/n");
  out->publish(number(2));
  sleep_for(1.5s);
  EXPECT_EQ(misses, 1);
}

SIM(ABestEffortSubscriptionGetsNoLatchedMessage) {
  publish("/in", number(1), {.qos = Qos::latched()});
  bare("late",
       [](Bare& node) { node.relay("in", "out", rclcpp::QoS(1).transient_local().best_effort()); });
  publish("/in", number(2), {.qos = Qos::latched()});
  expect_next<Int32>("/out", data(2));
}

SIM(ACrashedUnitIsNoticedNoSooner) {
  const auto beater = node("beater");
  beater->create_publisher<Int32>("/beat", Qos{.lease_duration = 2s});
  launch_monitor();
  beater.inject(Fault::crash());
  EXPECT_EQ(expect("/alive", data(0)).time, 2s);
}

SIM(ACrashedNodeStaysInTheGraphForItsParticipantsLease) {
  const auto beater = launch_beater(1);
  const auto monitor = launch_monitor(1);
  const auto client = monitor->create_client<SafetyCheck>("check");
  beater.inject(Fault::crash());
  sleep_for(19.9s);
  EXPECT_TRUE(client->service_is_ready());
  EXPECT_EQ(monitor->count_publishers("beat"), 1U);
  EXPECT_THAT(monitor->get_node_names(), testing::Contains("/beater"));
  EXPECT_EQ(bare("newcomer", [](Bare& /*node*/) {})->count_publishers("beat"), 0U);
  sleep_for(0.1s);
  EXPECT_EQ(monitor->count_publishers("beat"), 0U);
  EXPECT_FALSE(client->service_is_ready());
  EXPECT_THAT(monitor->get_node_names(), testing::Not(testing::Contains("/beater")));
}

SIM(ANodeThatIsStoppedLeavesTheGraphAtOnce) {
  const auto beater = launch_beater(leased(2s));
  launch_monitor();
  beater.stop();
  EXPECT_EQ(expect("/alive", data(0)).time, 0s);
}

SIM(ACrashedSubscriberAcknowledgesNothing) {
  const auto sink = bare("sink", [](Bare& node) { node.relay("n", "out"); });
  const auto out = bare("source", [](Bare& /*node*/) {})->advertise("n");
  out->publish(number(1));
  EXPECT_TRUE(out->wait_for_all_acked(1s));
  sink.inject(Fault::crash());
  out->publish(number(2));
  EXPECT_FALSE(out->wait_for_all_acked(1s));
}

SIM(APartitionEndsAPublishersLease) {
  launch_beater(leased(2s));
  const auto monitor = launch_monitor();
  partition({"/beater"}, {"/monitor"}, {.lasting = 5s});
  EXPECT_EQ(expect("/alive", data(0)).time, 2s);
  EXPECT_EQ(monitor->count_publishers("beat"), 1U);
  EXPECT_EQ(expect("/alive", data(1)).time, 5s);
}

SIM(ALongPartitionChangesTheGraphUntilItsSidesAnnounceThemselves) {
  launch_beater(leased(1min));
  const auto monitor = launch_monitor(leased(1min));
  const auto bystander = bare("bystander", [](Bare& /*node*/) {});
  partition({"/beater"}, {"/monitor"}, {.lasting = 30s});
  EXPECT_EQ(expect("/alive", data(0), {.timeout = 1min}).time, 20s);
  EXPECT_EQ(monitor->count_publishers("beat"), 0U);
  EXPECT_THAT(monitor->get_node_names(), testing::Not(testing::Contains("/beater")));
  EXPECT_EQ(bystander->count_publishers("beat"), 1U);
  EXPECT_EQ(expect("/alive", data(1), {.timeout = 1min}).time, 33s);
}

SIM(APartitionCutsOffTheHiddenNodesOfALaunchToo) {
  watch<Int32>("/out");
  launch<Plain>();
  bare("far", [](Bare& node) { node.relay("out", "heard"); });
  partition({"/plain"}, {"/far"});
  expect("/out");
  refute_message<Int32>("/heard");
}

void relay_with_system_defaults(Bare& node) {
  node.relay("in", "out", rclcpp::SystemDefaultsQoS());
}

SIM(OnFastDdsSystemDefaultsSubscribeBestEffortAndPublishLatched) {
  bare("relay", relay_with_system_defaults);
  publish("/in", number(1), {.qos = Qos::sensor_data()});
  expect<Int32>("/out");
  bare("early",
       [](Bare& node) { node.advertise("map", rclcpp::SystemDefaultsQoS())->publish(number(2)); });
  expect<Int32>("/map", data(2), {.qos = Qos::latched()});
}

rclcpp::SubscriptionOptions filtered(const std::string& expression,
                                     const std::vector<std::string>& parameters = {}) {
  rclcpp::SubscriptionOptions options;
  options.content_filter_options = {expression, parameters};
  return options;
}

SIM(AContentFilterIsAppliedAndCanBeChanged) {
  rclcpp::SubscriptionBase::SharedPtr in;
  bare("picky", [&](Bare& node) {
    in = node.relay("in", "out", 10, filtered("data > %0 AND NOT data = 4", {"2"}));
  });
  for (const int value : {1, 2, 3, 4, 5}) publish("/in", number(value));
  EXPECT_THAT(in->get_content_filter().expression_parameters, ElementsAre("2"));
  in->set_content_filter("data BETWEEN 6 AND 7");
  for (const int value : {5, 6, 8}) publish("/in", number(value));
  in->set_content_filter("");
  EXPECT_FALSE(in->is_cft_enabled());
  publish("/in", number(0));
  EXPECT_THAT(values(messages<Int32>("/out")), ElementsAre(3, 5, 6, 0));
}

template <class Float>
void expect_filter_to_find_a_tenth(const std::string& topic) {
  using Value = decltype(Float::data);
  Scenario::watch<Float>(topic + "_out");
  bool is_filtered = false;
  bare("picky_" + topic, [&](Bare& node) {
    const auto in = node.create_subscription<Float>(
        topic, 10,
        [out = node.create_publisher<Float>(topic + "_out", 10)](const Float& heard) {
          out->publish(heard);
        },
        filtered("data = 0.1 AND data <= 0.1"));
    is_filtered = in->is_cft_enabled();
    node.keep(in);
  });
  if (!is_filtered) GTEST_SKIP() << "This vendor has no content filters.";
  for (const double value : {0.2, 0.1})
    Scenario::publish(topic, Float().set__data(static_cast<Value>(value)));
  EXPECT_EQ(Scenario::expect<Float>(topic + "_out").data, static_cast<Value>(0.1));
}

SCENARIO(Middleware, AContentFilterComparesInThePrecisionOfTheField) {
  expect_filter_to_find_a_tenth<std_msgs::msg::Float32>("single");
  expect_filter_to_find_a_tenth<std_msgs::msg::Float64>("wide");
}

SIM(AContentFilterMatchesStrings) {
  std::string heard;
  bare("picky", [&](Bare& node) {
    node.keep(node.create_subscription<String>(
        "in", 10, [&](const String& in) { heard += in.data + " "; },
        filtered("data LIKE 'le_t%' OR data = %0 OR data MATCH '[0-9]+'", {"'up'"})));
  });
  for (const char* word : {"left", "leftmost", "cleft", "up", "upper", "42"})
    publish("/in", text(word));
  EXPECT_EQ(heard, "left leftmost up 42 ");
}

SIM(AnInvalidContentFilterIsRefused) {
  const auto picky = bare("picky", [](Bare& /*node*/) {});
  for (const char* expression : {"dta > 1", "data >", "data > 'a'", "data > %0", "(data > 1",
                                 "data == 1", "1 = 1", "data > 1 2"})
    EXPECT_THROW(picky->relay("in", "out", 10, filtered(expression)), rclcpp::exceptions::RCLError)
        << expression;
}

template <const std::string_view& Rmw>
class SimOf : public Scenario {
 public:
  static void SetUpTestSuite() {  // NOLINT(readability-identifier-naming): GoogleTest's name.
    old_rmw = environment("RMW_IMPLEMENTATION").value_or("");
    setenv("RMW_IMPLEMENTATION", std::string(Rmw).c_str(), 1);
  }
  static void TearDownTestSuite() {  // NOLINT(readability-identifier-naming): GoogleTest's name.
    setenv("RMW_IMPLEMENTATION", old_rmw.c_str(), 1);
  }

 private:
  static inline std::string old_rmw;
};

constexpr std::string_view cyclone = "rmw_cyclonedds_cpp";
constexpr std::string_view zenoh = "rmw_zenoh_cpp";
using SimOfCyclone = SimOf<cyclone>;
using SimOfZenoh = SimOf<zenoh>;

SCENARIO_F(SimOfCyclone, HasItsDefaultsAndNoContentFilters, .world = World::Sim) {
  bare("relay", relay_with_system_defaults);
  publish("/in", number(1), {.qos = Qos::sensor_data(), .subscribers = 0});
  refute_message<Int32>("/out");
  bare("picky", [](Bare& node) { node.relay("n", "out", 10, filtered("data > 5")); });
  publish("/n", number(1));
  expect("/out");
}

SCENARIO_F(SimOfCyclone, AppliesThePublishersLifespan, .world = World::Sim) {
  EXPECT_THAT(heard_after_expiry(), testing::IsEmpty());
}

SCENARIO_F(SimOfCyclone, HasItsParticipantLease, .world = World::Sim) {
  const auto beater = launch_beater(1);
  launch_monitor(1);
  beater.inject(Fault::crash());
  EXPECT_EQ(expect("/alive", data(0), {.timeout = 1min}).time, 10s);
}

SCENARIO_F(SimOfZenoh, HasNoDeadlinesOrLeases, .world = World::Sim) {
  int misses = 0;
  rclcpp::PublisherOptions options;
  options.event_callbacks.deadline_callback = [&](auto& /*event*/) { ++misses; };
  const auto beater = launch_beater(leased(1s));
  launch_monitor();
  bare("late", [](Bare& /*node*/) {})
      ->advertise("n", rclcpp::QoS(1).deadline(1s), options)
      ->publish(number(1));
  beater.inject(Fault::crash());
  refute_message("/alive", {.timeout = 2min});
  EXPECT_EQ(misses, 0);
}

// ros2/rclcpp#2451
SIM_FAILURE(FastFeedbackStarvesAGoalsResponse, "expect \"/accepted\" timed out") {
  mock_action<Navigate>("/go", [](const Navigate::Goal& /*goal*/, auto& handle) {
    while (handle.sleep_for(10ms)) handle.publish_feedback(progress(1));
    return handle.canceled();
  });
  bare("slow", [](Bare& node) {
    node.start_thread([out = node.advertise("accepted")] {
      const auto helper = std::make_shared<rclcpp::Node>("helper");
      const auto client = rclcpp_action::create_client<Navigate>(helper, "go");
      rclcpp_action::Client<Navigate>::SendGoalOptions options;
      options.goal_response_callback = [out](const auto& /*goal*/) { out->publish(number(1)); };
      client->async_send_goal(to(1), options);
      while (rclcpp::sleep_for(100ms))
        rclcpp::executors::SingleThreadedExecutor().spin_node_some(helper);
    });
  });
  expect<Int32>("/accepted");
}

}  // namespace
}  // namespace rehearse::test
