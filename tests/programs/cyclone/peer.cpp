// A process on Cyclone DDS that uses nothing of Rehearse. It answers each scan on /scan with a
// state on /state and with the scan reversed on /mirror. It also latches a malformed string on
// /garbage, and has the reader of a service, /check.

#include "peer.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include <dds/dds.h>

namespace {

dds_entity_t checked(dds_entity_t entity) {
  if (entity < 0) std::abort();
  return entity;
}

dds_qos_t* qos(dds_reliability_kind_t reliability,
               dds_durability_kind_t durability = DDS_DURABILITY_VOLATILE) {
  dds_qos_t* policies = dds_create_qos();
  dds_qset_reliability(policies, reliability, DDS_SECS(1));
  dds_qset_durability(policies, durability);
  dds_qset_history(policies, DDS_HISTORY_KEEP_LAST, 10);
  return policies;
}

}  // namespace

int main(int argc, char** argv) {
  const char* domain = std::getenv("ROS_DOMAIN_ID");
  if (argc != 2 || domain == nullptr) return 2;
  const bool is_reliable = std::string_view(argv[1]) == "reliable";
  const dds_entity_t participant =
      checked(dds_create_participant(std::strtoul(domain, nullptr, 10), nullptr, nullptr));
  const auto topic = [&](const dds_topic_descriptor_t& type, const char* name) {
    return checked(dds_create_topic(participant, &type, name, nullptr, nullptr));
  };
  const auto writer = [&](const dds_topic_descriptor_t& type, const char* name,
                          dds_qos_t* policies) {
    return checked(dds_create_writer(participant, topic(type, name), policies, nullptr));
  };
  const auto reader = [&](const dds_topic_descriptor_t& type, const char* name,
                          dds_qos_t* policies) {
    return checked(dds_create_reader(participant, topic(type, name), policies, nullptr));
  };

  dds_qos_t* reliable = qos(DDS_RELIABILITY_RELIABLE);
  const dds_entity_t states = writer(cleaner_msgs_msg_dds__RobotState__desc, "rt/state", reliable);
  const dds_entity_t mirror = writer(sensor_msgs_msg_dds__LaserScan__desc, "rt/mirror", reliable);
  const std_msgs_msg_dds__String_ garbage{0xFFFFFFF0};
  checked(dds_write(writer(std_msgs_msg_dds__String__desc, "rt/garbage",
                           qos(DDS_RELIABILITY_RELIABLE, DDS_DURABILITY_TRANSIENT_LOCAL)),
                    &garbage));
  reader(cleaner_msgs_srv_dds__SafetyCheck_Request__desc, "rq/checkRequest", reliable);
  const dds_entity_t scans = reader(sensor_msgs_msg_dds__LaserScan__desc, "rt/scan",
                                    is_reliable ? reliable : qos(DDS_RELIABILITY_BEST_EFFORT));

  const dds_entity_t waitset = checked(dds_create_waitset(participant));
  checked(dds_waitset_attach(waitset, checked(dds_create_readcondition(scans, DDS_ANY_STATE)), 0));
  while (dds_waitset_wait(waitset, nullptr, 0, DDS_INFINITY) >= 0) {
    void* sample = nullptr;
    dds_sample_info_t info{};
    if (dds_take(scans, &sample, &info, 1, 1) != 1) continue;
    if (info.valid_data) {
      auto& scan = *static_cast<sensor_msgs_msg_dds__LaserScan_*>(sample);
      float* end = scan.ranges._buffer + scan.ranges._length;
      const cleaner_msgs_msg_dds__RobotState_ state{
          static_cast<uint8_t>(std::string_view(scan.header.frame_id).size()),
          std::accumulate(scan.ranges._buffer, end, 0.0),
          scan.range_max,
          {1, 2, 3}};
      std::reverse(scan.ranges._buffer, end);
      checked(dds_write(states, &state));
      checked(dds_write(mirror, &scan));
    }
    checked(dds_return_loan(scans, &sample, 1));
  }
}
