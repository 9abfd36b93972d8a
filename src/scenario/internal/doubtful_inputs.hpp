#pragma once

#include <map>
#include <string>
#include <vector>

#include "rehearse/bag/bag.hpp"
#include "rehearse/bus/graph.hpp"

namespace rehearse {

/// Of the topics that were replayed from `bag`, those that one of the nodes may have published when
/// it was recorded. `replayed` maps their names in the bag to those in the world, and the result
/// has the latter.
///
/// A scenario's recording says who published what. With any other bag, a topic is taken for an
/// input if every node subscribes to it, or if it is the only one and every node is downstream of
/// it.
std::vector<std::string> find_doubtful_inputs(const RosGraph& graph, const Bag& bag,
                                              const std::map<std::string, std::string>& replayed);

}  // namespace rehearse
