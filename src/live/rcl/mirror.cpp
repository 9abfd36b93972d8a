#include "rehearse/live/rcl/internal/mirror.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include <fmt/format.h>
#include <rcl/graph.h>

#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/live/vendor.hpp"

namespace rehearse::rcl {
namespace {

/// Calls `visit(name, type)` for each entry that `query` gives. A node may be gone by now.
template <class Query, class Visit>
void for_each_name(const Query& query, const Visit& visit) {
  rcl_names_and_types_t list = rcl_get_zero_initialized_names_and_types();
  if (query(&list) != RCL_RET_OK) return rcl_reset_error();
  for (size_t i = 0; i < list.names.size; ++i) {
    visit(std::string(list.names.data[i]),
          std::string(list.types[i].size > 0 ? list.types[i].data[0] : ""));
  }
  ignore(rcl_names_and_types_fini(&list));
}

template <class Query, class Visit>
void for_each_endpoint(const Query& query, const rcl_node_t* self, const std::string& topic,
                       bool as_in_dds, const Visit& visit) {
  rcl_allocator_t allocator = rcl_get_default_allocator();
  auto infos = rcl_get_zero_initialized_topic_endpoint_info_array();
  ignore(query(self, &allocator, topic.c_str(), as_in_dds, &infos));
  for (const auto& info : std::span(infos.info_array, infos.size)) visit(info);
  ignore(rcl_topic_endpoint_info_array_fini(&infos, &allocator));
}

constexpr std::string_view unknown_node = "_NODE_NAME_UNKNOWN_";

std::string full_name(std::string_view ns, std::string_view name) {
  return fmt::format("{}/{}", ns == "/" ? "" : ns, name);
}

}  // namespace

void Mirror::survey(bool has_changed) {
  if (!std::exchange(is_withholding_, false) && !has_changed) return;
  Sighting sighting;
  survey_topics(sighting);
  survey_services(sighting);
  link_.scheduler().mailbox().put([this, sighting = std::move(sighting)] { apply(sighting); });
}

std::set<Gid> Mirror::named_endpoints() const {
  rcl_allocator_t allocator = rcl_get_default_allocator();
  std::set<Gid> named;
  const auto note = [&](const auto& info) {
    if (info.node_name != unknown_node) named.insert(gid_of(info.endpoint_gid));
  };
  for_each_name(
      [&](auto* list) {
        return rcl_get_topic_names_and_types(link_.main_node(), &allocator, true, list);
      },
      [&](const std::string& topic, const std::string& /*type*/) {
        for_each_endpoint(rcl_get_publishers_info_by_topic, link_.main_node(), topic, true, note);
        for_each_endpoint(rcl_get_subscriptions_info_by_topic, link_.main_node(), topic, true,
                          note);
      });
  return named;
}

void Mirror::note_own_node(const std::string& name) {
  const std::lock_guard lock(mutex_);
  own_nodes_.insert(name);
}

bool Mirror::is_own(const std::string& node) {
  const std::lock_guard lock(mutex_);
  return own_nodes_.contains(node);
}

void Mirror::survey_topics(Sighting& sighting) {
  // A node's name comes a little after its endpoints, ours included. Plain DDS never sends one.
  constexpr auto time_to_be_named = std::chrono::seconds(1);
  rcl_allocator_t allocator = rcl_get_default_allocator();
  const rcl_node_t* self = link_.main_node();
  const Duration now = link_.scheduler().now();

  const auto note = [&](Role role, const std::string& topic,
                        const rmw_topic_endpoint_info_t& info) {
    const Gid gid = gid_of(info.endpoint_gid);
    const std::string node = full_name(info.node_namespace, info.node_name);
    if (is_own(node)) return;
    const bool is_unknown = info.node_name == unknown_node;
    if (is_unknown && now - nameless_.try_emplace(gid, now).first->second < time_to_be_named) {
      is_withholding_ = true;
      return;
    }
    const std::string vendor = vendor_with_id(gid[0], gid[1]);
    const bool is_named = !is_unknown && !node.ends_with("_CREATED_BY_BARE_DDS_APP_");
    if (is_named) vendors_[node] = vendor;
    sighting[{role, topic, "", gid}] = {
        .role = role,
        .name = topic,
        .type = info.topic_type,
        .qos = from_rmw(info.qos_profile),
        .owner = is_named ? "node " + node : "a process on " + vendor,
        .is_local = false};
  };
  for_each_name(
      [&](auto* list) { return rcl_get_topic_names_and_types(self, &allocator, false, list); },
      [&](const std::string& topic, const std::string& /*type*/) {
        for_each_endpoint(rcl_get_publishers_info_by_topic, self, topic, false,
                          [&](const auto& info) { note(Role::Publisher, topic, info); });
        for_each_endpoint(rcl_get_subscriptions_info_by_topic, self, topic, false,
                          [&](const auto& info) { note(Role::Subscription, topic, info); });
      });
}

void Mirror::survey_services(Sighting& sighting) {
  rcl_allocator_t allocator = rcl_get_default_allocator();
  const rcl_node_t* self = link_.main_node();
  const std::string own_vendor = vendor_of_rmw(rmw_get_implementation_identifier());
  rcutils_string_array_t names = rcutils_get_zero_initialized_string_array();
  rcutils_string_array_t spaces = rcutils_get_zero_initialized_string_array();
  ignore(rcl_get_node_names(self, allocator, &names, &spaces));
  for (size_t i = 0; i < names.size; ++i) {
    const std::string node = full_name(spaces.data[i], names.data[i]);
    if (is_own(node)) continue;
    const std::string& vendor = vendors_[node];
    const bool is_foreign = !own_vendor.empty() && !vendor.empty() && vendor != own_vendor;
    for (const auto& way : {std::pair(Role::Server, &rcl_get_service_names_and_types_by_node),
                            std::pair(Role::Client, &rcl_get_client_names_and_types_by_node)}) {
      for_each_name(
          [&](auto* list) {
            return way.second(self, &allocator, names.data[i], spaces.data[i], list);
          },
          [&](const std::string& service, const std::string& type) {
            sighting[{way.first, service, node, {}}] = {.role = way.first,
                                                        .name = service,
                                                        .type = type,
                                                        .owner = "node " + node,
                                                        .is_local = false,
                                                        .foreign_vendor = is_foreign ? vendor : ""};
          });
    }
  }
  ignore(rcutils_string_array_fini(&names));
  ignore(rcutils_string_array_fini(&spaces));
}

void Mirror::apply(const Sighting& sighting) {
  std::erase_if(known_, [&](const auto& entry) {
    if (sighting.contains(entry.first)) return false;
    graph_.remove(*entry.second);
    last_loss_ = link_.scheduler().now();
    return true;
  });
  for (const auto& [key, seen] : sighting) {
    if (known_.contains(key)) continue;
    Endpoint& added = *(known_[key] = &graph_.add(seen));
    if (added.role == Role::Publisher) publishers_[std::get<Gid>(key)] = &added;
    for (const auto* hook : hooks_) (*hook)(added);
    if (!added.foreign_vendor.empty()) check_vendors(added.name);
  }
}

void Mirror::check_vendors(const std::string& service) const {
  const auto problem = find_vendor_problem(graph_, service, rmw_get_implementation_identifier());
  if (problem) link_.report(*problem);
}

const Endpoint* Mirror::find_publisher(const Gid& gid) const {
  const auto found = publishers_.find(gid);
  return found == publishers_.end() ? nullptr : found->second;
}

}  // namespace rehearse::rcl
