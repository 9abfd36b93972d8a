#include "rehearse/live/network.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "rehearse/distribution/distribution.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/live/transport.hpp"
#include "rehearse/live/zenoh_router.hpp"

namespace rehearse {
namespace {

constexpr uint32_t first_dds_port = 7400;
constexpr uint32_t ports_per_domain = 250;
constexpr uint32_t last_domain = 232;

constexpr uint32_t first_port_of(uint32_t domain) {
  return first_dds_port + (domain * ports_per_domain);
}

/// The ports of domains 102 to 214 lie in Linux's ephemeral range. People use low numbers, and
/// above all 0, so the high ones go first.
std::vector<uint32_t> candidate_domains() {
  std::vector<uint32_t> domains;
  for (uint32_t domain = last_domain - 1; domain > 0; --domain) {
    if (domain <= 101 || domain >= 215) domains.push_back(domain);
  }
  return domains;
}

/// The domains in whose ports something on this machine listens, such as a running robot. Each has
/// the number of datagrams that those sockets have dropped.
std::map<uint32_t, uint64_t> occupied_domains() {
  std::map<uint32_t, uint64_t> domains;
  for (const char* table : {"/proc/net/udp", "/proc/net/udp6"}) {
    std::ifstream lines(table);
    std::string line;
    std::getline(lines, line);
    while (std::getline(lines, line)) {
      std::istringstream words(line);
      const std::vector<std::string> columns(std::istream_iterator<std::string>(words), {});
      const std::string& address = columns.at(1);
      const auto port = std::stoul(address.substr(address.find(':') + 1), nullptr, 16);
      if (port >= first_dds_port)
        domains[(port - first_dds_port) / ports_per_domain] += std::stoull(columns.back());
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
  std::map<uint32_t, uint64_t> taken = occupied_domains();
  taken.emplace(Network::from_environment().domain, 0);
  for (const uint32_t domain : candidate_domains()) {
    if (!taken.contains(domain) && try_to_claim(socket, domain)) return domain;
  }
  throw UsageError("every DDS domain is in use. Run fewer live scenarios at the same time.");
}

// All hosted nodes receive through one socket, even what they send to one another, and a stack such
// as Nav2 overflows the default buffer. While a reliable reader waits for a lost message, Fast DDS
// 2 makes its executor spin on the reader's lock, which holds up the socket's thread and loses
// more. The kernel grants as much of the larger buffer as net.core.rmem_max allows.
constexpr const char* fast_dds_profile = R"(<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<library_settings><intraprocess_delivery>{2}</intraprocess_delivery></library_settings>
<profiles>
  <transport_descriptors><transport_descriptor>
    <transport_id>loopback</transport_id><type>UDPv4</type>
    <receiveBufferSize>8388608</receiveBufferSize>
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

constexpr std::array fast_dds_profile_variables{"FASTRTPS_DEFAULT_PROFILES_FILE",
                                                "FASTDDS_DEFAULT_PROFILES_FILE"};

/// A variable whose name starts with one of these can name a peer, a server or a transport.
constexpr std::array<std::string_view, 9> peer_variables{
    "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER",     "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",   "FASTDDS_ENVIRONMENT_FILE", "FASTDDS_BUILTIN_TRANSPORTS",
    "ZENOH_",           "NDDS_DISCOVERY_PEERS",     "RMW_CONNEXT_INITIAL_PEERS"};

constexpr const char* fast_dds_rmw = "rmw_fastrtps_cpp";
constexpr const char* cyclone_rmw = "rmw_cyclonedds_cpp";
constexpr const char* scenario_way_out = "give the scenario .join_graph = true";

bool is_confinable(const std::string& rmw) {
  return rmw == fast_dds_rmw || rmw == "rmw_fastrtps_dynamic_cpp" || rmw == cyclone_rmw;
}

void require_confinable(const std::string& rmw, const std::string& way_out) {
  if (is_confinable(rmw)) return;
  throw UsageError(
      fmt::format("{} cannot be kept on loopback, so what is published could reach a robot. Set "
                  "RMW_IMPLEMENTATION to {} or {}. To use the real network, {}.",
                  rmw, fast_dds_rmw, cyclone_rmw, way_out));
}

std::string chosen_rmw() {
  const std::optional<std::string> named = environment("RMW_IMPLEMENTATION");
  return named ? *named : own_rmw();
}

/// The value of `ROS_LOCALHOST_ONLY` that confines a process as far as that variable can.
std::string localhost_only_for(const std::string& rmw) {
  // There the variable selects the range LOCALHOST, which listens on every interface.
  if (distribution::has_discovery_range()) return "";
  // CYCLONEDDS_URI already selects loopback, and Cyclone refuses to select an interface twice.
  return rmw == cyclone_rmw ? "0" : "1";
}

/// Whether Fast DDS would find a profile of the user's, which may name any transport or peer.
bool has_users_fast_dds_profile() {
  std::error_code ignored;
  return std::ranges::any_of(fast_dds_profile_variables,
                             [](const char* name) { return environment(name).has_value(); }) ||
         std::filesystem::exists("DEFAULT_FASTRTPS_PROFILES.xml", ignored) ||
         std::filesystem::exists("DEFAULT_FASTDDS_PROFILES.xml", ignored);
}

/// Returns the path of a file with this text. From version 2.14 on, Fast DDS ignores a file that is
/// only in memory. All of a user's runs share the file, so one that is killed leaves nothing more.
std::string store_profile(const std::string& text) {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("rehearse-{}", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw UsageError(fmt::format(
        "the profile that keeps Fast DDS on loopback cannot be kept in {}, which must be a folder "
        "that only you can write to. Remove it, or set TMPDIR.",
        folder.string()));
  }
  std::string path = folder / fmt::format("fastdds-{:x}.xml", std::hash<std::string>()(text));
  if (std::filesystem::exists(path)) return path;
  std::string draft = path + ".XXXXXX";
  const FileDescriptor file(checked(mkostemp(draft.data(), O_CLOEXEC), "mkostemp"));
  if (write(file.get(), text.data(), text.size()) != std::ssize(text)) checked(-1, "write");
  std::filesystem::rename(draft, path);
  return path;
}

std::vector<std::string> exported_peer_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::any_of(peer_variables, [&](auto start) { return text.starts_with(start); }))
      names.emplace_back(text.substr(0, text.find('=')));
  }
  return names;
}

void set_variable(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

uint32_t most_participants_in(uint32_t domain) {
  // Each participant has two ports, after the domain's first ten. The last domain has too few.
  const uint32_t ports = UINT16_MAX - (first_port_of(domain) + 10);
  return std::min(ports / 2, uint32_t{100});
}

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
      // DDS uses this number only for UDP.
      loopback_(domain_, scenario_way_out, first_port_of(domain_)),
      router_(own_rmw() == zenoh_rmw ? std::make_unique<ZenohRouter>(first_port_of(domain_))
                                     : nullptr) {}

PrivateDomain::~PrivateDomain() = default;

std::string PrivateDomain::report_drops() const {
  const uint64_t drops = occupied_domains()[domain_];
  if (drops == 0) return "";
  return fmt::format(
      "The kernel has dropped {} UDP datagrams of this scenario, since a socket's buffer was full. "
      "That loses or delays messages. If sysctl net.core.rmem_max is below 4194304, raise it.",
      drops);
}

Loopback::Loopback() {
  std::string rmw = environment("RMW_IMPLEMENTATION").value_or(fast_dds_rmw);
  if (!is_confinable(rmw) && rmw != zenoh_rmw) {
    rmw = fast_dds_rmw;
    overrides_.set("RMW_IMPLEMENTATION", rmw);
  }
  // Neither is among the candidates for a private domain.
  confine(environment("ROS_DOMAIN_ID") == "214" ? 213 : 214, rmw, std::nullopt);
}

Loopback::Loopback(uint32_t domain, const std::string& way_out,
                   std::optional<uint32_t> zenoh_port) {
  if (zenoh_port && own_rmw() == zenoh_rmw) {
    confine(domain, zenoh_rmw, zenoh_port);
    return;
  }
  const std::string rmw = chosen_rmw();
  require_confinable(rmw, way_out);
  // Fast DDS reads its profiles once in a process.
  const bool is_too_late_for_profile = rmw != cyclone_rmw && middleware_process != 0;
  if (is_too_late_for_profile && has_users_fast_dds_profile()) {
    throw UsageError(
        "an earlier test has started Fast DDS with your XML profile, so this process cannot be "
        "kept on loopback. Run live scenarios in a program of their own, or without that profile.");
  }
  confine(domain, rmw, std::nullopt);
  if (is_too_late_for_profile) {
    overrides_.set("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST");
  } else if (rmw != cyclone_rmw) {
    // With this variable Humble adds shared memory, in which a killed peer holds up the next for
    // seconds. The profile is enough.
    overrides_.set("ROS_LOCALHOST_ONLY", "");
  }
}

void Loopback::confine(uint32_t domain, const std::string& rmw,
                       std::optional<uint32_t> zenoh_port) {
  const uint32_t participants = most_participants_in(domain);
  const std::string path = store_profile(
      fmt::format(fast_dds_profile, participants, fast_dds_locator, fast_dds_shortcut));

  for (const std::string& name : exported_peer_variables()) overrides_.set(name, std::nullopt);
  overrides_.set("FASTDDS_DEFAULT_PROFILES_FILE", path);
  overrides_.set("FASTRTPS_DEFAULT_PROFILES_FILE",
                 distribution::needs_fastrtps_variable ? std::optional(path) : std::nullopt);
  overrides_.set("ZENOH_CONFIG_OVERRIDE", zenoh_session_config(zenoh_port));
  overrides_.set("SKIP_DEFAULT_XML_FILE", "1");
  overrides_.set("CYCLONEDDS_URI", fmt::format(cyclone_profile, participants));
  overrides_.set("ROS_DOMAIN_ID", std::to_string(domain));
  overrides_.set("ROS_LOCALHOST_ONLY", localhost_only_for(rmw));
  // This leaves the profiles as they are. With LOCALHOST, rmw_fastrtps adds a transport on every
  // interface, through which a robot that has this machine as a static peer is served.
  overrides_.set("ROS_AUTOMATIC_DISCOVERY_RANGE", "SYSTEM_DEFAULT");
}

Loopback::Variables Loopback::variables_for_program(Variables given) {
  const auto named = given.find("RMW_IMPLEMENTATION");
  const std::string rmw =
      named != given.end() && !named->second.empty() ? named->second : chosen_rmw();
  if (rmw != zenoh_rmw) require_confinable(rmw, scenario_way_out);
  if ((rmw == zenoh_rmw) != (own_rmw() == zenoh_rmw)) {
    throw UsageError(fmt::format("the program would use {}, which cannot talk to the scenario's {}",
                                 rmw, own_rmw()));
  }
  if (rmw == zenoh_rmw) return given;
  const bool has_own_profile =
      rmw == cyclone_rmw ? given.contains("CYCLONEDDS_URI")
                         : std::ranges::any_of(fast_dds_profile_variables, [&](const char* name) {
                             return given.contains(name);
                           });
  given.emplace("ROS_LOCALHOST_ONLY", localhost_only_for(has_own_profile ? fast_dds_rmw : rmw));
  given.emplace("ROS_AUTOMATIC_DISCOVERY_RANGE", has_own_profile ? "LOCALHOST" : "SYSTEM_DEFAULT");
  return given;
}

Loopback::Overrides::~Overrides() {
  for (const auto& [name, value] : originals_) set_variable(name, value);
}

void Loopback::Overrides::set(const std::string& name, const std::optional<std::string>& value) {
  originals_.emplace(name, environment(name.c_str()));
  set_variable(name, value);
}

}  // namespace rehearse
