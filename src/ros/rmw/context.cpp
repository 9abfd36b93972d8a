// Options, contexts and nodes.

#include <fmt/format.h>
#include <rcutils/strdup.h>
#include <rmw/features.h>
#include <rmw/validate_namespace.h>
#include <rmw/validate_node_name.h>
#include <rmw_dds_common/qos.hpp>

#include "rehearse/ros/rmw/internal/entities.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): rmw declares it, for an implementation to define.
struct rmw_context_impl_s {
  bool is_shut_down = false;
};

namespace rehearse::rmw {
namespace {

const char* get_implementation_identifier() { return identifier; }
const char* get_serialization_format() { return "cdr"; }

bool feature_supported(rmw_feature_t feature) {
  return feature == RMW_FEATURE_MESSAGE_INFO_PUBLICATION_SEQUENCE_NUMBER ||
         feature == RMW_FEATURE_MESSAGE_INFO_RECEPTION_SEQUENCE_NUMBER;
}

/// It logs nothing at any severity.
void set_log_severity(rmw_log_severity_t /*severity*/) {}

template <class T>
T& initialized(T* object, const char* what) {
  require(given(object, what).implementation_identifier != nullptr, "it is not initialized");
  return ours(object, what);
}

void init_options_init(rmw_init_options_t* options, rcutils_allocator_t allocator) {
  require(given(options, "the options").implementation_identifier == nullptr,
          "the options are in use");
  require(rcutils_allocator_is_valid(&allocator), "the allocator is invalid");
  *options = rmw_get_zero_initialized_init_options();
  options->implementation_identifier = identifier;
  options->allocator = allocator;
  options->domain_id = RMW_DEFAULT_DOMAIN_ID;
  options->security_options = rmw_get_default_security_options();
  pass_on(distribution::init_discovery_options(*options));
}

void init_options_copy(const rmw_init_options_t* from, rmw_init_options_t* to) {
  given(to, "the copy");
  rmw_init_options_t copy = initialized(from, "the options");
  require(to->implementation_identifier == nullptr, "the copy is in use");
  copy.enclave = rcutils_strdup(from->enclave, copy.allocator);
  if (from->enclave != nullptr && copy.enclave == nullptr)
    throw Refusal{RMW_RET_BAD_ALLOC, "no memory"};
  copy.security_options = rmw_get_zero_initialized_security_options();
  pass_on(
      rmw_security_options_copy(&from->security_options, &copy.allocator, &copy.security_options));
  pass_on(distribution::copy_discovery_options(*from, copy));
  *to = copy;
}

void init_options_fini(rmw_init_options_t* options) {
  const rcutils_allocator_t allocator = initialized(options, "the options").allocator;
  allocator.deallocate(options->enclave, allocator.state);
  pass_on(rmw_security_options_fini(&options->security_options, &allocator));
  pass_on(distribution::finish_discovery_options(*options));
  *options = rmw_get_zero_initialized_init_options();
}

void init(const rmw_init_options_t* options, rmw_context_t* context) {
  given(context, "the context");
  require(initialized(options, "the options").enclave != nullptr, "the enclave is null");
  require(context->implementation_identifier == nullptr, "the context is in use");
  rmw_context_t made = rmw_get_zero_initialized_context();
  init_options_copy(options, &made.options);
  made.instance_id = options->instance_id;
  made.implementation_identifier = identifier;
  made.actual_domain_id = options->domain_id == RMW_DEFAULT_DOMAIN_ID ? 0 : options->domain_id;
  if (!world().domain) world().domain = made.actual_domain_id;
  made.impl = new rmw_context_impl_s;
  *context = made;
}

rmw_context_impl_s& state_of(rmw_context_t* context) {
  require(given(context, "the context").impl != nullptr, "the context is not initialized");
  return *ours(context, "the context").impl;
}

void shutdown(rmw_context_t* context) { state_of(context).is_shut_down = true; }

void context_fini(rmw_context_t* context) {
  require(state_of(context).is_shut_down, "the context has not been shut down");
  init_options_fini(&context->options);
  delete context->impl;
  *context = rmw_get_zero_initialized_context();
}

rmw_node_t* create_node(rmw_context_t* context, const char* name, const char* ns) {
  require(!state_of(context).is_shut_down, "the context has been shut down");
  int result = 0;
  pass_on(rmw_validate_node_name(&given(name, "the name"), &result, nullptr));
  require(result == RMW_NODE_NAME_VALID, rmw_node_name_validation_result_string(result));
  pass_on(rmw_validate_namespace(&given(ns, "the namespace"), &result, nullptr));
  require(result == RMW_NAMESPACE_VALID, rmw_namespace_validation_result_string(result));

  Owner& owner = scheduler().add_owner(fmt::format("node {}/{}", ns[1] == '\0' ? "" : ns, name));
  const Endpoint viewpoint{.role = Role::Subscription,
                           .name = "",
                           .type = "",
                           .owner = owner.name,
                           .maker = &owner,
                           .id = static_cast<uint32_t>(world().bus.graph().endpoints().size())};
  const size_t domain = context->actual_domain_id;
  Node* node = world().nodes.emplace_back(
      new Node{name, ns, owner, Guard(context), viewpoint,
               domain == world().domain ? "" : fmt::format("{}{}", other_domains, domain)});
  world().contexts[&owner] = context;
  node->handle = {identifier, node, node->name.c_str(), node->ns.c_str(), context};
  world().bus.graph().announce_change();
  return &node->handle;
}

void destroy_node(rmw_node_t* handle) {
  Node* node = &behind<Node>(handle, "the node");
  std::erase(world().nodes, node);
  delete node;
  world().bus.graph().announce_change();
}

const rmw_guard_condition_t* node_get_graph_guard_condition(const rmw_node_t* node) {
  return &behind<Node>(node, "the node").graph_guard.handle;
}

rmw_ret_t qos_profile_check_compatible(rmw_qos_profile_t offered, rmw_qos_profile_t requested,
                                       rmw_qos_compatibility_type_t* result, char* reason,
                                       size_t size) {
  return rmw_dds_common::qos_profile_check_compatible(offered, requested, result, reason, size);
}

}  // namespace
}  // namespace rehearse::rmw

REHEARSE_RMW(get_implementation_identifier, 0)
REHEARSE_RMW(get_serialization_format, 0)
REHEARSE_RMW(feature_supported, 1)
REHEARSE_RMW(set_log_severity, 1)
REHEARSE_RMW(init_options_init, 2)
REHEARSE_RMW(init_options_copy, 2)
REHEARSE_RMW(init_options_fini, 1)
REHEARSE_RMW(init, 2)
REHEARSE_RMW(shutdown, 1)
REHEARSE_RMW(context_fini, 1)
REHEARSE_RMW(create_node, 3)
REHEARSE_RMW(destroy_node, 1)
REHEARSE_RMW(node_get_graph_guard_condition, 1)
REHEARSE_RMW(qos_profile_check_compatible, 5)
