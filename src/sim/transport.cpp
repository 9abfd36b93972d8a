#include "rehearse/sim/transport.hpp"

#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "rehearse/message/convert.hpp"
#include "rehearse/sim/internal/links.hpp"

namespace rehearse {
namespace {

class SimWriter;
class SimReader;
class SimServer;

/// The endpoints of one name, oldest first.
struct Channel {
  Scheduler& scheduler;
  /// Null where all is delivered at once.
  Links* links;
  std::vector<SimWriter*> writers = {};
  std::vector<SimReader*> readers = {};
  std::vector<SimServer*> servers = {};

  template <class Deliver>
  void send(const Link& link, const AnyMessage& message, const Deliver& deliver) const {
    if (!link.to.is_alive) return;
    links != nullptr ? links->send(link, message, deliver) : deliver(message);
  }

  void admit(const Endpoint& endpoint, std::function<void()> on_discovery = {}) const {
    if (links != nullptr) links->admit(endpoint, std::move(on_discovery));
  }
};

class SimReader : public Resource {
 public:
  SimReader(Channel& channel, const Endpoint& endpoint, const MessageType& type,
            Transport::Sink sink);
  ~SimReader() override;

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  void offer(const Arrival& sent) const {
    channel_.send({*sent.source, endpoint_, EventKind::Message, sent.sequence}, sent.message,
                  [this, source = sent.source, time = sent.sent,
                   sequence = sent.sequence](const AnyMessage& message) {
                    // A replayed message has the bag's definition if this reader came after it.
                    sink_({&message.type() == &type_ ? message : convert(message, type_),
                           channel_.scheduler.now(), source, time, sequence});
                  });
  }

 private:
  void meet_writers();

  Channel& channel_;
  const Endpoint& endpoint_;
  const MessageType& type_;
  Transport::Sink sink_;
};

class SimWriter : public Transport::Writer {
 public:
  SimWriter(Channel& channel, const Endpoint& endpoint) : channel_(channel), endpoint_(endpoint) {
    channel_.writers.push_back(this);
    channel_.admit(endpoint, [this] { meet_readers(); });
    meet_readers();
  }

  ~SimWriter() override { std::erase(channel_.writers, this); }

  void write(const AnyMessage& message) override {
    const Duration now = channel_.scheduler.now();
    const Arrival sent{message, now, &endpoint_, now, ++count_};
    if (endpoint_.qos.is_latched()) {
      if (history_.size() == endpoint_.qos.depth) history_.pop_front();
      history_.push_back(sent);
    }
    for (const SimReader* reader : matched_) reader->offer(sent);
  }

  /// It does not wait, since waiting in virtual time is the caller's business.
  bool await_delivery(Duration /*patience*/) override {
    return channel_.links == nullptr || !channel_.links->has_any_from(endpoint_);
  }

  void check_definition(const MessageType& type) const {
    if (endpoint_.type == type.name()) require_same_definition(*endpoint_.message, type);
  }

  void meet(SimReader& reader) {
    if (!endpoint_.is_alive || !have_met(endpoint_, reader.endpoint()) ||
        !connects(endpoint_, reader.endpoint()))
      return;
    matched_.push_back(&reader);
    offer_history(reader);
  }

  void meet_again(const Links::PairTest& were_apart) const {
    for (const SimReader* reader : matched_) {
      if (endpoint_.is_alive && were_apart(endpoint_, reader->endpoint())) offer_history(*reader);
    }
  }

  void forget(SimReader& reader) { std::erase(matched_, &reader); }

 private:
  void offer_history(const SimReader& reader) const {
    if (!gets_history(reader.endpoint().qos)) return;
    for (const Arrival& old : history_) {
      if (channel_.scheduler.now() - old.sent < endpoint_.qos.lifespan) reader.offer(old);
    }
  }

  void meet_readers() {
    for (SimReader* reader : channel_.readers) meet(*reader);
  }

  Channel& channel_;
  const Endpoint& endpoint_;
  std::vector<SimReader*> matched_;
  std::deque<Arrival> history_;
  uint64_t count_ = 0;
};

SimReader::SimReader(Channel& channel, const Endpoint& endpoint, const MessageType& type,
                     Transport::Sink sink)
    : channel_(channel), endpoint_(endpoint), type_(type), sink_(std::move(sink)) {
  // Before any writer knows this reader, since it may throw.
  for (const SimWriter* writer : channel_.writers) writer->check_definition(type);
  channel_.readers.push_back(this);
  channel_.admit(endpoint, [this] { meet_writers(); });
  meet_writers();
}

SimReader::~SimReader() {
  std::erase(channel_.readers, this);
  for (SimWriter* writer : channel_.writers) writer->forget(*this);
}

void SimReader::meet_writers() {
  for (SimWriter* writer : channel_.writers) writer->meet(*this);
}

class SimServer : public Resource {
 public:
  SimServer(Channel& channel, const Endpoint& endpoint, Transport::RequestSink sink)
      : channel_(channel), endpoint_(endpoint), sink_(std::move(sink)) {
    channel_.servers.push_back(this);
    channel_.admit(endpoint);
  }

  ~SimServer() override { std::erase(channel_.servers, this); }

  void offer(const Arrival& sent, const Transport::Sink& on_response) const {
    const Endpoint& client = *sent.source;
    // The request and the response are topics of their own, so one may match where the other does
    // not.
    if (!connects(client, endpoint_) || !have_met(client, endpoint_)) return;
    const Link back{endpoint_, client, EventKind::Response, sent.sequence};
    const Transport::Reply reply = [&channel = channel_, back,
                                    on_response](const AnyMessage& response) {
      if (!connects(back.from, back.to)) return;
      channel.send(
          back, response,
          [&channel, on_response, time = channel.scheduler.now()](const AnyMessage& message) {
            on_response({.message = message, .time = channel.scheduler.now(), .sent = time});
          });
    };
    channel_.send(
        {client, endpoint_, EventKind::Request, sent.sequence}, sent.message,
        [this, sent, reply](const AnyMessage& message) {
          sink_({message, channel_.scheduler.now(), sent.source, sent.sent, sent.sequence}, reply);
        });
  }

 private:
  Channel& channel_;
  const Endpoint& endpoint_;
  Transport::RequestSink sink_;
};

class SimCaller : public Transport::Caller {
 public:
  SimCaller(Channel& channel, const Endpoint& endpoint) : channel_(channel), endpoint_(endpoint) {
    channel_.admit(endpoint);
  }

  /// As in ROS 2, every server of the name gets the request.
  void call(const AnyMessage& request, Transport::Sink on_response) override {
    if (!endpoint_.is_alive) return;
    const Duration now = channel_.scheduler.now();
    const Arrival sent{request, now, &endpoint_, now, ++count_};
    for (const SimServer* server : channel_.servers) server->offer(sent, on_response);
  }

 private:
  Channel& channel_;
  const Endpoint& endpoint_;
  uint64_t count_ = 0;
};

class SimTransport : public Transport {
 public:
  SimTransport(Scheduler& scheduler, Links* links) : scheduler_(scheduler), links_(links) {
    if (links == nullptr) return;
    links->on_rediscovery([this](const Links::PairTest& were_apart) {
      for (const auto& [name, channel] : channels_) {
        for (const SimWriter* writer : channel.writers) writer->meet_again(were_apart);
      }
    });
  }

  std::unique_ptr<Writer> open_writer(const Endpoint& endpoint,
                                      const MessageType& /*type*/) override {
    return std::make_unique<SimWriter>(channel_of(endpoint), endpoint);
  }

  std::unique_ptr<Resource> open_reader(const Endpoint& endpoint, const MessageType& type,
                                        Sink sink) override {
    return std::make_unique<SimReader>(channel_of(endpoint), endpoint, type, std::move(sink));
  }

  /// There are no other processes to hear.
  std::unique_ptr<Resource> open_tap(const Endpoint& /*endpoint*/, const MessageType& /*type*/,
                                     Sink /*sink*/) override {
    return nullptr;
  }

  std::unique_ptr<Resource> open_server(const Endpoint& endpoint, ServiceType /*type*/,
                                        RequestSink sink) override {
    return std::make_unique<SimServer>(channel_of(endpoint), endpoint, std::move(sink));
  }

  std::unique_ptr<Caller> open_caller(const Endpoint& endpoint, ServiceType /*type*/) override {
    return std::make_unique<SimCaller>(channel_of(endpoint), endpoint);
  }

  bool is_connected(const Endpoint& peer) override { return peer.is_discovered; }

  void note_crash(const Owner& maker) override {
    if (links_ != nullptr) links_->note_crash(maker);
  }

  bool has_discovered(const Endpoint& viewer, const Endpoint& peer) override {
    return links_ != nullptr ? links_->has_discovered(viewer, peer) : have_met(viewer, peer);
  }

  std::optional<Duration> silent_since(const Endpoint& publisher,
                                       const Endpoint& subscription) override {
    return links_ != nullptr ? links_->silent_since(publisher, subscription) : std::nullopt;
  }

 private:
  Channel& channel_of(const Endpoint& endpoint) {
    return channels_.try_emplace(endpoint.name, Channel{scheduler_, links_}).first->second;
  }

  Scheduler& scheduler_;
  Links* links_;
  std::map<std::string, Channel> channels_;
};

}  // namespace

std::unique_ptr<Transport> make_sim_transport(Scheduler& scheduler, RosGraph& /*graph*/) {
  return std::make_unique<SimTransport>(scheduler, nullptr);
}

std::unique_ptr<Transport> make_linked_transport(Scheduler& scheduler, Links& links) {
  return std::make_unique<SimTransport>(scheduler, &links);
}

}  // namespace rehearse
