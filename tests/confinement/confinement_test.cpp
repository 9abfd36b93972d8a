// Nothing reaches a robot unless the user asks for it, whatever the user has exported. Each test
// ends with a control, which asks for the network and must be seen to reach the robot.

#include <csignal>

#include "confinement/network.hpp"
#include "support/common.hpp"

namespace rehearse::test {
namespace {

using testing::HasSubstr;

class Confinement : public TwoMachines {
 protected:
  /// What a user exports to reach the machine at `address` on any vendor, with no multicast.
  [[nodiscard]] Variables with_peer(const std::string& address, Variables more = {}) const {
    const std::string profile = write_file(folder_ / (address + ".xml"), R"(<profiles>
      <transport_descriptors><transport_descriptor>
        <transport_id>udp</transport_id><type>UDPv4</type>
      </transport_descriptor></transport_descriptors>
      <participant profile_name="robot" is_default_profile="true"><rtps>
        <userTransports><transport_id>udp</transport_id></userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <builtin><initialPeersList><locator><udpv4><address>)" + address + R"(</address>
        </udpv4></locator></initialPeersList></builtin>
      </rtps></participant></profiles>)");
    more.insert({{"ROS_DOMAIN_ID", "7"},
                 {"ROS_LOCALHOST_ONLY", ""},
                 {"ROS_AUTOMATIC_DISCOVERY_RANGE", ""},
                 {"ROS_STATIC_PEERS", address},
                 {"ZENOH_CONFIG_OVERRIDE", "connect/endpoints=[\"tcp/" + address + ":7447\"]"},
                 {"FASTRTPS_DEFAULT_PROFILES_FILE", profile},
                 {"FASTDDS_DEFAULT_PROFILES_FILE", profile},
                 {"CYCLONEDDS_URI",
                  "<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers>"
                  "<Peer address=\"" +
                      address + "\"/></Peers></Discovery>"}});
    return more;
  }

  /// Plays two messages on "/in" at the desk.
  Finished play(const Variables& variables, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {REHEARSE_PROGRAM, "play", bag_});
    return run_to_end(desk().command(options, variables));
  }

  /// Runs a scenario at the desk, in which a node calls `system(command)`.
  [[nodiscard]] Finished run_from_a_node(const std::string& world, const std::string& command,
                                         Variables variables) const {
    variables.insert({{"REHEARSE_WORLD", world}, {"COMMAND", command}});
    return run_to_end(desk().command(
        {COMMAND_SPECIMENS, "--gtest_filter=Specimen.RunsACommand", "--gtest_color=no"},
        variables));
  }

  /// Like `ros2 topic pub`, it goes wherever its environment says.
  [[nodiscard]] std::string publishing_command() const {
    return "'" REHEARSE_PROGRAM "' play --network '" + bag_ + "'";
  }

  void expect_a_nodes_command_to_be_confined(const std::string& world) const {
    const Variables exported = with_peer(robot_address);
    const Finished run =
        run_from_a_node(world, "test $ROS_DOMAIN_ID != 7 && " + publishing_command(), exported);
    EXPECT_EQ(run.status, 0) << run.output;
    EXPECT_THAT(run.output, HasSubstr("[  PASSED  ] 1 test"));
    EXPECT_EQ(robot().packets_received(), 0);

    run_to_end(desk().command({"sh", "-c", publishing_command()}, exported));
    EXPECT_GT(robot().packets_received(), 0);
  }

 private:
  Scratch folder_;
  std::string bag_ = make_bag(folder_ / "a.mcap", counting("/in", 2, 10ms));
};

class DdsConfinement : public Confinement {
  void SetUp() override {
    if (is_on_zenoh()) GTEST_SKIP() << "On Zenoh, play is refused.";
    Confinement::SetUp();
  }
};

TEST_F(Confinement, PlayIsRefusedOnZenohSinceTheUsersRouterMayLeadToARobot) {
  if (!is_on_zenoh()) GTEST_SKIP() << "It is for Zenoh.";
  EXPECT_THAT(play(with_peer(robot_address)).output, HasSubstr("cannot be kept on loopback"));
  EXPECT_EQ(robot().packets_received(), 0);
  play(with_peer(robot_address), {"--network"});
  EXPECT_GT(robot().packets_received(), 0);
}

TEST_F(DdsConfinement, PlayIgnoresTheUsersPeersProfileAndServer) {
  const std::string server = robot_address + std::string(":11811");
  for (const Variables& exported :
       {Variables{{"ROS_LOCALHOST_ONLY", "1"}},
        Variables{{"ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"}, {"ROS_STATIC_PEERS", ""}},
        Variables{{"ROS_LOCALHOST_ONLY", "1"}, {"ROS_DISCOVERY_SERVER", server}}}) {
    const Finished run = play(with_peer(robot_address, exported));
    EXPECT_EQ(run.status, 0) << run.output;
    EXPECT_EQ(robot().packets_received(), 0) << testing::PrintToString(exported);
  }
  EXPECT_EQ(play(with_peer(robot_address), {"--network"}).status, 0);
  EXPECT_GT(robot().packets_received(), 0);
}

TEST_F(DdsConfinement, PlayWorksInTheLastDomain) {
  const Finished run = play({{"ROS_DOMAIN_ID", "232"}});
  EXPECT_EQ(run.status, 0) << run.output;
}

TEST_F(DdsConfinement, PlayDoesNotAnswerARobotThatLooksForIt) {
  // It aborts when it hears a message.
  const ChildProcess node(robot().command({PEER_PROGRAM, "fragile"}, with_peer(desk_address)),
                          [] {});
  const Variables exported = with_peer(robot_address, {{"ROS_LOCALHOST_ONLY", "1"}});
  const Finished confined = play(exported);
  EXPECT_EQ(confined.status, 0) << confined.output;
  EXPECT_THAT(confined.output, HasSubstr("nothing on loopback subscribes"));
  EXPECT_EQ(node.exit_status(), std::nullopt) << node.output();

  const ChildProcess player(desk().command({"sh", "-c", "exec " + publishing_command() + " --loop"},
                                           with_peer(robot_address)),
                            [] {});
  EXPECT_THAT(finish(node).output, HasSubstr("about to abort"));
}

TEST_F(Confinement, HoldsForACommandThatANodeRunsInSim) {
  expect_a_nodes_command_to_be_confined("sim");
}

TEST_F(Confinement, HoldsForACommandThatANodeRunsLive) {
  expect_a_nodes_command_to_be_confined("live");
}

TEST_F(Confinement, ClearsEveryVariableThatNamesAPeer) {
  Variables exported;
  for (const char* name : {"ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE",
                           "ZENOH_SESSION_CONFIG_URI", "ZENOH_CONFIG_OVERRIDE"}) {
    exported[name] = robot_address;
  }
  const std::string command = std::string("! env -u COMMAND | grep -F =") + robot_address +
                              " && test $ROS_AUTOMATIC_DISCOVERY_RANGE = SYSTEM_DEFAULT";
  for (const char* world : {"sim", "live"}) {
    const Finished run = run_from_a_node(world, command, exported);
    EXPECT_EQ(run.status, 0) << run.output;
  }
  EXPECT_NE(run_to_end(desk().command({"sh", "-c", command}, exported)).status, 0);
}

// With ROS 2, a program does not even start unless the rmw that it names is installed.
#ifndef HOSTS_NODES

TEST_F(Confinement, RefusesAnRmwThatItCannotConfine) {
  const Variables connext{{"RMW_IMPLEMENTATION", "rmw_connextdds"}};
  const Finished player = play(connext);
  EXPECT_EQ(WEXITSTATUS(player.status), 2);
  EXPECT_THAT(player.output, HasSubstr("rmw_connextdds cannot be kept on loopback"));
  const Finished scenario = run_from_a_node("live", "true", connext);
  EXPECT_NE(scenario.status, 0);
  EXPECT_THAT(scenario.output, HasSubstr(".join_graph = true"));
  EXPECT_EQ(run_from_a_node("sim", "test $RMW_IMPLEMENTATION = rmw_fastrtps_cpp", connext).status,
            0);
  EXPECT_EQ(play(connext, {"--network"}).status, 0);
}

#endif

#ifdef HOSTS_NODES

TEST_F(Confinement, TheScenariosZenohRouterIsOnLoopbackAndEndsWithIt) {
  if (!is_on_zenoh()) GTEST_SKIP() << "It is for Zenoh.";
  const std::string list = "ss --no-header --listening --tcp --numeric --processes";
  const Finished run = run_from_a_node("live", list, with_peer(robot_address));
  EXPECT_EQ(run.status, 0) << run.output;
  EXPECT_THAT(run.output, HasSubstr("rmw_zenohd"));
  std::istringstream lines(run.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("LISTEN")) continue;
    EXPECT_THAT(line, HasSubstr(" 127.0.0.1:"));
  }
  EXPECT_EQ(run_to_end(desk().command({"sh", "-c", list})).output, "");
}

#endif

LIVE_FAILURE(LaunchedProcess, MayNotUseAnRmwThatItCannotTalkTo, "cannot talk to the scenario's") {
  const char* other = is_on_zenoh() ? "rmw_fastrtps_cpp" : "rmw_zenoh_cpp";
  launch_process({"sleep", "999"}, {.env = {{"RMW_IMPLEMENTATION", other}}});
}

LIVE_FAILURE(LaunchedProcess, MayNotUseAnRmwThatCannotBeConfined,
             "rmw_connextdds cannot be kept on loopback") {
  launch_process({"sleep", "999"}, {.env = {{"RMW_IMPLEMENTATION", "rmw_connextdds"}}});
}

}  // namespace
}  // namespace rehearse::test
