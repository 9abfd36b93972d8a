#include "rehearse/live/dds/internal/wire.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/format.h>

#include "rehearse/kernel/text.hpp"

namespace rehearse::dds {
namespace {

using namespace std::chrono_literals;
using DdsDuration = eprosima::fastrtps::Duration_t;

struct Affixes {
  Lane lane;
  std::string_view prefix;
  std::string_view suffix;
  std::string_view type_suffix;
};

constexpr std::array<Affixes, 3> affixes{{{Lane::Topic, "rt", "", ""},
                                          {Lane::Request, "rq", "Request", "_Request"},
                                          {Lane::Reply, "rr", "Reply", "_Response"}}};

constexpr std::string_view owner_key = "rehearse_owner=";

DdsDuration to_dds(Duration span) {
  if (span >= std::chrono::seconds(INT32_MAX)) return eprosima::fastrtps::c_TimeInfinite;
  return {static_cast<int32_t>(span / 1s), static_cast<uint32_t>((span % 1s).count())};
}

Duration from_dds(const DdsDuration& span) {
  return span.seconds == INT32_MAX ? forever : Duration(span.to_ns());
}

template <class EntityQos>
EntityQos entity_qos(const Qos& qos, const std::string& owner) {
  EntityQos entity;
  entity.reliability().kind = qos.reliability == Reliability::Reliable
                                  ? api::RELIABLE_RELIABILITY_QOS
                                  : api::BEST_EFFORT_RELIABILITY_QOS;
  entity.durability().kind =
      qos.is_latched() ? api::TRANSIENT_LOCAL_DURABILITY_QOS : api::VOLATILE_DURABILITY_QOS;
  entity.deadline().period = to_dds(qos.deadline);
  entity.liveliness().kind = qos.liveliness == Liveliness::Automatic
                                 ? api::AUTOMATIC_LIVELINESS_QOS
                                 : api::MANUAL_BY_TOPIC_LIVELINESS_QOS;
  if (qos.lease_duration < forever) {
    entity.liveliness().lease_duration = to_dds(qos.lease_duration);
    entity.liveliness().announcement_period = to_dds(qos.lease_duration / 2);
  }

  entity.history().kind = api::KEEP_ALL_HISTORY_QOS;
  // Zero is unlimited.
  entity.resource_limits().max_samples = 0;
  entity.resource_limits().max_instances = 0;
  entity.resource_limits().max_samples_per_instance = 0;
  entity.resource_limits().allocated_samples = 1;
  entity.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
  entity.data_sharing().off();

  const std::string user_data = fmt::format("{}{};", owner_key, owner);
  entity.user_data().data_vec({user_data.begin(), user_data.end()});
  return entity;
}

template <class Announced>
Qos announced_qos(const Announced& announced) {
  const bool is_reliable = announced.m_reliability.kind == api::RELIABLE_RELIABILITY_QOS;
  const bool is_volatile = announced.m_durability.kind == api::VOLATILE_DURABILITY_QOS;
  const bool is_manual = announced.m_liveliness.kind == api::MANUAL_BY_TOPIC_LIVELINESS_QOS;
  return {.reliability = is_reliable ? Reliability::Reliable : Reliability::BestEffort,
          .durability = is_volatile ? Durability::Volatile : Durability::TransientLocal,
          .deadline = from_dds(announced.m_deadline.period),
          .liveliness = is_manual ? Liveliness::ManualByTopic : Liveliness::Automatic,
          .lease_duration = from_dds(announced.m_liveliness.lease_duration)};
}

}  // namespace

Address address_of(Lane lane, const std::string& name, const MessageType& type) {
  const Affixes& affix = affixes.at(static_cast<size_t>(lane));
  std::string scoped = type.name() + "_";
  scoped.insert(scoped.rfind('/'), "/dds_");
  return {fmt::format("{}{}{}", affix.prefix, name, affix.suffix), replace_all(scoped, "/", "::")};
}

std::optional<RosAddress> parse(const Address& address) {
  for (const Affixes& affix : affixes) {
    std::string_view name = address.topic;
    if (!name.starts_with(affix.prefix)) continue;
    name.remove_prefix(affix.prefix.size());
    if (!name.starts_with('/') || !name.ends_with(affix.suffix)) continue;
    name.remove_suffix(affix.suffix.size());

    // A type that is not spelled as ROS 2 spells it matches none of ours, so it stays as it is.
    std::string type = address.type;
    if (type.find("::dds_::") != std::string::npos &&
        type.ends_with(fmt::format("{}_", affix.type_suffix))) {
      type.resize(type.size() - affix.type_suffix.size() - 1);
      type = replace_all(replace_all(type, "::dds_::", "/"), "::", "/");
    }
    return RosAddress{affix.lane, std::string(name), type};
  }
  return std::nullopt;
}

api::DataWriterQos writer_qos(const Qos& qos, const std::string& owner) {
  auto writer = entity_qos<api::DataWriterQos>(qos, owner);
  if (qos.depth < INT32_MAX) {
    writer.history().kind = api::KEEP_LAST_HISTORY_QOS;
    writer.history().depth = static_cast<int32_t>(qos.depth);
  }
  writer.lifespan().duration = to_dds(qos.lifespan);
  // A lost datagram is noticed at the next heartbeat, and the default of 3 s is most of a timeout.
  writer.reliable_writer_qos().times.heartbeatPeriod = to_dds(50ms);
  return writer;
}

/// Samples are taken as they come, so the depth applies to the bus's queue and not here.
api::DataReaderQos reader_qos(const Qos& qos, const std::string& owner) {
  return entity_qos<api::DataReaderQos>(qos, owner);
}

Qos qos_of(const api::WriterQos& announced) { return announced_qos(announced); }

Qos qos_of(const api::ReaderQos& announced) { return announced_qos(announced); }

std::optional<std::string> owner_in(const api::UserDataQosPolicy& user_data) {
  const std::string text(user_data.data_vec().begin(), user_data.data_vec().end());
  if (!text.starts_with(owner_key)) return std::nullopt;
  return text.substr(owner_key.size(), text.find(';') - owner_key.size());
}

std::optional<std::string> foreign_vendor_of(const rtps::GuidPrefix_t& participant) {
  // RTPS starts each GUID with the vendor's id.
  const int vendor = (participant.value[0] << 8) | participant.value[1];
  if (vendor == 0x010F) return std::nullopt;
  if (vendor == 0x0110) return "Cyclone DDS";
  return fmt::format("DDS vendor 0x{:04x}", vendor);
}

}  // namespace rehearse::dds
