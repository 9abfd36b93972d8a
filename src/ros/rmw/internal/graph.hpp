#pragma once

#include <string>
#include <utility>
#include <vector>

#include "rehearse/ros/rmw/internal/entities.hpp"

namespace rehearse::rmw {

/// A name and a namespace.
using NodeId = std::pair<std::string, std::string>;

NodeId node_with(const Endpoint& endpoint);

/// The endpoints of a name in one role, as `node` knows them. Checks the arguments of a query.
std::vector<const Endpoint*> find_endpoints(const rmw_node_t* node,
                                            const rcutils_allocator_t* allocator, Role role,
                                            const char* name);

size_t count_known_endpoints(const rmw_node_t* node, Role role, const char* name);

template <Role Wanted>
void count_endpoints(const rmw_node_t* node, const char* name, size_t* count) {
  given(count, "the count") = count_known_endpoints(node, Wanted, name);
}

}  // namespace rehearse::rmw
