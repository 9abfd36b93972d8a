#pragma once

// How ROS 2's names and QoS are spelled in DDS.

#include <optional>
#include <string>

#include <fastdds/dds/publisher/qos/DataWriterQos.hpp>
#include <fastdds/dds/subscriber/qos/DataReaderQos.hpp>

#include "rehearse/bus/qos.hpp"
#include "rehearse/message/type.hpp"

namespace rehearse::dds {

namespace api = eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;

/// Which of the three kinds of DDS topic that ROS 2 uses.
enum class Lane : uint8_t { Topic, Request, Reply };

/// A DDS topic.
struct Address {
  std::string topic;
  std::string type;
};

Address address_of(Lane lane, const std::string& name, const MessageType& type);

/// A DDS topic in ROS 2's terms.
struct RosAddress {
  Lane lane;
  std::string name;
  /// The type of the message, or of the whole service.
  std::string type;
};

/// Nothing for a topic that is not ROS 2's.
std::optional<RosAddress> parse(const Address& address);

/// `owner` travels in the user data, so that another Rehearse process can name the endpoint.
api::DataWriterQos writer_qos(const Qos& qos, const std::string& owner);
api::DataReaderQos reader_qos(const Qos& qos, const std::string& owner);

/// History is not announced, so the depth is the default.
Qos qos_of(const api::WriterQos& announced);
Qos qos_of(const api::ReaderQos& announced);
std::optional<std::string> owner_in(const api::UserDataQosPolicy& user_data);

/// The name of a participant's DDS vendor, or nothing if that is ours.
std::optional<std::string> foreign_vendor_of(const rtps::GuidPrefix_t& participant);

}  // namespace rehearse::dds
