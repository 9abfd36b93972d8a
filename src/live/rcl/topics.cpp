#include <span>

#include <fmt/format.h>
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
    const auto unowned = act_as_nobody();
    if (message.type().is_compiled()) {
      return check(rcl_publish(handle_.get(), message.data(), nullptr));
    }
    std::vector<uint8_t> bytes = serialize(message);
    const rcl_serialized_message_t view{.buffer = bytes.data(),
                                        .buffer_length = bytes.size(),
                                        .buffer_capacity = bytes.size(),
                                        .allocator = rcl_get_default_allocator()};
    check(rcl_publish_serialized_message(handle_.get(), &view, nullptr));
  }

  bool await_delivery(Duration patience) override {
    const rcl_ret_t result = rcl_publisher_wait_for_all_acked(handle_.get(), patience.count());
    if (result != RCL_RET_TIMEOUT) check(result);
    return result == RCL_RET_OK;
  }

 private:
  std::shared_ptr<rcl_publisher_t> handle_;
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
    if (session_.own_publishers.contains(gid_of(info.publisher_gid.data))) return;
    const bool is_numbered =
        info.publication_sequence_number != RMW_MESSAGE_INFO_SEQUENCE_NUMBER_UNSUPPORTED;
    try {
      sink_({{deserialize(type_, bytes), arrived},
             gid_of(info.publisher_gid.data),
             info.source_timestamp,
             is_numbered ? info.publication_sequence_number : 0});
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

}  // namespace

std::unique_ptr<Transport::Writer> open_writer(Session& session, const Endpoint& endpoint,
                                               const MessageType& type) {
  return std::make_unique<Sender>(session, endpoint, type);
}

std::unique_ptr<Resource> open_receiver(Session& session, const Endpoint& endpoint,
                                        const MessageType& type, const Qos& qos,
                                        std::function<void(Sample)> sink) {
  return std::make_unique<Receiver>(session, endpoint, type, qos, std::move(sink));
}

}  // namespace rehearse::rcl
