#include "rehearse/live/zenoh_router.hpp"

#include <filesystem>
#include <sstream>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"

namespace rehearse {
namespace {

std::string find_router() {
  std::istringstream prefixes(environment("AMENT_PREFIX_PATH").value_or(""));
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    std::string path = prefix + "/lib/rmw_zenoh_cpp/rmw_zenohd";
    if (std::filesystem::exists(path)) return path;
  }
  throw UsageError("the router rmw_zenohd was not found. Has ROS 2 been sourced?");
}

/// `port` 0 is any.
std::string zenoh_config(const std::string& routers, uint32_t port) {
  return fmt::format(R"(connect/endpoints=[{}];listen/endpoints=["tcp/127.0.0.1:{}"];)"
                     "scouting/multicast/enabled=false",
                     routers, port);
}

}  // namespace

std::string zenoh_session_config(std::optional<uint32_t> router_port) {
  return zenoh_config(router_port ? fmt::format(R"("tcp/127.0.0.1:{}")", *router_port) : "", 0);
}

ZenohRouter::ZenohRouter(uint32_t port)
    : process_({{find_router()}, {{"ZENOH_CONFIG_OVERRIDE", zenoh_config("", port)}}}, [] {}) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (process_.output().find("Started Zenoh router") == std::string::npos) {
    if (!process_.exit_status(std::chrono::milliseconds(1)) &&
        std::chrono::steady_clock::now() < deadline)
      continue;
    throw UsageError(fmt::format("a Zenoh router for the scenario did not start on port {}:\n{}",
                                 port, process_.output()));
  }
}

}  // namespace rehearse
