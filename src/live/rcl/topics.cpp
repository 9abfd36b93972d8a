#include <span>

#include <fmt/core.h>
#include <rmw/rmw.h>

#include "rehearse/events/log.hpp"
#include "rehearse/live/rcl/internal/endpoints.hpp"
#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/live/rcl/type_support.hpp"
#include "rehearse/message/cdr.hpp"

namespace rehearse::rcl {
namespace {

const rosidl_message_type_support_t* support_for(const MessageType& type) {
  return load_type_support("rosidl_typesupport_cpp", type.name());
}

class Sender : public Transport::Writer {
 public:
  Sender(Session& session, const Endpoint& endpoint, const MessageType& type) {
    rcl_publisher_options_t options = rcl_publisher_get_default_options();
    options.qos = to_rmw(endpoint.qos);
    handle_ = open_handle(session, endpoint, support_for(type), options, rcl_publisher_init,
                          rcl_publisher_fini);
    rmw_gid_t gid{};
    check(rmw_get_gid_for_publisher(rcl_publisher_get_rmw_handle(handle_.get()), &gid));
    session.own_publishers.insert(gid_of(gid.data));
  }

  void write(const AnyMessage& message) override {
    check(rcl_publish(handle_.get(), message.data(), nullptr));
  }

 private:
  std::shared_ptr<rcl_publisher_t> handle_;
};

struct Sample {
  Arrival arrival;
  Gid sender;
  int64_t sent;
};

/// Takes messages as bytes, since an rmw would drop a malformed one in silence.
class Receiver : public Resource {
 public:
  using Sink = std::function<void(Sample)>;

  Receiver(Session& session, const Endpoint& endpoint, const MessageType& type, const Qos& qos,
           Sink sink)
      : session_(session), endpoint_(endpoint), type_(type), sink_(std::move(sink)) {
    rcl_subscription_options_t options = rcl_subscription_get_default_options();
    options.qos = to_rmw(qos);
    // The bus keeps the queue, and applies its depth.
    options.qos.history = RMW_QOS_POLICY_HISTORY_KEEP_ALL;
    const auto handle = open_handle(session, endpoint, support_for(type), options,
                                    rcl_subscription_init, rcl_subscription_fini);
    ticket_ = session.link.listen(
        {.subscription = handle, .take = [this, handle] { return take(this, *handle); }});
  }

 private:
  /// `self` may be gone, and is used only once the link has checked that it is not.
  static std::optional<Delivery> take(Receiver* self, const rcl_subscription_t& handle) {
    const std::shared_ptr<rcl_serialized_message_t> bytes(
        new rcl_serialized_message_t{.buffer = nullptr,
                                     .buffer_length = 0,
                                     .buffer_capacity = 0,
                                     .allocator = rcl_get_default_allocator()},
        [](rcl_serialized_message_t* old) {
          ignore(rmw_serialized_message_fini(old));
          delete old;
        });
    rmw_message_info_t info{};
    const rcl_ret_t result = rcl_take_serialized_message(&handle, bytes.get(), &info, nullptr);
    if (result == RCL_RET_SUBSCRIPTION_TAKE_FAILED) return std::nullopt;
    check(result);
    return Delivery{info.source_timestamp, bytes->buffer_length,
                    [self, bytes, info](Duration arrived) {
                      self->receive({bytes->buffer, bytes->buffer_length}, info, arrived);
                    }};
  }

  void receive(std::span<const uint8_t> bytes, const rmw_message_info_t& info, Duration arrived) {
    try {
      sink_({{deserialize(type_, bytes), arrived},
             gid_of(info.publisher_gid.data),
             info.source_timestamp});
    } catch (const MalformedPayload& error) {
      session_.link.report(fmt::format("a malformed payload of {} arrived on \"{}\". It is {}",
                                       format_bytes(bytes.size()), endpoint_.name, error.what()));
    }
  }

  Session& session_;
  const Endpoint& endpoint_;
  const MessageType& type_;
  Sink sink_;
  std::shared_ptr<void> ticket_;
};

/// No one subscription hears every kind of publisher at its best, so this opens one for each kind
/// that it finds, and drops the copies.
class Tap : public Resource {
 public:
  Tap(Session& session, const Endpoint& endpoint, const MessageType& type, Transport::Sink sink)
      : session_(session), endpoint_(endpoint), type_(type), sink_(std::move(sink)) {
    if (!endpoint.hears_all) {
      open(endpoint.qos);
      return;
    }
    for (const Endpoint* publisher : session.graph.find(Role::Publisher, endpoint.name))
      meet_(*publisher);
    // The commonest kind must be heard from its first message, before the graph tells of it.
    if (receivers_.empty()) open({});
    session.mirror.hooks().insert(&meet_);
  }

  ~Tap() override { session_.mirror.hooks().erase(&meet_); }

 private:
  using Kind = std::pair<Reliability, Durability>;

  /// The last message that was let through from one publisher.
  struct Last {
    int64_t sent;
    Kind kind;
  };

  void open(const Qos& qos) {
    const Kind kind(qos.reliability, qos.durability);
    receivers_.try_emplace(kind, session_, endpoint_, type_, qos,
                           [this, kind](Sample sample) { receive(kind, std::move(sample)); });
  }

  void receive(Kind kind, Sample sample) {
    if (session_.own_publishers.contains(sample.sender)) return;
    if (const auto last = last_.find(sample.sender);
        last != last_.end() && last->second.kind != kind) {
      // A best-effort reader that ran ahead of a reliable one would make it skip what it had lost.
      if (sample.sent <= last->second.sent || kind.first < last->second.kind.first) {
        if (sample.sent == last->second.sent) last->second.kind = std::max(kind, last->second.kind);
        return;
      }
    }
    last_[sample.sender] = {sample.sent, kind};
    const Endpoint* publisher = session_.mirror.find_publisher(sample.sender);
    sample.arrival.source = publisher != nullptr ? publisher : &stranger_;
    sink_(sample.arrival);
  }

  Session& session_;
  const Endpoint& endpoint_;
  const MessageType& type_;
  Transport::Sink sink_;
  std::function<void(const Endpoint&)> meet_ = [this](const Endpoint& other) {
    if (other.is_local || other.role != Role::Publisher || other.name != endpoint_.name) return;
    open({.reliability = other.qos.reliability, .durability = other.qos.durability});
  };
  /// Stands for a publisher that the graph does not have yet, or whose messages have another GID
  /// than it has there, as on Humble's Cyclone DDS. It is dead from the start, so nothing counts
  /// it.
  const Endpoint& stranger_ = [this]() -> const Endpoint& {
    Endpoint& stand_in = session_.graph.add({.role = Role::Publisher,
                                             .name = "",
                                             .type = endpoint_.type,
                                             .qos = endpoint_.qos,
                                             .owner = "another process",
                                             .is_local = false});
    session_.graph.remove(stand_in);
    return stand_in;
  }();
  std::map<Gid, Last> last_;
  std::map<Kind, Receiver> receivers_;
};

}  // namespace

std::unique_ptr<Transport::Writer> open_writer(Session& session, const Endpoint& endpoint,
                                               const MessageType& type) {
  return std::make_unique<Sender>(session, endpoint, type);
}

std::unique_ptr<Resource> open_reader(Session& session, const Endpoint& endpoint,
                                      const MessageType& type, Transport::Sink sink) {
  return std::make_unique<Receiver>(
      session, endpoint, type, endpoint.qos,
      [sink = std::move(sink)](const Sample& sample) { sink(sample.arrival); });
}

std::unique_ptr<Resource> open_tap(Session& session, const Endpoint& endpoint,
                                   const MessageType& type, Transport::Sink sink) {
  return std::make_unique<Tap>(session, endpoint, type, std::move(sink));
}

}  // namespace rehearse::rcl
