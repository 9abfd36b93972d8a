// Refutations that would prove nothing about an rclcpp node.

#include <rclcpp_action/rclcpp_action.hpp>

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

/// Keeps the node's executor in a callback until the scenario ends, from when it hears "jam".
void jam_on_request(Bare& node) {
  node.subscribe("jam", [out = node.advertise("jammed")](const Int32& in) {
    out->publish(in);
    while (rclcpp::ok()) std::this_thread::sleep_for(10ms);
  });
}

void jam() {
  Scenario::watch<Int32>("/jammed");
  Scenario::publish("/jam", number(1));
  Scenario::expect("/jammed");
}

void launch_jammed_guard(const std::string& input) {
  Scenario::watch<Int32>("/alarm");
  bare("guard", [&](Bare& node) {
    node.relay(input, "alarm", 1);
    jam_on_request(node);
  });
  jam();
}

FAILING_SCENARIO(
    Refutations, NeedTheInputToBeTaken,
    SAYS("proves nothing: node /guard has not taken what the scenario sent on \"/in\""),
    .timeout = 3s) {
  launch_jammed_guard("in");
  publish("/in", number(1));
  refute_message("/alarm");
}

SCENARIO(Refutations, MayAllowAnInputToWait) {
  launch_jammed_guard("in");
  publish("/in", number(1));
  refute_message("/alarm", {.allow_untaken = true});
}

SIM_FAILURE(AnInputThatIsReplacedAllTheTimeIsNotTakenEither, "has not taken", "at 0.010 s") {
  launch_jammed_guard("in");
  mock_publisher("/in", 10ms, number(1));
  sleep_for(1s);
  refute_message("/alarm");
}

SIM_FAILURE(AnInputThatAnotherNodeRelaysMustBeTakenToo,
            "node /guard has not taken what node /filter sent on \"/mid\"") {
  bare("filter", [](Bare& node) { node.relay("in", "mid"); });
  launch_jammed_guard("mid");
  publish("/in", number(1));
  refute_message("/alarm");
}

SIM_FAILURE(NeverNeedsTheInputToBeTaken, "never \"/alarm\" proves nothing") {
  launch_jammed_guard("in");
  never(message("/alarm"));
  publish("/in", number(1));
}

SIM_FAILURE(AnEmptyListNeedsTheInputToBeTaken, "messages \"/alarm\" proves nothing") {
  launch_jammed_guard("in");
  publish("/in", number(1));
  EXPECT_THAT(messages("/alarm"), testing::IsEmpty());
}

SIM(AJammedNodeThatCannotCauseTheEventDoesNotMatter) {
  launch_jammed_guard("in");
  bare("calm", [](Bare& node) {
    node.subscribe("in", [out = node.advertise("siren")](const Int32& /*in*/) {});
  });
  publish("/in", number(1));
  refute_message<Int32>("/siren");
}

SIM(ANodeMayPollItsInputOrLagBehindIt) {
  bare("poller", [](Bare& node) {
    rclcpp::SubscriptionOptions options;
    options.callback_group =
        node.keep(node.create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive, false));
    node.advertise("alarm");
    node.every(100ms, [in = node.subscribe(
                           "in", [](const Int32& /*in*/) {}, 100, options)] {
      Int32 message;
      rclcpp::MessageInfo info;
      (void)in->take(message, info);
    });
  });
  never(message<Int32>("/alarm"));
  mock_publisher("/in", 30ms, number(1));
  sleep_for(1s);
  refute_message("/alarm");
}

void ask(rclcpp::Client<SafetyCheck>& client) {
  client.async_send_request(std::make_shared<SafetyCheck::Request>());
}

FAILING_SCENARIO(Refutations, DoNotMissACallBeforeTheMock,
                 SAYS("node /hasty sent a request while there was no server")) {
  bare("hasty", [](Bare& node) { ask(*node.keep(node.create_client<SafetyCheck>("check"))); });
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  refute_service_call("/check");
}

SIM_FAILURE(NorIsAGoalBeforeTheMock, "refute_goal", "sent a request while there was no server") {
  bare("hasty", [](Bare& node) {
    node.keep(rclcpp_action::create_client<Navigate>(&node, "go"))->async_send_goal(to(1));
  });
  mock_action<Navigate>("/go", arrived());
  refute_goal("/go");
}

void ask_if_served(Bare& node) {
  const auto client = node.create_client<SafetyCheck>("check");
  (void)client->service_is_ready();
  node.subscribe("in", [client](const Int32& in) {
    if (in.data > 0 && client->service_is_ready()) ask(*client);
  });
}

SIM_FAILURE(NorIsACallThatWasSkippedForLackOfAServer, "may have held a request back") {
  bare("careful", ask_if_served);
  publish("/in", number(1));
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  refute_service_call("/check");
}

SIM(AMockMayComeAfterTheLaunchAndBeforeTheStimulus) {
  bare("careful", ask_if_served);
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  publish("/in", number(0));
  refute_service_call("/check");
}

}  // namespace
}  // namespace rehearse::test
