#pragma once

#include <functional>
#include <map>
#include <string>

#include "rehearse/live/dds/internal/handshake.hpp"
#include "rehearse/live/dds/internal/participant.hpp"

namespace rehearse::dds {

/// Owns the participant, and keeps the graph up to date with other processes' endpoints.
class Discovery : public api::DomainParticipantListener {
 public:
  /// Told of each publisher of another process as it comes and goes.
  using PublisherHook = std::function<void(const Endpoint&)>;

  Discovery(Scheduler& scheduler, RosGraph& graph, LiveOptions options);

  Participant& participant() { return participant_; }
  [[nodiscard]] RosGraph& graph() const { return graph_; }

  /// The endpoint that a DDS writer of another process is or was, or null.
  [[nodiscard]] const Endpoint* find(const rtps::GUID_t& writer) const;

  /// See Transport::is_connected.
  [[nodiscard]] bool is_connected(const Endpoint& peer);
  void doubt_peers() { handshake_.start_again(); }

  /// Reports a service of that name whose two ends are on different vendors.
  void check_vendors(const std::string& service) const;

  /// `hook` must be removed before it is destroyed.
  void add_hook(const PublisherHook& hook) { hooks_.push_back(&hook); }
  void remove_hook(const PublisherHook& hook) { std::erase(hooks_, &hook); }

  void on_subscriber_discovery(api::DomainParticipant* participant,
                               rtps::ReaderDiscoveryInfo&& info) override;
  void on_publisher_discovery(api::DomainParticipant* participant,
                              rtps::WriterDiscoveryInfo&& info) override;

 private:
  struct Announcement {
    rtps::GUID_t guid;
    bool is_writer;
    bool is_removal;
    Address address;
    Qos qos;
    std::optional<std::string> owner;
  };

  void post(api::DomainParticipant& participant, Announcement announcement);
  void apply(const Announcement& announcement);
  void add(const Announcement& announcement, const RosAddress& address);
  void learn_names(const Sample& sample);
  void call_hooks(const Endpoint& endpoint) const;

  Scheduler& scheduler_;
  RosGraph& graph_;
  std::map<rtps::GUID_t, Endpoint*> endpoints_;
  std::map<const Endpoint*, rtps::GuidPrefix_t> participant_of_;
  /// The service of each writer of responses.
  std::map<rtps::GUID_t, std::string> repliers_;
  std::map<rtps::GUID_t, std::string> node_names_;
  std::vector<const PublisherHook*> hooks_;
  Job poll_;
  bool is_polling_ = false;
  Participant participant_;
  Handshake handshake_;
  Reader names_reader_;
};

}  // namespace rehearse::dds
