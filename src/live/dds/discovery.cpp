#include "rehearse/live/dds/internal/discovery.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rehearse/live/dds/internal/node_names.hpp"
#include "rehearse/live/vendor.hpp"

namespace rehearse::dds {
namespace {

/// Fast DDS has no callback for an acknowledgement.
constexpr Duration handshake_poll_interval = std::chrono::milliseconds(2);

template <class ProxyData>
Address address_in(const ProxyData& data) {
  return {data.topicName().to_string(), data.typeName().to_string()};
}

}  // namespace

Discovery::Discovery(Scheduler& scheduler, RosGraph& graph, LiveOptions options)
    : scheduler_(scheduler),
      graph_(graph),
      poll_(scheduler, scheduler.add_owner("the live world"), "discovery",
            [this] {
              is_polling_ = false;
              graph_.announce_change();
            }),
      participant_(scheduler, std::move(options), *this),
      handshake_(participant_),
      names_reader_(participant_, node_names_address, Qos::latched(), "Rehearse",
                    Reader::Hears::OtherProcesses,
                    [this](const Sample& sample) { learn_names(sample); }) {}

const Endpoint* Discovery::find(const rtps::GUID_t& writer) const {
  const auto found = endpoints_.find(writer);
  return found == endpoints_.end() ? nullptr : found->second;
}

bool Discovery::is_connected(const Endpoint& peer) {
  if (peer.is_local) return true;
  const rtps::GuidPrefix_t& prefix = participant_of_.at(&peer);
  const auto is_its_replier = [&](const auto& replier) {
    return replier.first.guidPrefix == prefix && replier.second == peer.name;
  };
  if (peer.role == Role::Server && std::ranges::none_of(repliers_, is_its_replier)) return false;
  if (handshake_.is_complete(prefix)) return true;
  // Whoever asked is now waiting for the graph to announce a change.
  if (!std::exchange(is_polling_, true)) poll_.post_at(scheduler_.now() + handshake_poll_interval);
  return false;
}

void Discovery::check_vendors(const std::string& service) const {
  const auto problem = find_vendor_problem(graph_, service, "rmw_fastrtps_cpp");
  if (problem) participant_.report(*problem);
}

void Discovery::on_subscriber_discovery(api::DomainParticipant* participant,
                                        rtps::ReaderDiscoveryInfo&& info) {
  post(*participant,
       {info.info.guid(), false, info.status == rtps::ReaderDiscoveryInfo::REMOVED_READER,
        address_in(info.info), qos_of(info.info.m_qos), owner_in(info.info.m_qos.m_userData)});
}

void Discovery::on_publisher_discovery(api::DomainParticipant* participant,
                                       rtps::WriterDiscoveryInfo&& info) {
  post(*participant,
       {info.info.guid(), true, info.status == rtps::WriterDiscoveryInfo::REMOVED_WRITER,
        address_in(info.info), qos_of(info.info.m_qos), owner_in(info.info.m_qos.m_userData)});
}

void Discovery::post(api::DomainParticipant& participant, Announcement announcement) {
  if (announcement.guid.guidPrefix == participant.guid().guidPrefix) return;
  scheduler_.mailbox().put([this, announcement = std::move(announcement)] { apply(announcement); });
}

void Discovery::apply(const Announcement& announcement) {
  const auto known = endpoints_.find(announcement.guid);
  Endpoint* living = known != endpoints_.end() && known->second->is_alive ? known->second : nullptr;
  if (announcement.is_removal) {
    repliers_.erase(announcement.guid);
    if (living == nullptr) return;
    graph_.remove(*living);
    return call_hooks(*living);
  }
  const std::optional<RosAddress> address = parse(announcement.address);
  if (living != nullptr || !address) return;
  if (address->lane != Lane::Reply) {
    add(announcement, *address);
  } else if (announcement.is_writer) {
    repliers_[announcement.guid] = address->name;
    graph_.announce_change();
  }
}

void Discovery::add(const Announcement& announcement, const RosAddress& address) {
  const std::optional<std::string> vendor = foreign_vendor_of(announcement.guid.guidPrefix);
  const bool is_topic = address.lane == Lane::Topic;
  const Role writer_role = is_topic ? Role::Publisher : Role::Client;
  const Role reader_role = is_topic ? Role::Subscription : Role::Server;

  std::string owner = fmt::format("a process on {}", vendor.value_or("Fast DDS"));
  if (const auto name = node_names_.find(announcement.guid); name != node_names_.end()) {
    owner = "node " + name->second;
  }
  Endpoint& endpoint = graph_.add({.role = announcement.is_writer ? writer_role : reader_role,
                                   .name = address.name,
                                   .type = address.type,
                                   .qos = announcement.qos,
                                   .owner = announcement.owner.value_or(owner),
                                   .is_local = false,
                                   .foreign_vendor = is_topic ? "" : vendor.value_or("")});
  endpoints_[announcement.guid] = &endpoint;
  participant_of_[&endpoint] = announcement.guid.guidPrefix;
  call_hooks(endpoint);
  if (!is_topic) check_vendors(address.name);
}

void Discovery::call_hooks(const Endpoint& endpoint) const {
  if (endpoint.role != Role::Publisher) return;
  for (const PublisherHook* hook : hooks_) (*hook)(endpoint);
}

void Discovery::learn_names(const Sample& sample) {
  for (auto& [guid, name] : parse_node_names(sample.bytes)) {
    if (const auto known = endpoints_.find(guid); known != endpoints_.end()) {
      known->second->owner = "node " + name;
    }
    node_names_[guid] = std::move(name);
  }
}

}  // namespace rehearse::dds
