#include "rehearse/sim/transport.hpp"

#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "rehearse/message/convert.hpp"

namespace rehearse {
namespace {

class SimWriter;
class SimReader;
class SimServer;

/// The endpoints of one name, oldest first.
struct Channel {
  std::vector<SimWriter*> writers;
  std::vector<SimReader*> readers;
  std::vector<SimServer*> servers;
};

class SimReader : public Resource {
 public:
  SimReader(Channel& channel, const Endpoint& endpoint, const MessageType& type,
            Transport::Sink sink);
  ~SimReader() override;

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  /// A replayed message has the bag's definition if this reader came after it.
  void deliver(const Arrival& arrival) const {
    if (!endpoint_.is_alive) return;
    if (&arrival.message.type() == &type_) return sink_(arrival);
    Arrival converted = arrival;
    converted.message = convert(arrival.message, type_);
    sink_(converted);
  }

 private:
  Channel& channel_;
  const Endpoint& endpoint_;
  const MessageType& type_;
  Transport::Sink sink_;
};

class SimWriter : public Transport::Writer {
 public:
  SimWriter(Scheduler& scheduler, Channel& channel, const Endpoint& endpoint)
      : scheduler_(scheduler), channel_(channel), endpoint_(endpoint) {
    channel_.writers.push_back(this);
    for (SimReader* reader : channel_.readers) meet(*reader);
  }

  ~SimWriter() override { std::erase(channel_.writers, this); }

  void write(const AnyMessage& message) override {
    const Arrival arrival{message, scheduler_.now(), &endpoint_, scheduler_.now(), ++count_};
    if (endpoint_.qos.is_latched()) {
      if (history_.size() == endpoint_.qos.depth) history_.pop_front();
      history_.push_back(arrival);
    }
    for (const SimReader* reader : matched_) reader->deliver(arrival);
  }

  void check_definition(const MessageType& type) const {
    if (endpoint_.type == type.name()) require_same_definition(*endpoint_.message, type);
  }

  void meet(SimReader& reader) {
    if (!endpoint_.is_alive || !connects(endpoint_, reader.endpoint())) return;
    matched_.push_back(&reader);
    if (!reader.endpoint().qos.is_latched()) return;
    const Duration now = scheduler_.now();
    for (const Arrival& old : history_) {
      if (now - old.time < endpoint_.qos.lifespan)
        reader.deliver({old.message, now, &endpoint_, old.sent, old.sequence});
    }
  }

  void forget(SimReader& reader) { std::erase(matched_, &reader); }

 private:
  Scheduler& scheduler_;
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
  for (SimWriter* writer : channel_.writers) writer->meet(*this);
}

SimReader::~SimReader() {
  std::erase(channel_.readers, this);
  for (SimWriter* writer : channel_.writers) writer->forget(*this);
}

class SimServer : public Resource {
 public:
  SimServer(Channel& channel, const Endpoint& endpoint, Transport::RequestSink sink)
      : channel_(channel), endpoint_(endpoint), sink_(std::move(sink)) {
    channel_.servers.push_back(this);
  }

  ~SimServer() override { std::erase(channel_.servers, this); }

  void offer(const Arrival& request, const Transport::Reply& reply) const {
    if (endpoint_.is_alive && request.source->type == endpoint_.type) sink_(request, reply);
  }

 private:
  Channel& channel_;
  const Endpoint& endpoint_;
  Transport::RequestSink sink_;
};

class SimCaller : public Transport::Caller {
 public:
  SimCaller(Scheduler& scheduler, Channel& channel, const Endpoint& endpoint)
      : scheduler_(scheduler), channel_(channel), endpoint_(endpoint) {}

  /// As in ROS 2, every server of the name gets the request.
  void call(const AnyMessage& request, Transport::Sink on_response) override {
    if (!endpoint_.is_alive) return;
    const Transport::Reply reply = [&scheduler = scheduler_, &client = endpoint_,
                                    sink = std::move(on_response)](const AnyMessage& response) {
      if (client.is_alive) sink({response, scheduler.now()});
    };
    const Arrival arrival{request, scheduler_.now(), &endpoint_, scheduler_.now(), ++count_};
    for (const SimServer* server : channel_.servers) server->offer(arrival, reply);
  }

 private:
  Scheduler& scheduler_;
  Channel& channel_;
  const Endpoint& endpoint_;
  uint64_t count_ = 0;
};

class SimTransport : public Transport {
 public:
  explicit SimTransport(Scheduler& scheduler) : scheduler_(scheduler) {}

  std::unique_ptr<Writer> open_writer(const Endpoint& endpoint,
                                      const MessageType& /*type*/) override {
    return std::make_unique<SimWriter>(scheduler_, channels_[endpoint.name], endpoint);
  }

  std::unique_ptr<Resource> open_reader(const Endpoint& endpoint, const MessageType& type,
                                        Sink sink) override {
    return std::make_unique<SimReader>(channels_[endpoint.name], endpoint, type, std::move(sink));
  }

  /// There are no other processes to hear.
  std::unique_ptr<Resource> open_tap(const Endpoint& /*endpoint*/, const MessageType& /*type*/,
                                     Sink /*sink*/) override {
    return nullptr;
  }

  std::unique_ptr<Resource> open_server(const Endpoint& endpoint, ServiceType /*type*/,
                                        RequestSink sink) override {
    return std::make_unique<SimServer>(channels_[endpoint.name], endpoint, std::move(sink));
  }

  std::unique_ptr<Caller> open_caller(const Endpoint& endpoint, ServiceType /*type*/) override {
    return std::make_unique<SimCaller>(scheduler_, channels_[endpoint.name], endpoint);
  }

  bool is_connected(const Endpoint& /*peer*/) override { return true; }

 private:
  Scheduler& scheduler_;
  std::map<std::string, Channel> channels_;
};

}  // namespace

std::unique_ptr<Transport> make_sim_transport(Scheduler& scheduler, RosGraph& /*graph*/) {
  return std::make_unique<SimTransport>(scheduler);
}

}  // namespace rehearse
