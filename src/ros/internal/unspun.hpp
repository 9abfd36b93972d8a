#pragma once

#include <optional>
#include <string>

#include "rehearse/bus/graph.hpp"

namespace rehearse::ros {

/// Says so if the scenario has sent something to a node that no launch has made, and that no
/// executor has ever waited for.
std::optional<std::string> find_unspun_node(const RosGraph& graph);

}  // namespace rehearse::ros
