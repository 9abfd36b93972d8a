#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "rehearse/live/dds/internal/discovery.hpp"

namespace rehearse::dds {

/// See Transport::open_tap.
///
/// No single DDS reader both matches every writer and gets all that each offers. So to hear all,
/// there is a reader for each pairing of reliability and durability, and a writer is heard through
/// the one that equals its own.
class Tap : public Resource {
 public:
  Tap(Discovery& discovery, const Endpoint& endpoint, const MessageType& type,
      Transport::Sink sink);
  ~Tap() override;

 private:
  using Kind = std::pair<Reliability, Durability>;

  void open(const Qos& qos);
  void follow(const Endpoint& publisher);
  void receive(Kind reader, const Sample& sample);
  void release_held(const Endpoint& publisher, const rtps::SequenceNumber_t* before);
  void deliver(const Endpoint& publisher, const Sample& sample);

  Discovery& discovery_;
  const Endpoint& endpoint_;
  const MessageType& type_;
  Transport::Sink sink_;
  Discovery::PublisherHook hook_;
  /// The latched readers open only once they are needed, and a publisher's history may be shorter
  /// than what it sends meanwhile. Until one hears a publisher, what the volatile one hears is
  /// held.
  std::map<const Endpoint*, std::vector<Sample>> held_;
  /// Reliable publishers that came before there was a reliable reader. The best-effort reader
  /// stands in until that has heard them.
  std::set<const Endpoint*> not_heard_reliably_;
  std::map<const Endpoint*, uint64_t> last_sequences_;
  std::map<Kind, std::unique_ptr<Reader>> readers_;
};

}  // namespace rehearse::dds
