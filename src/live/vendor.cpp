#include "rehearse/live/vendor.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "rehearse/bus/names.hpp"

namespace rehearse {
namespace {

struct Vendor {
  uint16_t id;
  const char* name;
  const char* rmw_prefix;
};

constexpr std::array<Vendor, 3> vendors{{{0x010f, "Fast DDS", "rmw_fastrtps"},
                                         {0x0110, "Cyclone DDS", "rmw_cyclonedds"},
                                         {0x0101, "Connext DDS", "rmw_connextdds"}}};

}  // namespace

std::string vendor_with_id(uint8_t high, uint8_t low) {
  const auto* found = std::ranges::find(vendors, (high << 8) | low, &Vendor::id);
  return found == vendors.end() ? "another middleware" : found->name;
}

std::string vendor_of_rmw(const std::string& rmw) {
  const auto* found = std::ranges::find_if(
      vendors, [&](const Vendor& vendor) { return rmw.starts_with(vendor.rmw_prefix); });
  return found == vendors.end() ? "" : found->name;
}

std::optional<std::string> find_vendor_problem(const RosGraph& graph, const std::string& service,
                                               const std::string& own_rmw) {
  for (const auto& [theirs, ours] :
       {std::pair(Role::Server, Role::Client), std::pair(Role::Client, Role::Server)}) {
    if (std::ranges::none_of(graph.find(ours, service), &Endpoint::is_local)) continue;
    for (const Endpoint* peer : graph.find(theirs, service)) {
      if (peer->foreign_vendor.empty()) continue;
      return fmt::format(
          "the {} of \"{}\" runs on {}. Services and actions do not work across DDS vendors, in "
          "ROS 2 itself, and the scenario uses {}. Start that process with RMW_IMPLEMENTATION={}.",
          theirs == Role::Server ? "server" : "client", public_name(service), peer->foreign_vendor,
          vendor_of_rmw(own_rmw), own_rmw);
    }
  }
  return std::nullopt;
}

}  // namespace rehearse
