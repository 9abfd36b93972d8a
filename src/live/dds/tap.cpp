#include "rehearse/live/dds/internal/tap.hpp"

#include <utility>

namespace rehearse::dds {

Tap::Tap(Discovery& discovery, const Endpoint& endpoint, const MessageType& type,
         Transport::Sink sink)
    : discovery_(discovery),
      endpoint_(endpoint),
      type_(type),
      sink_(std::move(sink)),
      hook_([this](const Endpoint& publisher) { follow(publisher); }) {
  if (!endpoint.hears_all) {
    open(endpoint.qos);
    return;
  }
  open({.reliability = Reliability::Reliable});
  open({.reliability = Reliability::BestEffort});
  for (const Endpoint* publisher : discovery.graph().find(Role::Publisher, endpoint.name)) {
    follow(*publisher);
  }
  discovery_.add_hook(hook_);
}

Tap::~Tap() { discovery_.remove_hook(hook_); }

void Tap::open(const Qos& qos) {
  const Kind kind{qos.reliability, qos.durability};
  if (readers_.contains(kind)) return;
  readers_[kind] = std::make_unique<Reader>(
      discovery_.participant(), address_of(Lane::Topic, endpoint_.name, type_), qos,
      endpoint_.owner, Reader::Hears::OtherProcesses,
      [this, kind](const Sample& sample) { receive(kind, sample); });
}

void Tap::follow(const Endpoint& publisher) {
  if (publisher.is_local || publisher.name != endpoint_.name || !publisher.qos.is_latched()) return;
  if (!publisher.is_alive) return release_held(publisher, nullptr);
  held_[&publisher];
  open({.reliability = publisher.qos.reliability, .durability = Durability::TransientLocal});
}

void Tap::receive(Kind reader, const Sample& sample) {
  // Fast DDS reports a writer before it matches it, so the writer is always known.
  const Endpoint& publisher = *discovery_.find(sample.identity.writer_guid());
  if (!endpoint_.hears_all) return deliver(publisher, sample);
  if (reader.first != publisher.qos.reliability) return;
  if (reader.second == publisher.qos.durability) {
    release_held(publisher, &sample.identity.sequence_number());
    deliver(publisher, sample);
  } else if (const auto held = held_.find(&publisher); held != held_.end()) {
    held->second.push_back(sample);
  }
}

void Tap::release_held(const Endpoint& publisher, const rtps::SequenceNumber_t* before) {
  const auto held = held_.extract(&publisher);
  if (!held) return;
  for (const Sample& sample : held.mapped()) {
    if (before == nullptr || sample.identity.sequence_number() < *before)
      deliver(publisher, sample);
  }
}

void Tap::deliver(const Endpoint& publisher, const Sample& sample) {
  if (auto message = discovery_.participant().decode(sample, type_, endpoint_.name)) {
    sink_({std::move(*message), sample.time, &publisher});
  }
}

}  // namespace rehearse::dds
