#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantListener.hpp>
#include <fastdds/rtps/common/SampleIdentity.h>
#include <fastdds/rtps/common/WriteParams.h>

#include "rehearse/live/dds/internal/wire.hpp"
#include "rehearse/live/transport.hpp"

namespace rehearse::dds {

using Bytes = std::vector<uint8_t>;

/// Serialized data as it came off the wire.
struct Sample {
  Bytes bytes;
  rtps::SampleIdentity identity;
  /// For a request, the client's reader. For a response, also which request it answers.
  rtps::SampleIdentity related;
  Duration time{};
  /// Since 1970, on the sender's clock.
  Duration publish_time{};
};

using OnSample = std::function<void(const Sample&)>;

/// A Fast DDS participant whose topics carry plain bytes.
///
/// Fast DDS calls listeners with locks of its own held, so they never take the world's lock. They
/// post to the scheduler's mailbox, and the functions passed in here are called from there.
class Participant {
 public:
  Participant(Scheduler& scheduler, LiveOptions options, api::DomainParticipantListener& listener);
  Participant(const Participant&) = delete;
  Participant& operator=(const Participant&) = delete;
  ~Participant();

  [[nodiscard]] const rtps::GuidPrefix_t& prefix() const { return participant_->guid().guidPrefix; }

  void report(const std::string& problem) const { options_.on_problem(problem); }

  /// Decodes a sample that came on `name`, or reports that it is malformed.
  [[nodiscard]] std::optional<AnyMessage> decode(const Sample& sample, const MessageType& type,
                                                 const std::string& name) const;

 private:
  friend class Reader;
  friend class Writer;

  /// Throws UsageError if the topic is in use with another type, as it is an error in ROS 2.
  api::Topic* topic(const Address& address);

  /// Passes a sample from a listener's thread to the scheduler.
  void hand_in(Sample sample, const std::string& topic, std::weak_ptr<OnSample> sink);

  Scheduler& scheduler_;
  LiveOptions options_;
  api::DomainParticipant* participant_;
  api::Publisher* publisher_;
  api::Subscriber* subscriber_;
  std::map<std::string, api::Topic*> topics_;
  std::atomic<size_t> inbox_bytes_ = 0;
  std::atomic<bool> overflowing_ = false;
};

class Reader : public api::DataReaderListener {
 public:
  enum class Hears : uint8_t { Everyone, OtherProcesses };

  Reader(Participant& participant, const Address& address, const Qos& qos, const std::string& owner,
         Hears hears, OnSample on_sample);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() override;

  [[nodiscard]] rtps::GUID_t guid() const;

  void on_data_available(api::DataReader* reader) override;

 private:
  Participant& participant_;
  Hears hears_;
  std::shared_ptr<OnSample> on_sample_;
  api::DataReader* reader_;
};

class Writer : public api::DataWriterListener {
 public:
  using OnMatch = std::function<void(const rtps::GUID_t& reader)>;

  Writer(Participant& participant, const Address& address, const Qos& qos, const std::string& owner,
         OnMatch on_match = {});
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() override;

  /// Returns the sample's identity.
  rtps::SampleIdentity write(const AnyMessage& message, const rtps::SampleIdentity& related = {});

  bool await_acknowledgments(Duration patience);

  [[nodiscard]] rtps::GUID_t guid() const;

  void on_publication_matched(api::DataWriter* writer,
                              const api::PublicationMatchedStatus& status) override;

 private:
  Participant& participant_;
  std::shared_ptr<OnMatch> on_match_;
  api::DataWriter* writer_;
};

}  // namespace rehearse::dds
