#include "rehearse/live/dds/internal/participant.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>
#include <fmt/format.h>

#include "rehearse/events/log.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/message/cdr.hpp"

namespace rehearse::dds {
namespace {

/// Any type at all, already serialized.
class OpaqueType : public api::TopicDataType {
 public:
  explicit OpaqueType(const std::string& name) {
    setName(name.c_str());
    m_typeSize = 64;  // Only where buffers start.
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }

  bool serialize(void* data, rtps::SerializedPayload_t* payload) override {
    const Bytes& bytes = *static_cast<const Bytes*>(data);
    if (bytes.size() > payload->max_size) return false;
    std::memcpy(payload->data, bytes.data(), bytes.size());
    payload->length = bytes.size();
    payload->encapsulation = bytes[1];
    return true;
  }

  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override {
    static_cast<Bytes*>(data)->assign(payload->data, payload->data + payload->length);
    return true;
  }

  std::function<uint32_t()> getSerializedSizeProvider(void* data) override {
    return [data] { return static_cast<uint32_t>(static_cast<const Bytes*>(data)->size()); };
  }

  void* createData() override { return new Bytes; }
  void deleteData(void* data) override { delete static_cast<Bytes*>(data); }
  bool getKey(void* /*data*/, rtps::InstanceHandle_t* /*key*/, bool /*md5*/) override {
    return false;
  }
};

api::DomainParticipantQos loopback_qos(uint32_t domain) {
  auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
  udp->interfaceWhiteList = {"127.0.0.1"};
  udp->maxInitialPeersRange = most_participants_in(domain);
  udp->receiveBufferSize = 8 << 20;  // The kernel grants as much of it as it allows.

  api::DomainParticipantQos qos;
  qos.transport().use_builtin_transports = false;
  qos.transport().user_transports = {udp};
  // Naming a unicast address turns multicast off.
  rtps::Locator_t loopback;
  rtps::IPLocator::setIPv4(loopback, "127.0.0.1");
  qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(loopback);
  qos.wire_protocol().builtin.initialPeersList.push_back(loopback);
  return qos;
}

api::DomainParticipantQos participant_qos(const Network& network) {
  if (network.loopback_only) return loopback_qos(network.domain);
  auto* factory = api::DomainParticipantFactory::get_instance();
  factory->load_profiles();
  return factory->get_default_participant_qos();
}

template <class Entity>
Entity* created(Entity* entity, const std::string& what) {
  if (entity == nullptr) throw std::runtime_error("Fast DDS could not create " + what);
  return entity;
}

}  // namespace

Participant::Participant(Scheduler& scheduler, LiveOptions options,
                         api::DomainParticipantListener& listener)
    : scheduler_(scheduler),
      options_(std::move(options)),
      participant_(created(api::DomainParticipantFactory::get_instance()->create_participant(
                               options_.network.domain, participant_qos(options_.network),
                               &listener, api::StatusMask::none()),
                           fmt::format("a participant in domain {}", options_.network.domain))),
      publisher_(created(participant_->create_publisher({}), "a publisher")),
      subscriber_(created(participant_->create_subscriber({}), "a subscriber")) {}

Participant::~Participant() {
  participant_->delete_contained_entities();
  api::DomainParticipantFactory::get_instance()->delete_participant(participant_);
  // What the listeners left in the mailbox refers to things that are going away.
  scheduler_.mailbox().take();
}

std::optional<AnyMessage> Participant::decode(const Sample& sample, const MessageType& type,
                                              const std::string& name) const {
  try {
    return deserialize(type, sample.bytes);
  } catch (const MalformedPayload& error) {
    report(fmt::format("a malformed payload of {} arrived on \"{}\". It is {}",
                       format_bytes(sample.bytes.size()), name, error.what()));
    return std::nullopt;
  }
}

api::Topic* Participant::topic(const Address& address) {
  api::Topic*& topic = topics_[address.topic];
  if (topic == nullptr) {
    if (participant_->find_type(address.type).empty()) {
      participant_->register_type(api::TypeSupport(new OpaqueType(address.type)));
    }
    topic = created(participant_->create_topic(address.topic, address.type, {}), address.topic);
  } else if (topic->get_type_name() != address.type) {
    throw UsageError(fmt::format("this process already uses {} with type {}, not {}", address.topic,
                                 topic->get_type_name(), address.type));
  }
  return topic;
}

void Participant::hand_in(Sample sample, const std::string& topic, std::weak_ptr<OnSample> sink) {
  const size_t cost = sizeof sample + sample.bytes.size();
  if (inbox_bytes_ + cost <= options_.inbox_budget) {
    inbox_bytes_ += cost;
    scheduler_.mailbox().put([this, cost, sample = std::move(sample), sink = std::move(sink)] {
      inbox_bytes_ -= cost;
      if (const auto on_sample = sink.lock()) (*on_sample)(sample);
    });
  } else if (!overflowing_.exchange(true)) {
    scheduler_.mailbox().put([this, topic] {
      overflowing_ = false;
      report(fmt::format("unread messages are over the memory budget of {}, the last on \"{}\"",
                         format_bytes(options_.inbox_budget), topic.substr(2)));
    });
  }
}

Reader::Reader(Participant& participant, const Address& address, const Qos& qos,
               const std::string& owner, Hears hears, OnSample on_sample)
    : participant_(participant),
      hears_(hears),
      on_sample_(std::make_shared<OnSample>(std::move(on_sample))),
      reader_(created(participant.subscriber_->create_datareader(participant.topic(address),
                                                                 reader_qos(qos, owner), this,
                                                                 api::StatusMask::data_available()),
                      "a reader of " + address.topic)) {}

Reader::~Reader() { participant_.subscriber_->delete_datareader(reader_); }

rtps::GUID_t Reader::guid() const { return reader_->guid(); }

void Reader::on_data_available(api::DataReader* reader) {
  Bytes bytes;
  api::SampleInfo info;
  while (reader->take_next_sample(&bytes, &info) == ReturnCode_t::RETCODE_OK) {
    const bool is_ours = info.sample_identity.writer_guid().guidPrefix == participant_.prefix();
    if (!info.valid_data || (is_ours && hears_ == Hears::OtherProcesses)) continue;
    participant_.hand_in(
        {std::exchange(bytes, {}), info.sample_identity, info.related_sample_identity,
         participant_.scheduler_.now(), Duration(info.source_timestamp.to_ns())},
        reader->get_topicdescription()->get_name(), on_sample_);
  }
}

Writer::Writer(Participant& participant, const Address& address, const Qos& qos,
               const std::string& owner, OnMatch on_match)
    : participant_(participant),
      on_match_(std::make_shared<OnMatch>(std::move(on_match))),
      writer_(created(participant.publisher_->create_datawriter(
                          participant.topic(address), writer_qos(qos, owner),
                          *on_match_ ? this : nullptr, api::StatusMask::publication_matched()),
                      "a writer of " + address.topic)) {}

Writer::~Writer() { participant_.publisher_->delete_datawriter(writer_); }

rtps::SampleIdentity Writer::write(const AnyMessage& message, const rtps::SampleIdentity& related) {
  Bytes bytes = serialize(message);
  rtps::WriteParams parameters;
  parameters.related_sample_identity(related);
  if (!writer_->write(&bytes, parameters)) {
    throw std::runtime_error("Fast DDS could not write to " + writer_->get_topic()->get_name());
  }
  return parameters.sample_identity();
}

bool Writer::await_acknowledgments(Duration patience) {
  const std::chrono::duration<long double> seconds = patience;
  return writer_->wait_for_acknowledgments(seconds.count()) == ReturnCode_t::RETCODE_OK;
}

rtps::GUID_t Writer::guid() const { return writer_->guid(); }

void Writer::on_publication_matched(api::DataWriter* /*writer*/,
                                    const api::PublicationMatchedStatus& status) {
  participant_.scheduler_.mailbox().put([listener = std::weak_ptr(on_match_), status] {
    if (const auto on_match = listener.lock()) {
      (*on_match)(rtps::iHandle2GUID(status.last_subscription_handle));
    }
  });
}

}  // namespace rehearse::dds
