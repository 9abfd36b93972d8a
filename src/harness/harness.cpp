#include "rehearse/harness/harness.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/message/convert.hpp"
#include "rehearse/sim/transport.hpp"

namespace rehearse {

std::vector<std::string> TopicMap::topics() const {
  std::vector<std::string> names;
  for (const auto& [name, messages] : topics_) {
    if (!messages.empty()) names.push_back(name);
  }
  return names;
}

const TopicMap::Messages& TopicMap::at(std::string_view topic) const {
  const std::string name = node_.resolve(topic);
  if (const auto found = topics_.find(name); found != topics_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(topics_.size());
  for (const auto& [other, messages] : topics_) names.push_back(other);
  throw UsageError(
      fmt::format("the unit does not publish \"{}\".{}", name, did_you_mean(name, names)));
}

const AnyMessage& TopicMap::only(std::string_view topic) const {
  const Messages& messages = at(topic);
  if (messages.size() == 1) return messages.front();
  throw UsageError(fmt::format("the unit published {} on \"{}\", not one",
                               count_of(messages.size(), "message"), node_.resolve(topic)));
}

class HarnessBase::World {
 public:
  World(const HarnessOptions& options, const UnitHost::Factory& make)
      : recorder_(options.recorder),
        scheduler_({.on_failure = [this](const std::string& text) { failure_ = text; }}),
        bus_(scheduler_, {.backlog_events = 0}, make_sim_transport) {
    bus_.log().add_sink([this](const Event& event) { note(event); });
    host_.emplace(bus_,
                  UnitSettings{.ns = options.ns,
                               .remap = options.remap,
                               .create_subscribers = options.create_subscribers},
                  make);
  }

  Unit& unit() { return host_->unit(); }
  Scheduler& scheduler() { return scheduler_; }

  TopicMap inject(std::string_view topic, const AnyMessage& message) {
    for (Inlet* inlet : inlets_for(topic, message)) inlet->inject(convert(message, inlet->type()));
    // A unit whose timers keep it busy is never idle, so this waits only for what is queued now.
    bool is_done = false;
    Job last(scheduler_, host_->owner(), "the test", [&] { is_done = true; });
    last.post();
    scheduler_.wait([&] { return is_done; }, forever);
    return update({});
  }

  void publish(std::string_view topic, const AnyMessage& message) {
    const std::string name = inlets_for(topic, message).front()->topic();
    if (!host_->settings().create_subscribers) {
      throw UsageError("the unit was made without subscribers, so it cannot hear. Use inject.");
    }
    Qos qos;
    for (const Endpoint* subscription : bus_.graph().find(Role::Subscription, name)) {
      qos = strengthen(qos, subscription->qos);
    }
    publishers_.try_emplace(name, bus_, scheduler_.root_owner(), name, message.type(), qos)
        .first->second.write(message);
  }

  TopicMap update(Duration span) {
    scheduler_.sleep_until(scheduler_.now() + require_non_negative(span, "duration"));
    if (scheduler_.halted()) throw UnitFailure(failure_);
    for (const Endpoint& end : bus_.graph().endpoints()) {
      if (is_output(end)) published_[end.name];
    }
    return {host_->node(), std::exchange(published_, {})};
  }

 private:
  static bool is_output(const Endpoint& end) {
    return end.role == Role::Publisher && is_of_a_node(end) && end.name != "/rosout";
  }

  std::vector<Inlet*> inlets_for(std::string_view topic, const AnyMessage& message) {
    if (!message) throw UsageError("there is no message");
    const std::string name = host_->node().resolve(topic);
    std::vector<Inlet*> inlets;
    std::vector<std::string> names;
    for (Inlet* inlet : *host_->inlets()) {
      names.push_back(inlet->topic());
      if (inlet->topic() != name) continue;
      if (inlet->type().name() != message.type().name()) {
        throw UsageError(fmt::format("the unit takes \"{}\" as {}, not {}", name,
                                     inlet->type().name(), message.type().name()));
      }
      inlets.push_back(inlet);
    }
    if (!inlets.empty()) return inlets;
    throw UsageError(
        fmt::format("the unit has no input \"{}\".{}", name, did_you_mean(name, names)));
  }

  void note(const Event& event) {
    if (event.kind != EventKind::Message) return;
    const Endpoint& publisher = bus_.graph().endpoints()[event.source];
    if (is_output(publisher)) published_[publisher.name].push_back(event.payload);
    if (recorder_ != nullptr && is_of_a_node(publisher)) {
      recorder_->write(publisher.name, event.payload, scheduler_.system_now(), publisher.qos);
    }
  }

  Recorder* recorder_;
  std::string failure_;
  std::map<std::string, TopicMap::Messages> published_;
  Scheduler scheduler_;
  Bus bus_;
  std::map<std::string, TopicWriter> publishers_;
  std::optional<UnitHost> host_;
};

HarnessBase::HarnessBase(const HarnessOptions& options, const UnitHost::Factory& make) {
  // A new scheduler takes the thread over, and this gives it back.
  const auto outside = Strand::step_outside();
  world_ = std::make_unique<World>(options, make);
}

HarnessBase::~HarnessBase() = default;

Unit& HarnessBase::unit() const { return world_->unit(); }

TopicMap HarnessBase::inject(std::string_view topic, const AnyMessage& message) {
  const auto driving = world_->scheduler().drive();
  return world_->inject(topic, message);
}

void HarnessBase::publish(std::string_view topic, const AnyMessage& message) {
  world_->publish(topic, message);
}

TopicMap HarnessBase::update(Span span) {
  const auto driving = world_->scheduler().drive();
  return world_->update(span);
}

}  // namespace rehearse
