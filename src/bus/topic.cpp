#include "rehearse/bus/topic.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "rehearse/bus/trial_qos.hpp"

namespace rehearse {
namespace {

/// The request that every publisher satisfies.
constexpr Qos weakest_request = {.depth = Qos::keep_all, .reliability = Reliability::BestEffort};

/// Decides which events of a backlog a subscription that joins now is given.
Stream::Filter backlog_for(Bus& bus, const Stream& stream, const Endpoint& subscription) {
  std::map<uint32_t, size_t> left;
  for (const Event& event : stream.events()) ++left[event.source];
  return [&bus, &subscription, left](const Event& event) mutable {
    const Endpoint& publisher = bus.graph().endpoints()[event.source];
    const size_t newer = --left[event.source];
    if (!connects(publisher, subscription)) return false;
    if (!publisher.qos.is_latched()) return true;
    return gets_history(subscription.qos) && publisher.is_alive && newer < publisher.qos.depth &&
           bus.scheduler().now() - event.time < publisher.qos.lifespan;
  };
}

}  // namespace

TopicWriter::TopicWriter(Bus& bus, const Owner& owner, const std::string& topic,
                         const MessageType& type, const Qos& qos)
    : bus_(bus),
      listing_(bus, owner, topic_end(Role::Publisher, topic, type, qos)),
      stream_(is_part_of_action(topic) ? nullptr
                                       : &bus.log().stream(EventKind::Message, topic, type)),
      writer_(bus.transport().open_writer(*listing_, type)) {}

void TopicWriter::write(const AnyMessage& message) {
  if (!listing_->is_alive) return;
  if (stream_ != nullptr) {
    bus_.log().record(*stream_,
                      {.time = bus_.scheduler().now(), .payload = message, .source = listing_->id});
  }
  listing_->last_sent_at = bus_.scheduler().now();
  writer_->write(message);
  ++listing_->sent;
}

size_t TopicWriter::audience() const {
  return std::ranges::count_if(
      bus_.graph().find(Role::Subscription, listing_->name), [this](const Endpoint* subscription) {
        return connects(*listing_, *subscription) && listing_->is_discovered &&
               bus_.transport().is_connected(*subscription);
      });
}

TopicReader::TopicReader(Bus& bus, const Owner& owner, const std::string& topic,
                         const MessageType& type, const Qos& qos, Callback callback)
    : scheduler_(bus.scheduler()),
      owner_(owner),
      listing_(bus, owner, topic_end(Role::Subscription, topic, type, qos)),
      job_(bus.scheduler(), owner, topic,
           [this, callback = std::move(callback)] {
             if (const std::optional<AnyMessage> message = take()) callback(*message);
           }),
      reader_(bus.transport().open_reader(*listing_, type,
                                          [this](const Arrival& arrival) { receive(arrival); })) {}

void TopicReader::receive(const Arrival& arrival) {
  const Duration sent = scheduler_.is_virtual() ? arrival.sent : arrival.time;
  const Queued message{arrival.message,
                       sent + (arrival.source != nullptr ? arrival.source->qos.lifespan : forever)};
  if (queue_.size() == listing_->qos.depth) {
    queue_.pop_front();
    ++dropped_;
    // This message takes over the turn of the one that it replaces.
    if (owner_.may_fall_far_behind()) return queue_.push_back(message);
    ++void_turns_;
  }
  queue_.push_back(message);
  listing_->queued = queue_.size();
  job_.post();
}

std::optional<AnyMessage> TopicReader::take() {
  if (void_turns_ > 0) {
    --void_turns_;
    return std::nullopt;
  }
  Queued oldest = std::move(queue_.front());
  queue_.pop_front();
  listing_->queued = queue_.size();
  if (scheduler_.now() >= oldest.expiry) return std::nullopt;
  return std::move(oldest.message);
}

Endpoint watch_end(const std::string& topic, const MessageType& type,
                   const std::optional<Qos>& qos) {
  Endpoint end = topic_end(Role::Subscription, topic, type, qos.value_or(weakest_request));
  end.is_observer = true;
  end.hears_all = !qos;
  return end;
}

namespace {

struct FilteredTap : Resource {
  FilteredTap(Bus& bus, const Owner& owner, const Endpoint& endpoint, const MessageType& type,
              Transport::Sink sink)
      : filter(bus, owner, std::move(sink)),
        tap(bus.transport().open_tap(
            endpoint, type, [this](const Arrival& arrival) { filter.pass_or_hold(arrival); })) {}

  TrialWarningFilter filter;
  std::unique_ptr<Resource> tap;
};

}  // namespace

TopicWatch::TopicWatch(Bus& bus, const Owner& owner, const std::string& topic,
                       const MessageType& type, const std::optional<Qos>& qos)
    : listing_(bus, owner, watch_end(topic, type, qos)) {
  Stream& stream = bus.log().stream(EventKind::Message, topic, type);
  if (qos) {
    const auto admits = [&graph = bus.graph(), &self = *listing_](const Event& event) {
      return connects(graph.endpoints()[event.source], self);
    };
    bus.log().filter(stream, admits, backlog_for(bus, stream, *listing_));
  }
  const auto record = [&bus, &stream](const Arrival& arrival) {
    bus.log().record(stream, {.time = arrival.time,
                              .publish_time = arrival.publish_time,
                              .payload = arrival.message,
                              .source = arrival.source->id});
  };
  tap_ = std::make_unique<FilteredTap>(bus, owner, *listing_, type, record);
}

}  // namespace rehearse
