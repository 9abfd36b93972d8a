// Questions about the graph. It has the scenario's own endpoints too, under a node of their own.

#include "rehearse/ros/rmw/internal/graph.hpp"

#include <algorithm>
#include <set>

#include <rcutils/strdup.h>
#include <rmw/get_node_info_and_types.h>
#include <rmw/get_service_names_and_types.h>
#include <rmw/get_topic_endpoint_info.h>
#include <rmw/get_topic_names_and_types.h>
#include <rmw/sanity_checks.h>
#include <rmw/validate_full_topic_name.h>
#include <rmw/validate_namespace.h>
#include <rmw/validate_node_name.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/live/rcl/type_support.hpp"

namespace rehearse::rmw {
namespace {

struct KnownNode {
  NodeId id;
  std::string enclave;
};

/// The name of an endpoint as `viewer` knows it. Nothing if it does not know the endpoint.
std::optional<std::string> name_known_to(const Node& viewer, const Endpoint& endpoint) {
  const std::string& prefix = viewer.domain_prefix;
  const bool is_in_domain = prefix.empty() ? !endpoint.name.starts_with(other_domains)
                                           : endpoint.name.starts_with(prefix + "/");
  if ((!endpoint.is_alive && !endpoint.crashed_at) || !is_in_domain ||
      !world().bus.transport().has_discovered(viewer.viewpoint, endpoint)) {
    return std::nullopt;
  }
  return endpoint.name.substr(prefix.size());
}

std::vector<KnownNode> known_nodes(const Node& viewer) {
  std::vector<KnownNode> nodes;
  for (const Node* node : world().nodes) {
    if (node->domain_prefix == viewer.domain_prefix &&
        world().bus.transport().has_discovered(viewer.viewpoint, node->viewpoint)) {
      nodes.push_back({{node->name, node->ns}, node->handle.context->options.enclave});
    }
  }
  // Units, the scenario, and nodes that have crashed.
  for (const Endpoint& endpoint : world().bus.graph().endpoints()) {
    if (!name_known_to(viewer, endpoint)) continue;
    const NodeId id = node_with(endpoint);
    if (std::ranges::count(nodes, id, &KnownNode::id) == 0) nodes.push_back({id, "/"});
  }
  return nodes;
}

/// The node that asks a question, which it may repeat until the answer changes.
const Node& asker(const rmw_node_t* node) {
  const Node& viewer = behind<Node>(node, "the node");
  note_poll();
  return viewer;
}

/// The endpoints of a name in one role, as `viewer` knows them.
std::vector<const Endpoint*> known_endpoints(const Node& viewer, Role role, const char* name) {
  const std::string full = viewer.domain_prefix + name;
  std::vector<const Endpoint*> endpoints;
  for_each_known(viewer.viewpoint, role, full,
                 [&](const Endpoint& endpoint) { endpoints.push_back(&endpoint); });
  if (role != Role::Subscription || !endpoints.empty()) return endpoints;
  for (Endpoint* publisher : world().bus.graph().find(Role::Publisher, full)) {
    if (process_of(*publisher) == process_of(viewer.viewpoint))
      publisher->found_no_peer = world().bus.log().seq_of_now();
  }
  return endpoints;
}

void fill(rcutils_string_array_t* array, const std::vector<std::string>& texts,
          const rcutils_allocator_t& allocator) {
  if (rcutils_string_array_init(array, texts.size(), &allocator) != RCUTILS_RET_OK)
    throw Refusal{RMW_RET_BAD_ALLOC, ""};
  for (size_t i = 0; i < texts.size(); ++i)
    array->data[i] = rcutils_strdup(texts[i].c_str(), allocator);
}

void list_nodes(const rmw_node_t* node, const std::vector<rcutils_string_array_t*>& arrays) {
  const Node& viewer = asker(node);
  for (rcutils_string_array_t* array : arrays) {
    if (rmw_check_zero_rmw_string_array(array) != RMW_RET_OK)
      throw Refusal{RMW_RET_INVALID_ARGUMENT, ""};
  }
  std::array<std::vector<std::string>, 3> columns;
  for (const KnownNode& known : known_nodes(viewer)) {
    columns[0].push_back(known.id.first);
    columns[1].push_back(known.id.second);
    columns[2].push_back(known.enclave);
  }
  for (size_t i = 0; i < arrays.size(); ++i)
    fill(arrays[i], columns.at(i), rcutils_get_default_allocator());
}

void get_node_names(const rmw_node_t* node, rcutils_string_array_t* names,
                    rcutils_string_array_t* spaces) {
  list_nodes(node, {names, spaces});
}

void get_node_names_with_enclaves(const rmw_node_t* node, rcutils_string_array_t* names,
                                  rcutils_string_array_t* spaces,
                                  rcutils_string_array_t* enclaves) {
  list_nodes(node, {names, spaces, enclaves});
}

void check_query(const rmw_node_t* node, const rcutils_allocator_t* allocator) {
  ours(node, "the node");
  require(rcutils_allocator_is_valid(allocator), "the allocator is invalid");
}

void list_names(const rmw_node_t* node, rcutils_allocator_t* allocator, const std::set<Role>& roles,
                const std::optional<NodeId>& of_node, rmw_names_and_types_t* list) {
  check_query(node, allocator);
  pass_on(rmw_names_and_types_check_zero(list));
  const Node& viewer = asker(node);
  if (of_node && std::ranges::count(known_nodes(viewer), *of_node, &KnownNode::id) == 0) {
    throw Refusal{RMW_RET_NODE_NAME_NON_EXISTENT, "there is no node of that name"};
  }
  std::map<std::string, std::set<std::string>> types;
  for (const Endpoint& endpoint : world().bus.graph().endpoints()) {
    if (!roles.contains(endpoint.role) || (of_node && node_with(endpoint) != *of_node)) continue;
    if (const auto name = name_known_to(viewer, endpoint)) types[*name].insert(endpoint.type);
  }
  if (types.empty()) return;
  pass_on(rmw_names_and_types_init(list, types.size(), allocator));
  for (size_t i = 0; const auto& [name, its_types] : types) {
    list->names.data[i] = rcutils_strdup(name.c_str(), *allocator);
    fill(&list->types[i++], {its_types.begin(), its_types.end()}, *allocator);
  }
}

// There is no DDS, so names are the same mangled or not.

void get_topic_names_and_types(const rmw_node_t* node, rcutils_allocator_t* allocator,
                               bool /*as_in_dds*/, rmw_names_and_types_t* list) {
  list_names(node, allocator, {Role::Publisher, Role::Subscription}, {}, list);
}

void get_service_names_and_types(const rmw_node_t* node, rcutils_allocator_t* allocator,
                                 rmw_names_and_types_t* list) {
  list_names(node, allocator, {Role::Server, Role::Client}, {}, list);
}

template <Role Wanted>
void list_by_node(const rmw_node_t* node, rcutils_allocator_t* allocator, const char* name,
                  const char* ns, rmw_names_and_types_t* list) {
  check_query(node, allocator);
  int result = 0;
  pass_on(rmw_validate_node_name(name, &result, nullptr));
  require(result == RMW_NODE_NAME_VALID, "the node's name is invalid");
  pass_on(rmw_validate_namespace(ns, &result, nullptr));
  require(result == RMW_NAMESPACE_VALID, "the node's namespace is invalid");
  list_names(node, allocator, {Wanted}, NodeId(name, ns), list);
}

template <Role Wanted>
void list_topics_by_node(const rmw_node_t* node, rcutils_allocator_t* allocator, const char* name,
                         const char* ns, bool /*as_in_dds*/, rmw_names_and_types_t* list) {
  list_by_node<Wanted>(node, allocator, name, ns, list);
}

/// Null for a type that is not installed. Its hash then stays unset, as for a peer that sends none.
const rosidl_message_type_support_t* find_type_support(const std::string& type) try {
  return load_type_support("rosidl_typesupport_cpp", type);
} catch (const UsageError&) {
  return nullptr;
}

template <Role Wanted>
void describe_endpoints(const rmw_node_t* node, rcutils_allocator_t* allocator, const char* topic,
                        bool /*as_in_dds*/, rmw_topic_endpoint_info_array_t* infos) {
  const auto endpoints = find_endpoints(node, allocator, Wanted, topic);
  if (rmw_topic_endpoint_info_array_check_zero(infos) != RMW_RET_OK)
    throw Refusal{RMW_RET_INVALID_ARGUMENT, ""};
  if (endpoints.empty()) return;
  pass_on(rmw_topic_endpoint_info_array_init_with_size(infos, endpoints.size(), allocator));
  for (rmw_topic_endpoint_info_t* info = infos->info_array; const Endpoint* endpoint : endpoints) {
    const NodeId id = node_with(*endpoint);
    pass_on(rmw_topic_endpoint_info_set_node_name(info, id.first.c_str(), allocator));
    pass_on(rmw_topic_endpoint_info_set_node_namespace(info, id.second.c_str(), allocator));
    pass_on(rmw_topic_endpoint_info_set_topic_type(info, endpoint->type.c_str(), allocator));
    info->endpoint_type =
        Wanted == Role::Publisher ? RMW_ENDPOINT_PUBLISHER : RMW_ENDPOINT_SUBSCRIPTION;
    distribution::set_type_hash(*info, [&] { return find_type_support(endpoint->type); });
    info->qos_profile = to_rmw(endpoint->qos);
    std::ranges::copy(gid_of(*endpoint).data, (info++)->endpoint_gid);
  }
}

}  // namespace

NodeId node_with(const Endpoint& endpoint) {
  const std::string node = node_of(endpoint.owner);
  if (node.empty()) return {"rehearse", "/"};
  const size_t slash = node.rfind('/');
  return {node.substr(slash + 1), node.substr(0, std::max<size_t>(slash, 1))};
}

std::vector<const Endpoint*> find_endpoints(const rmw_node_t* node,
                                            const rcutils_allocator_t* allocator, Role role,
                                            const char* name) {
  check_query(node, allocator);
  return known_endpoints(asker(node), role, &given(name, "the name"));
}

size_t count_known_endpoints(const rmw_node_t* node, Role role, const char* name) {
  const Node& viewer = asker(node);
  int result = 0;
  pass_on(rmw_validate_full_topic_name(name, &result, nullptr));
  require(result == RMW_TOPIC_VALID, "the name is invalid");
  return known_endpoints(viewer, role, name).size();
}

}  // namespace rehearse::rmw

using rehearse::Role;

REHEARSE_RMW(get_node_names, 3)
REHEARSE_RMW(get_node_names_with_enclaves, 4)
REHEARSE_RMW(get_topic_names_and_types, 4)
REHEARSE_RMW(get_service_names_and_types, 3)
REHEARSE_RMW_AS(rmw_get_publisher_names_and_types_by_node, 6, list_topics_by_node<Role::Publisher>)
REHEARSE_RMW_AS(rmw_get_subscriber_names_and_types_by_node, 6,
                list_topics_by_node<Role::Subscription>)
REHEARSE_RMW_AS(rmw_get_service_names_and_types_by_node, 5, list_by_node<Role::Server>)
REHEARSE_RMW_AS(rmw_get_client_names_and_types_by_node, 5, list_by_node<Role::Client>)
REHEARSE_RMW_AS(rmw_get_publishers_info_by_topic, 5, describe_endpoints<Role::Publisher>)
REHEARSE_RMW_AS(rmw_get_subscriptions_info_by_topic, 5, describe_endpoints<Role::Subscription>)
REHEARSE_RMW_AS(rmw_count_publishers, 3, count_endpoints<Role::Publisher>)
REHEARSE_RMW_AS(rmw_count_subscribers, 3, count_endpoints<Role::Subscription>)
