#include "rehearse/scenario/internal/outputs.hpp"

#include <algorithm>
#include <utility>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/kernel/strand.hpp"

namespace rehearse {

Outputs::Outputs(Bus& bus) : bus_(bus) {
  bus.log().add_sink([this](const Event& event) {
    if (!spool_) return;
    try {
      keep(event);
    } catch (const std::runtime_error& error) {
      bus_.scheduler().fail(std::string("the nodes' outputs cannot be kept: ") + error.what());
    }
  });
}

void Outputs::begin(Duration time, double rate) {
  if (spool_) return;
  spool_ = std::make_shared<Recorder>();
  began_at_ = bus_.scheduler().now();
  began_as_ = time;
  rate_ = rate;
  if (std::exchange(is_compared_, false)) return;
  for (const Stream& stream : bus_.log().streams()) {
    if (stream.kind() != EventKind::Message) continue;
    lost_[stream.name()] = stream.lost_through();
    for (const Event& event : stream.events()) keep(event);
  }
}

void Outputs::add_source(Source source, double rate) {
  if (is_compared_) {
    spool_.reset();
    sources_.clear();
    counts_.clear();
    lost_.clear();
  }
  begin(source.begin, rate);
  source.shift = time_at(bus_.scheduler().now()) - source.begin;
  if (!sources_.empty()) source.since = bus_.log().last_seq();
  sources_.push_back(std::move(source));
}

uint64_t Outputs::count(const std::string& topic) const {
  return counts_.contains(topic) ? counts_.at(topic) : 0;
}

uint64_t Outputs::lost_through(const std::string& topic) const {
  return lost_.contains(topic) ? lost_.at(topic) : 0;
}

Duration Outputs::time_at(Duration steady) const {
  return std::max(began_as_ + scaled(steady - began_at_, rate_), Duration{});
}

Bag Outputs::read() {
  const auto outside = Strand::step_outside();  // As for any bag: see Run::open_bag.
  return spool_->read_back({.on_progress = [this](double /*done*/) { bus_.scheduler().beat(); }});
}

void Outputs::keep(const Event& event) {
  if (event.kind != EventKind::Message) return;
  const Endpoint& publisher = bus_.graph().endpoints()[event.source];
  if (!is_of_a_node(publisher)) return;
  const std::string topic(event.name);
  if (is_infrastructure(topic)) return;
  spool_->write(topic, event.payload, time_at(event.time), publisher.qos, event.seq);
  ++counts_[topic];
}

}  // namespace rehearse
