// From another process's publish to the moment that a waiting test goes on: with `expect`, and with
// a bare Fast DDS listener that signals a condition variable.

#include <condition_variable>
#include <cstring>
#include <mutex>

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <rehearse/live/network.hpp>
#include <rehearse/live/process.hpp>
#include <std_msgs/msg/int64.hpp>

#include "measure.hpp"

namespace rehearse::bench {
namespace {

namespace dds = eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;

constexpr size_t samples = 1000;
constexpr const char* with_expect = "publish to wake-up, with expect";
constexpr const char* with_listener = "publish to wake-up, with a bare DDS listener";
constexpr const char* inside_listener = "publish to the bare listener's call, waking nobody";

struct Int64Type : dds::TopicDataType {
  Int64Type() {
    setName("std_msgs::msg::dds_::Int64_");
    m_typeSize = 4 + sizeof(int64_t);
  }
  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override {
    std::memcpy(data, payload->data + 4, sizeof(int64_t));
    return true;
  }
  void* createData() override { return new int64_t; }
  void deleteData(void* data) override { delete static_cast<int64_t*>(data); }

  // It is only ever read.
  bool serialize(void* /*data*/, rtps::SerializedPayload_t* /*payload*/) override { return false; }
  std::function<uint32_t()> getSerializedSizeProvider(void* /*data*/) override { return {}; }
  bool getKey(void* /*data*/, rtps::InstanceHandle_t* /*key*/, bool /*md5*/) override {
    return false;
  }
};

class BareListener : public dds::DataReaderListener {
 public:
  void on_data_available(dds::DataReader* reader) override {
    int64_t sent = 0;
    dds::SampleInfo info;
    while (reader->take_next_sample(&sent, &info) == ReturnCode_t::RETCODE_OK) {
      const int64_t called = real_ns();
      {
        const std::lock_guard lock(mutex_);
        latest_ = {sent, called};
      }
      arrived_.notify_one();
    }
  }

  /// When the next message was sent, and when the listener got it.
  std::pair<int64_t, int64_t> wait() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, std::chrono::seconds(10), [this] { return latest_.first != 0; })) {
      throw std::runtime_error("the bare listener heard nothing");
    }
    return std::exchange(latest_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::pair<int64_t, int64_t> latest_;
};

Figures wake_bare() {
  const PrivateDomain domain;
  const ChildProcess stamper({{STAMPER_PROGRAM}}, [] {});
  auto* factory = dds::DomainParticipantFactory::get_instance();
  // The default profile is the private domain's, which keeps to loopback.
  auto* participant =
      factory->create_participant(domain.network().domain, dds::PARTICIPANT_QOS_DEFAULT);
  const dds::TypeSupport type(new Int64Type);
  type.register_type(participant);
  dds::DataReaderQos qos;
  qos.reliability().kind = dds::RELIABLE_RELIABILITY_QOS;
  qos.data_sharing().off();
  BareListener listener;
  participant->create_subscriber({})->create_datareader(
      participant->create_topic("rt/stamp", type.get_type_name(), {}), qos, &listener);

  std::vector<double> woken;
  std::vector<double> called;
  while (woken.size() < samples) {
    const auto [sent, heard] = listener.wait();
    woken.push_back(static_cast<double>(real_ns() - sent));
    called.push_back(static_cast<double>(heard - sent));
  }
  participant->delete_contained_entities();
  factory->delete_participant(participant);
  return {{with_listener, median(woken)}, {inside_listener, median(called)}};
}

Figures wake_expect() {
  Scenario::launch_process({STAMPER_PROGRAM});
  std::vector<double> woken;
  while (woken.size() < samples) {
    const int64_t sent = Scenario::expect<std_msgs::msg::Int64>("/stamp").data;
    woken.push_back(static_cast<double>(real_ns() - sent));
  }
  return {{with_expect, median(woken)}};
}

TEST(Bench, WakeUp) {
  const Figures figures = side_by_side({[] { return measure({.world = World::Live}, wake_expect); },
                                        [] { return measure({.world = World::Live}, wake_bare); }});
  compare(figures, with_expect, with_listener, Target{1.5, false});
  compare(figures, with_expect, inside_listener, std::nullopt);
}

}  // namespace
}  // namespace rehearse::bench
