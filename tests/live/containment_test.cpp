// Nothing gets out of a live scenario: no packet, and no process.

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <set>
#include <sstream>
#include <thread>

#include <gtest/gtest-spi.h>
#include <rehearse/live/network.hpp>

#include "support/bags.hpp"
#include "support/common.hpp"
#include "support/shell.hpp"

namespace rehearse::test {
namespace {

namespace fs = std::filesystem;

/// For what happens outside any scenario.
bool comes_true(const std::function<bool()>& condition) {
  for (const auto end = std::chrono::steady_clock::now() + 1min;
       std::chrono::steady_clock::now() < end;) {
    if (condition()) return true;
    std::this_thread::sleep_for(5ms);
  }
  return false;
}

bool comes_to_print(const ChildProcess& process, const std::string& text) {
  return comes_true([&] { return process.output().find(text) != std::string::npos; });
}

/// The local address of each of a process's UDP sockets, as /proc spells it.
std::set<std::string> udp_addresses(int pid) {
  std::set<std::string> targets;
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator("/proc/" + std::to_string(pid) + "/fd")) {
    targets.insert(fs::read_symlink(entry, gone));
  }
  std::set<std::string> addresses;
  for (const char* table : {"/proc/net/udp", "/proc/net/udp6"}) {
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      const std::vector<std::string> columns(std::istream_iterator<std::string>(words), {});
      if (targets.contains("socket:[" + columns.at(9) + "]"))
        addresses.insert(columns[1].substr(0, columns[1].find(':')));
    }
  }
  return addresses;
}

LIVE(Containment, TheScenarioAndItsChildrenBindOnlyLoopback) {
  // Without ROS_LOCALHOST_ONLY, a program is held by the Fast DDS profile alone.
  const Process first = launch_process({PEER_PROGRAM, "doubler"});
  const Process second =
      launch_process({PEER_PROGRAM, "doubler"},
                     {.env = {{"ROS_LOCALHOST_ONLY", "0"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE", ""}}});
  publish("/in", number(1), {.subscribers = 2});
  for (const int pid : {getpid(), first.pid(), second.pid()}) {
    EXPECT_THAT(udp_addresses(pid), ElementsAre("0100007F"));
  }
}

LIVE(Containment, PlayFollowsTheUsersNetworkOnlyOnRequest) {
  const Scratch folder;
  const std::string bag = make_bag(folder / "a.mcap", counting("/n", 2, 1s));
  // It stands in for a network, and opens no socket.
  std::ofstream(folder / "profile.xml") << R"(<profiles>
    <transport_descriptors><transport_descriptor>
      <transport_id>memory</transport_id><type>SHM</type>
    </transport_descriptor></transport_descriptors>
    <participant profile_name="robot" is_default_profile="true"><rtps>
      <userTransports><transport_id>memory</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps></participant></profiles>)";
  const auto addresses_with = [&](const std::string& option) {
    const Process player =
        launch_process({REHEARSE_PROGRAM, "play", bag, "--subscribers", "1", option},
                       {.env = {{"ROS_LOCALHOST_ONLY", "0"},
                                {"ROS_AUTOMATIC_DISCOVERY_RANGE", ""},
                                {"FASTRTPS_DEFAULT_PROFILES_FILE", folder / "profile.xml"}}});
    eventually([&] { return player.output().find("waiting for") != std::string::npos; },
               {.timeout = 30s});
    return udp_addresses(player.pid());
  };
  EXPECT_THAT(addresses_with("--no-clock"), ElementsAre("0100007F"));
  EXPECT_THAT(addresses_with("--network"), testing::IsEmpty());
}

SCENARIO(Containment, TheSimWorldOpensNoSocket, .world = World::Sim) {
  launch<Cleaner>();
  EXPECT_THAT(udp_addresses(getpid()), testing::IsEmpty());
}

TEST(Containment, AGraphIsJoinedOnlyOnRequest) {
  const PrivateDomain robots_graph;
  const ChildProcess robot({{PEER_PROGRAM, "doubler"}}, [] {});
  const Finished joined = run_to_end(specimens("Specimen.JoinsTheGraph"));
  EXPECT_EQ(joined.status, 0) << joined.output;
  EXPECT_THAT(run_to_end(specimens("Specimen.StaysOutOfTheGraph")).output,
              testing::HasSubstr("nobody can hear it"));
}

TEST(Containment, ADomainInWhichSomethingRunsIsNotTaken) {
  std::optional<PrivateDomain> claim(std::in_place);
  const uint32_t busy = claim->network().domain;
  const ChildProcess robot({{PEER_PROGRAM, "doubler"}, {{"ROS_LOCALHOST_ONLY", "1"}}}, [] {});
  ASSERT_TRUE(comes_true([&] { return !udp_addresses(robot.pid()).empty(); }));
  claim.reset();
  EXPECT_NE(PrivateDomain().network().domain, busy);
}

// space-station-os/space_station_os#265
TEST(Containment, EightTestProcessesNeverInteract) {
  const fs::path stop_file = testing::TempDir() + "rehearse-stop-" + std::to_string(getpid());
  std::list<ChildProcess> tests;
  for (int i = 0; i < 8; ++i)
    tests.emplace_back(specimens("Specimen.HearsOnlyItself", {{"STOP_FILE", stop_file}}), [] {});
  for (const ChildProcess& test : tests) EXPECT_TRUE(comes_to_print(test, "running"));
  std::ofstream(stop_file).put('\n');
  for (const ChildProcess& test : tests) EXPECT_EQ(finish(test).status, 0) << test.output();
  fs::remove(stop_file);
}

/// A shell that ignores signals, a child of it, and a child that left its session.
class Family : public testing::Test {
 protected:
  void start(const char* wait) {
    test_ = std::make_unique<ChildProcess>(
        specimens("Specimen.LaunchesAFamilyAndWaits", {{"WAIT", wait}}), [] {});
    ASSERT_TRUE(comes_to_print(*test_, "scenario "));
    std::istringstream words(test_->output().substr(test_->output().find("pids ")));
    std::string word;
    ASSERT_TRUE(words >> word >> pids_[0] >> pids_[1] >> pids_[2] >> word >> word >> scenario_);
  }

  [[nodiscard]] bool is_gone() const {
    return std::ranges::all_of(pids_, [](int pid) { return kill(pid, 0) != 0; });
  }

  [[nodiscard]] const ChildProcess& test() const { return *test_; }
  [[nodiscard]] int scenario() const { return scenario_; }

 private:
  std::unique_ptr<ChildProcess> test_;
  std::array<int, 3> pids_{};
  int scenario_ = 0;
};

TEST_F(Family, IsGoneWhenTheScenarioEnds) {
  ASSERT_NO_FATAL_FAILURE(start(""));
  EXPECT_EQ(finish(test()).status, 0);
  EXPECT_TRUE(is_gone());
}

TEST_F(Family, GoesWhenTheTestProgramIsKilled) {
  ASSERT_NO_FATAL_FAILURE(start("1"));
  EXPECT_FALSE(is_gone());
  kill(test().pid(), SIGKILL);
  EXPECT_TRUE(comes_true([this] { return is_gone(); }));
}

TEST_F(Family, GoesWhenTheScenarioIsKilled) {
  ASSERT_NO_FATAL_FAILURE(start("1"));
  kill(scenario(), SIGKILL);
  EXPECT_TRUE(comes_true([this] { return is_gone(); }));
}

TEST(Program, ThatHangsIsNotTakenForOneThatFailed) {
  const ChildProcess hung({{"sleep", "infinity"}}, [] {});
  EXPECT_NONFATAL_FAILURE(finish(hung, 1ms), "did not end");
}

}  // namespace
}  // namespace rehearse::test
