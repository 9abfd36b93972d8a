#include "rehearse/live/dds/internal/tap.hpp"

#include <algorithm>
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
  open({.reliability = Reliability::BestEffort});
  // A reliable publisher must be heard from its first message, which may come before its
  // announcement. Where the publishers are known, a reader for no one would only make them warn.
  const auto& publishers = discovery.graph().find(Role::Publisher, endpoint.name);
  if (std::ranges::all_of(publishers, &Endpoint::is_local)) open({});
  for (const Endpoint* publisher : publishers) follow(*publisher);
  discovery_.add_hook(hook_);
}

Tap::~Tap() { discovery_.remove_hook(hook_); }

void Tap::open(const Qos& qos) {
  const Kind kind{qos.reliability, qos.durability};
  if (readers_.contains(kind)) return;
  if (endpoint_.hears_all) discovery_.graph().endpoints()[endpoint_.id].trial_qos.push_back(qos);
  readers_[kind] = std::make_unique<Reader>(
      discovery_.participant(), address_of(Lane::Topic, endpoint_.name, type_), qos,
      endpoint_.owner, Reader::Hears::OtherProcesses,
      [this, kind](const Sample& sample) { receive(kind, sample); });
}

void Tap::follow(const Endpoint& publisher) {
  if (publisher.is_local || publisher.name != endpoint_.name) return;
  if (!publisher.is_alive) return release_held(publisher, nullptr);
  const Qos volatile_qos{.reliability = publisher.qos.reliability};
  if (!readers_.contains({volatile_qos.reliability, volatile_qos.durability})) {
    if (!publisher.qos.is_latched()) not_heard_reliably_.insert(&publisher);
    open(volatile_qos);
  }
  if (!publisher.qos.is_latched()) return;
  held_[&publisher];
  open({.reliability = publisher.qos.reliability, .durability = Durability::TransientLocal});
}

void Tap::receive(Kind reader, const Sample& sample) {
  // Fast DDS reports a writer before it matches it, so the writer is always known.
  const Endpoint& publisher = *discovery_.find(sample.identity.writer_guid());
  if (!endpoint_.hears_all) return deliver(publisher, sample);
  if (reader.first != publisher.qos.reliability) {
    if (not_heard_reliably_.contains(&publisher)) deliver(publisher, sample);
    return;
  }
  not_heard_reliably_.erase(&publisher);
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
  const uint64_t sequence = sample.identity.sequence_number().to64long();
  uint64_t& last = last_sequences_[&publisher];
  if (sequence <= last) return;
  const uint64_t missed = last > 0 ? sequence - last - 1 : 0;
  last = sequence;
  if (auto message = discovery_.participant().decode(sample, type_, endpoint_.name)) {
    sink_({.message = std::move(*message),
           .time = sample.time,
           .source = &publisher,
           .publish_time = sample.publish_time,
           .missed = missed});
  }
}

}  // namespace rehearse::dds
