#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "rehearse/bus/graph.hpp"

namespace rehearse {

/// The DDS vendor whose id is these two bytes, with which its GUIDs start.
std::string vendor_with_id(uint8_t high, uint8_t low);

/// Empty if the rmw is not one for DDS.
std::string vendor_of_rmw(const std::string& rmw);

/// Says so if `service` has an end in this process, which uses `own_rmw`, and one of another
/// vendor.
std::optional<std::string> find_vendor_problem(const RosGraph& graph, const std::string& service,
                                               const std::string& own_rmw);

}  // namespace rehearse
