// Launching and steering rclcpp nodes. These run in both worlds.

#include <rclcpp_action/rclcpp_action.hpp>

#ifdef HAS_TF2
#include <tf2_msgs/msg/tf_message.hpp>
#endif

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;
using testing::HasSubstr;

SCENARIO(Hosting, ANodeRunsAndItsHandleExposesIt) {
  watch<Int32>("/out");
  const auto scaler = launch<Scaler>();
  publish("/in", number(21));
  expect_next("/out", data(42));
  EXPECT_EQ(scaler->heard(), 1);
  EXPECT_EQ(scaler.name(), "/scaler");
}

SCENARIO(Hosting, OptionsGiveANamespaceANameRemapsAndParameters) {
  watch<Int32>("/left/result");
  const auto left = launch<Scaler>({.ns = "left",
                                    .name = "triple",
                                    .remap = {{"out", "result"}},
                                    .parameters = {{"factor", 3}}});
  publish("/left/in", number(5));
  expect_next("/left/result", data(15));
  EXPECT_EQ(left.name(), "/left/triple");
}

SCENARIO(Hosting, OptionsReachHiddenNodesOfTheirOwnLaunchOnly, .use_sim_time = SimTime::Manual) {
  launch<Plain>({.ns = "a", .remap = {{"out", "/first"}}, .parameters = {{"value", 1}}});
  const auto second = launch<Plain>({.ns = "b", .name = "other", .parameters = {{"value", 2}}});
  expect_next<Int32>("/first", data(101));
  expect_next<Int32>("/b/out", data(102));
  EXPECT_EQ(second.name(), "/b/other");
}

SCENARIO(Hosting, AParameterKeepsItsTypeAndItsTextThroughGlobalArguments) {
  const std::map<std::string, ParameterValue> values{
      {"text", "1.5"},
      {"odd", "a: \"b\" \\ [é]\n#"},
      {"empty", ""},
      {"whole", 2.0},
      {"huge", 1e300},
      {"nested.flag", true},
      {"list", std::vector{1, 2}},
      {"words", std::vector<std::string>{"true", "x, y"}}};
  struct Open : rclcpp::Node {
    Open()
        : Node("open",
               rclcpp::NodeOptions().automatically_declare_parameters_from_overrides(true)) {}
  };
  const auto open = launch<Open>({.parameters = values});
  for (const auto& [name, value] : values) EXPECT_EQ(get_parameter(open, name), value) << name;
}

SCENARIO(Hosting, AParameterFileIsReadAndOverridden) {
  const std::string file =
      file_with("scaler:\n  ros__parameters:\n    factor: 7\n    label: filed\n");
  const auto scaler = launch<Scaler>({.parameters = {{"factor", 8}}, .parameter_file = file});
  EXPECT_EQ(get_parameter(scaler, "label"), "filed");
  EXPECT_EQ(get_parameter(scaler, "factor").as<int64_t>(), 8);
}

SCENARIO(Hosting, ALaterParameterFileOverridesAnEarlierOne) {
  const std::string first =
      file_with("scaler:\n  ros__parameters:\n    factor: 7\n    label: filed\n");
  const std::string second = file_with("scaler:\n  ros__parameters:\n    factor: 9\n");
  const auto scaler = launch<Scaler>({.parameter_file = {first.c_str(), second.c_str()}});
  EXPECT_EQ(get_parameter(scaler, "label"), "filed");
  EXPECT_EQ(get_parameter(scaler, "factor"), 9);
}

FAILING_SCENARIO(Hosting, EachParameterFileMustBeForTheNode, SAYS("has no section for /scaler")) {
  launch<Scaler>({.parameter_file = {file_with("scaler:\n  ros__parameters:\n    factor: 7\n"),
                                     file_with("other:\n  ros__parameters:\n    factor: 7\n")}});
}

SCENARIO(Hosting, AWildcardSectionMayHoldOtherNodesParameters) {
  const std::string file =
      file_with("/**:\r\n  ros__parameters:\r\n    factor: 7\r\n    wheels: 4\r\n");
  EXPECT_EQ(get_parameter(launch<Scaler>({.ns = "a/b", .parameter_file = file}), "factor"), 7);
}

FAILING_SCENARIO(Hosting, AnOverrideThatIsNeverDeclaredFails,
                 SAYS("node /scaler was given the parameter \"factr\"",
                      "Did you mean \"factor\"?")) {
  launch<Scaler>({.parameters = {{"factr", 3}}});
}

FAILING_SCENARIO(Hosting, SoDoesOneInAFile, SAYS("was given the parameter \"lable\"")) {
  launch<Scaler>({.parameter_file = file_with("scaler:\n  ros__parameters:\n    lable: x\n")})
      .stop();
}

FAILING_SCENARIO(Hosting, SoDoesAFileForAnotherNode,
                 SAYS("has no section for /r1/scaler", "are for: /scaler")) {
  launch<Scaler>(
      {.ns = "r1", .parameter_file = file_with("scaler:\n  ros__parameters:\n    factor: 1\n")});
}

FAILING_SCENARIO(Hosting, AnotherFailureMentionsAnUndeclaredOverride,
                 SAYS("expect_next", "Note: node /scaler was given the parameter \"factr\"")) {
  watch<Int32>("/out");
  launch<Scaler>({.parameters = {{"factr", 3}}});
  publish("/in", number(1));
  expect_next("/out", data(3));
}

FAILING_SCENARIO(Hosting, AMissingFileIsNamed, SAYS("\"/no/such.yaml\" does not exist")) {
  launch<Scaler>({.parameter_file = "/no/such.yaml"});
}

FAILING_SCENARIO(Hosting, AMalformedFileIsNamed, SAYS("cannot read the parameter file", "line 2")) {
  launch<Scaler>({.parameter_file = file_with("scaler:\n  factor: 1\n")});
}

SCENARIO(Hosting, UndeclaredOverridesCanBeAllowed) {
  EXPECT_EQ(get_parameter(launch<Scaler>({.parameters = {{"factr", 3}}, .allow_undeclared = true}),
                          "factor"),
            2);
}

SCENARIO(Hosting, ParametersAreSetOrRefused) {
  watch<Int32>("/out");
  const auto scaler = launch<Scaler>();
  set_parameter(scaler, "factor", 10);
  set_parameter("/scaler", "gains", std::vector{0.5, 2.0});
  EXPECT_THAT(try_set_parameter(scaler, "factor", 0).reason, HasSubstr("zero loses it all"));
  EXPECT_FALSE(try_set_parameter(scaler, "label", 1));
  publish("/in", number(4));
  expect_next("/out", data(40));
  EXPECT_THAT(get_parameter(scaler, "gains").as<std::vector<double>>(), ElementsAre(0.5, 2));
}

FAILING_SCENARIO(
    Hosting, ARefusedParameterFails,
    SAYS("set_parameter \"/scaler\": the node refused factor = 0: zero loses it all")) {
  set_parameter(launch<Scaler>(), "factor", 0);
}

FAILING_SCENARIO(Hosting, AnUnknownParameterFails, SAYS("\"nothing\" is not declared")) {
  get_parameter(launch<Scaler>(), "nothing");
}

SCENARIO(Hosting, ALifecycleNodeIsActivatedUnlessToldOtherwise) {
  EXPECT_EQ(get_state(launch<Managed>({.parameters = {{"map", "office"}}})), NodeState::Active);
  const auto idle = launch<Managed>({.name = "idle", .activate = false});
  expect_state(idle, NodeState::Unconfigured);
  EXPECT_THAT(try_transition(idle, NodeTransition::Activate).reason, HasSubstr("is unconfigured"));
  for (const auto& [step, state] : {std::pair(NodeTransition::Configure, NodeState::Inactive),
                                    {NodeTransition::Activate, NodeState::Active},
                                    {NodeTransition::Deactivate, NodeState::Inactive},
                                    {NodeTransition::Cleanup, NodeState::Unconfigured},
                                    {NodeTransition::Shutdown, NodeState::Finalized}}) {
    transition(idle, step);
    EXPECT_EQ(get_state(idle), state);
  }
}

FAILING_SCENARIO(Hosting, AWrongStateFails, SAYS("Expected: inactive\nThe node is active.")) {
  expect_state(launch<Managed>(), NodeState::Inactive, {.timeout = 2s});
}

FAILING_SCENARIO(Hosting, ARefusedTransitionFails, SAYS("refused to cleanup, and is active")) {
  transition(launch<Managed>(), NodeTransition::Cleanup);
}

SCENARIO(Hosting, TryLaunchReturnsARefusal) {
  EXPECT_THAT(try_launch<Scaler>({.parameters = {{"factor", -1}}}).reason,
              HasSubstr("a negative factor"));
  EXPECT_THAT(try_launch<Managed>({.parameters = {{"map", ""}}}).reason,
              HasSubstr("refused to configure"));
  EXPECT_TRUE(try_launch<Scaler>());
}

FAILING_SCENARIO(Hosting, AConstructorThatThrowsFailsTheLaunch,
                 SAYS("launch \"robot::Scaler\": the constructor threw std::invalid_argument: a "
                      "negative factor")) {
  launch<Scaler>({.parameters = {{"factor", -1}}});
}

SCENARIO(Hosting, AConstructorMayWaitForAMock) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response().set__allowed(true));
  bool is_allowed = false;
  bare("careful", [&](Bare& node) {
    const auto client = node.create_client<SafetyCheck>("/check");
    client->wait_for_service();
    auto answer = client->async_send_request(std::make_shared<SafetyCheck::Request>());
    // Live, a first response can be lost to discovery.
    while (rclcpp::spin_until_future_complete(node.get_node_base_interface(), answer, 1s) !=
           rclcpp::FutureReturnCode::SUCCESS) {
      answer = client->async_send_request(std::make_shared<SafetyCheck::Request>());
    }
    is_allowed = answer.get()->allowed;
  });
  EXPECT_TRUE(is_allowed);
}

FAILING_SCENARIO(Hosting, AConstructorThatNeverReturnsFails, SAYS("has not been made yet")) {
  bare("patient", [](Bare& node) { node.create_client<SafetyCheck>("/check")->wait_for_service(); },
       {.startup_timeout = briefly});
}

SCENARIO(Hosting, ANodeThatTheScenarioMadeIsAdopted, .ns = "r1") {
  rclcpp::init(0, nullptr);
  watch<Int32>("out");
  EXPECT_EQ(adopt(std::make_shared<Scaler>(rclcpp::NodeOptions())).name(), "/r1/scaler");
  publish("in", number(1));
  expect_next("out", data(2));
}

SCENARIO(Hosting, AStoppedNodeIsDestroyedAndAnotherTakesItsPlace) {
  const auto first = launch<Scaler>();
  const std::weak_ptr<Scaler> object = first.node();
  first.stop();
  EXPECT_TRUE(object.expired());
  EXPECT_THROW((void)first.node(), UsageError);
  watch<Int32>("/out");
  launch<Scaler>({.name = "second", .parameters = {{"factor", 5}}});
  publish("/in", number(1));
  expect_next("/out", data(5));
}

FAILING_SCENARIO(Hosting, ANodeThatShutsRosDownFails,
                 SAYS("node /quitter called rclcpp::shutdown()")) {
  bare("quitter",
       [](Bare& node) { node.keep(node.create_wall_timer(1ms, [] { rclcpp::shutdown(); })); });
  sleep_for(1h);
}

FAILING_SCENARIO(Hosting, AnExceptionInACallbackNamesTheNode,
                 SAYS("threw std::runtime_error: no map", "of node /lost", "{data: 3}")) {
  bare("lost", [](Bare& node) {
    node.keep(node.create_subscription<Int32>(
        "in", 1, [](const Int32& /*in*/) { throw std::runtime_error("no map"); }));
  });
  publish("/in", number(3));
  sleep_for(1h);
}

SCENARIO(Hosting, LogsAreHeard) {
  bare("chatty", [](Bare& node) { RCLCPP_WARN(node.get_logger(), "battery at %d", 9); });
  expect_log("battery at 9", {.level = LogLevel::Warn, .logger = "chatty"});
  refute_log({.level = LogLevel::Error, .logger = "chatty"});
}

SCENARIO(Hosting, ATimerFollowsManualTime, .use_sim_time = SimTime::Manual) {
  watch<Int32>("/tick");
  bare("ticker", [](Bare& node) {
    node.keep(rclcpp::create_timer(&node, node.get_clock(), 1s,
                                   [out = node.create_publisher<Int32>("tick", 10), &node] {
                                     out->publish(number(static_cast<int>(node.now().seconds())));
                                   }));
  });
  for (const int second : {1, 2, 3}) {
    advance_time(1s, {.step = 1s});
    expect_next("/tick", data(second));
  }
  refute_message("/tick");
}

SCENARIO(Hosting, AnRclcppClientDrivesAMockAction) {
  mock_action<Navigate>("/go", arrived());
  watch<Int32>("/done");
  bare("driver", [](Bare& node) {
    const auto client = node.keep(rclcpp_action::create_client<Navigate>(&node, "go"));
    rclcpp_action::Client<Navigate>::SendGoalOptions options;
    options.result_callback = [out = node.create_publisher<Int32>("done", 1)](const auto& outcome) {
      out->publish(number(outcome.result->success ? 1 : 0));
    };
    node.keep(node.create_subscription<Int32>(
        "in", 1, [=](const Int32& in) { client->async_send_goal(to(in.data), options); }));
  });
  publish("/in", number(7));
  expect_goal("/go", matches({{"x", 7}}));
  expect("/done", data(1));
}

SCENARIO(Hosting, AProgramRunsInTheScenariosProcessTwiceOver) {
  watch<Int32>("/a/out");
  watch<Int32>("/b/out");
  EXPECT_EQ(launch_executable(RCLCPP_PROGRAM, {.ns = "a"}).name(), "/a/peer");
  launch_executable(RCLCPP_PROGRAM, {.ns = "b", .parameters = {{"factor", 3}}});
  publish("/a/in", number(5));
  publish("/b/in", number(5));
  expect_next("/a/out", data(10));
  expect_next("/b/out", data(15));
}

SCENARIO(Hosting, TheEndWaitsForAProgramsConstructor) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"startup_ms", 700}}});
}

SCENARIO(Hosting, AParameterThatAConstructorDeclaresLateIsNoTypo) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"startup_ms", 700}, {"exit_code", 0}}});
}

FAILING_SCENARIO(Hosting, AProgramThatReturnsFails, SAYS("rclcpp_peer\" returned 3")) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"factor", 0}}, .may_shut_down = true});
  sleep_for(1h);
}

FAILING_SCENARIO(Hosting, AProgramThatReturnsZeroNeedsLeave, SAYS("returned 0", ".may_shut_down")) {
  launch_executable(RCLCPP_PROGRAM, {.parameters = {{"factor", -1}}});
  sleep_for(1h);
}

FAILING_SCENARIO(Hosting, AScriptCannotBeLoaded,
                 SAYS("not a position-independent C++ program", "launch_process")) {
  launch_executable(file_with("#!/usr/bin/env python3\n"));
}

FAILING_SCENARIO(Hosting, AnUnknownPackageIsNamed, SAYS("no package \"no_such_package\"")) {
  launch_component("no_such_package", "no::Such");
}

LIVE(Hosting, AProcessHearsABestEffortMessageStraightAfterItsLaunch) {
  watch<Int32>("/out");
  launch_process({RCLCPP_PROGRAM, "--ros-args", "--disable-external-lib-logs"});
  publish("/in", number(4));
  expect_next("/out", data(8));
  EXPECT_EQ(get_parameter("/peer", "factor"), 2);
}

#ifdef HAS_TF2

geometry_msgs::msg::Transform shifted(double x) {
  geometry_msgs::msg::Transform transform;
  transform.translation.x = x;
  return transform;
}

SCENARIO(Transforms, AreChainedThroughStaticAndMovingFrames) {
  publish_static_transform("base", "mast", shifted(1));
  publish_static_transform("mast", "laser", shifted(0.5));
  publish_transform("map", "base", shifted(10), {.subscribers = 0});
  EXPECT_EQ(expect_transform("map", "laser").translation.x, 11.5);
  expect_transform("laser", "base", matches({{"translation.x", -1.5}}));
}

FAILING_SCENARIO(Transforms, AnOldPoseDoesNotCount,
                 SAYS("translation.x = 1", "The latest: {translation: {x: 2")) {
  publish_transform("map", "base", shifted(1), {.subscribers = 0});
  sleep_for(1ms);
  publish_transform("map", "base", shifted(2), {.subscribers = 0});
  expect_transform("map", "base", matches({{"translation.x", 1}}), {.timeout = briefly});
}

FAILING_SCENARIO(Sim, ATransformFromBeforeTheMarkDoesNotCount, SAYS("No new transform")) {
  publish_transform("map", "base", shifted(1), {.subscribers = 0});
  expect_transform("map", "base", {}, {.since = mark()});
}

FAILING_SCENARIO(Sim, AnotherFramesTransformAfterTheMarkDoesNotCount, SAYS("No new transform")) {
  publish_transform("map", "base", shifted(1), {.subscribers = 0});
  const Mark before = mark();
  publish_transform("map", "door", shifted(1), {.subscribers = 0});
  expect_transform("map", "base", {}, {.since = before});
}

/// Publishes "base" in "map" at 10 Hz.
Hosted<Bare> localizer() {
  return bare("localizer", [](Bare& node) {
    const auto out = node.create_publisher<tf2_msgs::msg::TFMessage>("/tf", 10);
    node.keep(node.create_wall_timer(100ms, [&node, out] {
      geometry_msgs::msg::TransformStamped pose;
      pose.header.set__stamp(node.now()).set__frame_id("map");
      out->publish(tf2_msgs::msg::TFMessage().set__transforms({pose.set__child_frame_id("base")}));
    }));
  });
}

FAILING_SCENARIO(Transforms, OneWhosePublisherIsGoneDoesNotCount,
                 SAYS(R"(from "map" to "base" is out of date)", "is gone")) {
  publish_static_transform("base", "laser", shifted(1));
  const auto node = localizer();
  expect_transform("map", "laser");
  node.stop();
  sleep_for(500ms);
  expect_transform("map", "laser", {}, {.timeout = briefly});
}

FAILING_SCENARIO(Sim, ATransformThatIsNoLongerUpdatedDoesNotCount,
                 SAYS("node /localizer last updated it 2")) {
  const auto node = localizer();
  sleep_for(1s);
  node.inject(Fault::stall());
  sleep_for(2s);
  expect_transform("map", "base");
}

FAILING_SCENARIO(Sim, ATransformAgesWithSimTime, SAYS("out of date"),
                 .use_sim_time = SimTime::Manual, .start_time = 1s) {
  publish_transform("map", "base", shifted(1), {.subscribers = 0});
  advance_time(11s, {.step = 1s});
  expect_transform("map", "base");
}

SCENARIO(Sim, ATransformCountsAgainOnceItsPublisherIsBack) {
  publish_static_transform("base", "laser", shifted(1));
  const auto node = localizer();
  sleep_for(1s);
  node.inject(Fault::crash());
  sleep_for(60s);
  expect_transform("base", "laser");
  localizer();
  expect_transform("map", "laser");
}

FAILING_SCENARIO(Transforms, AMissingFrameIsNamed,
                 SAYS("\"mop\"", "Frame base exists with parent map")) {
  publish_static_transform("map", "base", shifted(1));
  expect_transform("mop", "base", {}, {.timeout = briefly});
}

#else

FAILING_SCENARIO(Transforms, NeedTf2, SAYS("it needs tf2")) { expect_transform("map", "base"); }

#endif

}  // namespace
}  // namespace rehearse::test
