#pragma once

#include <map>
#include <string>

#include "rehearse/live/dds/internal/participant.hpp"

namespace rehearse::dds {

/// The topic on which ROS 2 says which node each DDS endpoint belongs to.
///
/// Its layout differs between distributions, under one type name, and a peer that is sent the
/// wrong one misreads it. So we only listen.
inline const Address node_names_address{"ros_discovery_info",
                                        "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_"};

/// The full node name of each endpoint in a sample of that topic. The names only adorn reports, so
/// a sample that fits no known layout gives none.
std::map<rtps::GUID_t, std::string> parse_node_names(Bytes bytes);

}  // namespace rehearse::dds
