#include "rehearse/live/network.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/live/transport.hpp"

namespace rehearse {
namespace {

constexpr uint32_t first_dds_port = 7400;
constexpr uint32_t ports_per_domain = 250;
constexpr uint32_t last_domain = 232;

/// The ports of domains 102 to 214 lie in Linux's ephemeral range. People use low numbers, and
/// above all 0, so the high ones go first.
std::vector<uint32_t> candidate_domains() {
  std::vector<uint32_t> domains;
  for (uint32_t domain = last_domain - 1; domain > 0; --domain) {
    if (domain <= 101 || domain >= 215) domains.push_back(domain);
  }
  return domains;
}

/// The domains in whose ports something on this machine listens, such as a running robot.
std::set<uint32_t> occupied_domains() {
  std::set<uint32_t> domains;
  for (const char* table : {"/proc/net/udp", "/proc/net/udp6"}) {
    std::ifstream lines(table);
    std::string line;
    std::getline(lines, line);
    while (std::getline(lines, line)) {
      std::string slot;
      std::string address;
      std::istringstream(line) >> slot >> address;
      const auto port = std::stoul(address.substr(address.find(':') + 1), nullptr, 16);
      if (port >= first_dds_port) domains.insert((port - first_dds_port) / ports_per_domain);
    }
  }
  return domains;
}

/// An abstract socket's name is exclusive across users, covers exactly one network namespace, and
/// is freed however its process ends.
bool try_to_claim(const FileDescriptor& socket, uint32_t domain) {
  const std::string name = fmt::format("rehearse/domain/{}", domain);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(&address.sun_path[1], name.size());
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), length) == 0;
}

uint32_t claim_a_domain(const FileDescriptor& socket) {
  std::set<uint32_t> taken = occupied_domains();
  taken.insert(Network::from_environment().domain);
  for (const uint32_t domain : candidate_domains()) {
    if (!taken.contains(domain) && try_to_claim(socket, domain)) return domain;
  }
  throw UsageError("every DDS domain is in use. Run fewer live scenarios at the same time.");
}

constexpr const char* fast_dds_profile = R"(<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<library_settings><intraprocess_delivery>{2}</intraprocess_delivery></library_settings>
<profiles>
  <transport_descriptors><transport_descriptor>
    <transport_id>loopback</transport_id><type>UDPv4</type>
    <maxInitialPeersRange>{0}</maxInitialPeersRange>
    <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
  </transport_descriptor></transport_descriptors>
  <participant profile_name="rehearse" is_default_profile="true"><rtps>
    <userTransports><transport_id>loopback</transport_id></userTransports>
    <useBuiltinTransports>false</useBuiltinTransports>
    <builtin>
      <metatrafficUnicastLocatorList>{1}</metatrafficUnicastLocatorList>
      <initialPeersList>{1}</initialPeersList>
    </builtin>
  </rtps></participant>
</profiles>
</dds>
)";

// With ROS 2, hosted nodes are a second participant in the scenario's process. Fast DDS 2 can crash
// when one participant hands a sample straight to a reader that the other is deleting.
#ifdef REHEARSE_ROS
constexpr const char* fast_dds_shortcut = "OFF";
#else
constexpr const char* fast_dds_shortcut = "FULL";
#endif

constexpr const char* fast_dds_locator =
    "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>";

// LateAckMode makes Cyclone acknowledge an endpoint's announcement only after it has matched it.
constexpr const char* cyclone_profile =
    "<CycloneDDS><Domain>"
    "<General><Interfaces><NetworkInterface address=\"127.0.0.1\"/></Interfaces>"
    "<AllowMulticast>false</AllowMulticast></General>"
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    "<MaxAutoParticipantIndex>{}</MaxAutoParticipantIndex>"
    "<Peers><Peer address=\"127.0.0.1\"/></Peers></Discovery>"
    "<Internal><LateAckMode>true</LateAckMode></Internal>"
    "</Domain></CycloneDDS>";

void set_variable(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

Network Network::from_environment() {
  return {.domain = static_cast<uint32_t>(
              environment_number("ROS_DOMAIN_ID", 0, last_domain).value_or(0)),
          .loopback_only = environment_number("ROS_LOCALHOST_ONLY", 0, 1) == 1U ||
                           environment("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" ||
                           environment("ROS_AUTOMATIC_DISCOVERY_RANGE") == "OFF"};
}

PrivateDomain::PrivateDomain()
    : claim_(checked(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket")),
      domain_(claim_a_domain(claim_)),
      loopback_(domain_) {}

Loopback::Loopback(uint32_t domain)
    : fast_dds_profile_(checked(memfd_create("fastdds.xml", MFD_CLOEXEC), "memfd_create")) {
  // A file in memory leaves nothing behind when the test is killed.
  const std::string profile = fmt::format(fast_dds_profile, most_loopback_participants,
                                          fast_dds_locator, fast_dds_shortcut);
  checked(static_cast<int>(write(fast_dds_profile_.get(), profile.data(), profile.size())),
          "write");
  const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), fast_dds_profile_.get());

  set("ROS_DOMAIN_ID", std::to_string(domain));
  // With that variable Humble adds Fast DDS's shared memory, in which a killed peer holds up the
  // next for seconds. The profile does its job, unless Fast DDS has loaded its profiles already.
  const std::string rmw = environment("RMW_IMPLEMENTATION").value_or(own_rmw());
  const bool has_profile = rmw.starts_with("rmw_fastrtps") && !has_started_middleware;
  set("ROS_LOCALHOST_ONLY", has_profile ? "" : localhost_only_for(rmw));
  set("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST");
  set("FASTRTPS_DEFAULT_PROFILES_FILE", path);
  set("FASTDDS_DEFAULT_PROFILES_FILE", path);
  set("SKIP_DEFAULT_XML_FILE", "1");
  set("CYCLONEDDS_URI", fmt::format(cyclone_profile, most_loopback_participants));
  for (const char* way_out : {"ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT",
                              "FASTDDS_ENVIRONMENT_FILE"}) {
    set(way_out, std::nullopt);
  }
}

Loopback::~Loopback() {
  for (const auto& [name, value] : original_environment_) set_variable(name, value);
}

bool Loopback::is_in_environment() {
  const bool follows_range = localhost_only_for("rmw_").empty();
  return environment("ROS_LOCALHOST_ONLY") == "1" ||
         (follows_range && environment("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" &&
          !environment("ROS_STATIC_PEERS"));
}

std::string Loopback::localhost_only_for(const std::string& rmw) {
  // From Jazzy on the variable only draws warnings, and ROS_AUTOMATIC_DISCOVERY_RANGE does its job.
#if defined(REHEARSE_ROS) && __has_include(<rmw/discovery_options.h>)
  if (rmw.starts_with("rmw_")) return "";
#endif
  // CYCLONEDDS_URI already selects loopback, and Cyclone refuses to select an interface twice.
  return rmw == "rmw_cyclonedds_cpp" ? "0" : "1";
}

void Loopback::set(const char* name, const std::optional<std::string>& value) {
  original_environment_.emplace(name, environment(name));
  set_variable(name, value);
}

}  // namespace rehearse
