#pragma once

// A network of two machines, made of namespaces that have no link to any real network.

#include <fstream>
#include <optional>
#include <sstream>

#include "support/bags.hpp"
#include "support/shell.hpp"

namespace rehearse::test {

using Variables = std::map<std::string, std::string>;

/// A network namespace, which lasts as long as this.
class Machine {
 public:
  /// `unshare` is a command that makes the namespace, and then runs its further arguments.
  explicit Machine(std::vector<std::string> unshare) : holder_({hold(std::move(unshare))}, [] {}) {
    while (!exists() && !holder_.exit_status(1ms)) continue;
  }

  [[nodiscard]] bool exists() const { return holder_.output().ends_with("ready\n"); }
  [[nodiscard]] std::string pid() const { return std::to_string(holder_.pid()); }

  /// The command that runs `arguments` there.
  [[nodiscard]] ChildProcess::Command command(std::vector<std::string> arguments,
                                              Variables variables = {}) const {
    arguments.insert(arguments.begin(),
                     {"nsenter", "--target", pid(), "--user", "--net", "--preserve-credentials"});
    return {std::move(arguments), std::move(variables)};
  }

  /// Returns whether the script has succeeded. It can use `ip`.
  [[nodiscard]] bool configure(const std::string& script) const {
    return run_to_end(command({"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script})).status == 0;
  }

  /// How many packets of any kind have come in through its interface "cable".
  [[nodiscard]] uint64_t packets_received() const {
    std::ifstream table("/proc/" + pid() + "/net/dev");
    for (std::string word; table >> word && word != "cable:";) continue;
    uint64_t bytes = 0;
    uint64_t packets = 0;
    EXPECT_TRUE(table >> bytes >> packets);
    return packets;
  }

 private:
  static std::vector<std::string> hold(std::vector<std::string> command) {
    command.insert(command.begin(), "env");
    command.insert(command.end(), {"sh", "-c", "echo ready; exec sleep infinity"});
    return command;
  }

  ChildProcess holder_;
};

/// A developer's machine and a robot, joined by a cable. The test is skipped where that cannot be
/// made.
class TwoMachines : public testing::Test {
 protected:
  static constexpr const char* desk_address = "10.77.0.1";
  static constexpr const char* robot_address = "10.77.0.2";

  void SetUp() override {
    if (!desk_.exists()) GTEST_SKIP() << "Network namespaces are not permitted here.";
    robot_.emplace(desk_.command({"unshare", "--net"}).arguments);
    // Without IPv6 addresses the kernel itself sends nothing.
    const auto bring_up = [](const std::string& address) {
      return "ip link set dev cable addrgenmode none || true; ip address add " + address +
             "/24 dev cable; ip link set dev lo up; ip link set dev cable up; ip route add default "
             "dev cable";
    };
    if (!robot_->exists() ||
        !desk_.configure("ip link add name cable type veth peer name cable netns " +
                         robot_->pid())) {
      GTEST_SKIP() << "A veth pair cannot be made here.";
    }
    ASSERT_TRUE(desk_.configure(bring_up(desk_address)));
    ASSERT_TRUE(robot_->configure(bring_up(robot_address)));
  }

  [[nodiscard]] const Machine& desk() const { return desk_; }
  [[nodiscard]] const Machine& robot() const { return *robot_; }

 private:
  Machine desk_{{"unshare", "--map-root-user", "--net"}};
  std::optional<Machine> robot_;
};

}  // namespace rehearse::test
