#include "rehearse/live/dds/internal/handshake.hpp"

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include <fastdds/rtps/writer/ReaderProxy.h>
#include <fastdds/rtps/writer/StatefulWriter.h>

namespace eprosima::fastrtps::rtps {

// Fast DDS 2 exports this function, but installs no header for it and offers no other way to its
// discovery writers.
class RTPSDomainImpl {
 public:
  static RTPSWriter* find_local_writer(const GUID_t& writer_guid);
};

}  // namespace eprosima::fastrtps::rtps

namespace rehearse::dds {
namespace {

rtps::StatefulWriter* announcer(const rtps::GuidPrefix_t& self, const rtps::EntityId_t& entity) {
  auto* writer =
      dynamic_cast<rtps::StatefulWriter*>(rtps::RTPSDomainImpl::find_local_writer({self, entity}));
  if (writer == nullptr) {
    throw std::runtime_error("the Fast DDS profile in use turns off dynamic endpoint discovery");
  }
  // Peers acknowledge only when asked. By default that is once a second, while any has not.
  rtps::WriterTimes times;
  times.heartbeatPeriod = {0, 10'000'000};
  times.nackResponseDelay = {0, 1'000'000};
  writer->updateTimes(times);
  return writer;
}

}  // namespace

Handshake::Handshake(Participant& participant)
    : participant_(participant),
      announcers_{announcer(participant.prefix(), rtps::c_EntityId_SEDPPubWriter),
                  announcer(participant.prefix(), rtps::c_EntityId_SEDPSubWriter)} {}

bool Handshake::is_complete(const rtps::GuidPrefix_t& peer) {
  if (!has_acknowledged(peer)) return false;
  const uint64_t before = count_announcements();
  const uint64_t real = before - markers_announced_;
  if (std::exchange(marked_[peer], real) == real) return true;
  // Fast DDS can acknowledge an announcement while it is still matching it. One thread handles them
  // all, so that is over once a later one has been acknowledged.
  marker_.emplace(participant_, Address{"rehearse_handshake", "rehearse::Marker"}, Qos{},
                  "Rehearse", Reader::Hears::OtherProcesses, [](const Sample& /*sample*/) {});
  markers_announced_ += count_announcements() - before;
  return false;
}

uint64_t Handshake::count_announcements() const {
  uint64_t count = 0;
  for (rtps::StatefulWriter* writer : announcers_) {
    const std::lock_guard lock(writer->getMutex());
    count += writer->next_sequence_number().to64long();
  }
  return count;
}

bool Handshake::has_acknowledged(const rtps::GuidPrefix_t& peer) const {
  return std::ranges::all_of(announcers_, [&](rtps::StatefulWriter* writer) {
    const std::lock_guard lock(writer->getMutex());
    bool has_everything = false;
    writer->for_each_reader_proxy([&](const rtps::ReaderProxy* reader) {
      if (reader->guid().guidPrefix != peer) return;
      has_everything = reader->changes_low_mark() + 1 >= writer->next_sequence_number();
    });
    return has_everything;
  });
}

}  // namespace rehearse::dds
