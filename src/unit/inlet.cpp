#include "rehearse/unit/inlet.hpp"

#include <utility>

#include "rehearse/unit/host.hpp"

namespace rehearse {

Inlet::Inlet(UnitHost& host, std::string topic, const MessageType& type, const Qos& qos,
             TopicReader::Callback callback)
    : inlets_(host.inlets()),
      topic_(std::move(topic)),
      type_(type),
      callback_(std::move(callback)),
      job_(host.bus().scheduler(), host.owner(), topic_, [this] {
        const AnyMessage message = std::move(injected_.front());
        injected_.pop_front();
        callback_(message);
      }) {
  validate(qos);
  if (host.settings().create_subscribers) {
    reader_.emplace(host.bus(), host.owner(), topic_, type, qos, std::ref(callback_));
  }
  inlets_->push_back(this);
}

Inlet::~Inlet() { std::erase(*inlets_, this); }

void Inlet::inject(const AnyMessage& message) {
  injected_.push_back(message);
  job_.post();
}

}  // namespace rehearse
