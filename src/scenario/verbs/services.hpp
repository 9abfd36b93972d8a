#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "rehearse/scenario/verbs/common.hpp"

namespace rehearse {

namespace detail {

template <class S>
using ServiceHandler =
    std::function<std::optional<typename S::Response>(const typename S::Request&)>;

/// `answer` returns an empty message to leave a request unanswered.
Mock mock_service(const Descriptor& service, std::function<AnyMessage(const AnyMessage&)> answer,
                  const MockServiceOptions& options, const Location& where);
AnyMessage call_service(const Descriptor& service, const AnyMessage& request,
                        const CallOptions& options, const Location& where);

}  // namespace detail

/// The verbs on services. A scenario sees the calls that it makes, and those that its mocks and
/// launched units receive.
class ServiceVerbs {
 public:
  /// Serves `service`, in place of any earlier mock of it. `handler` takes the request, and returns
  /// the response or, to leave that request unanswered, `std::nullopt`.
  template <RosService S>
  static Mock mock_service(const std::string& service, detail::ServiceHandler<S> handler,
                           const MockServiceOptions& options = {},
                           const Location& where = Location::current()) {
    auto answer = [handler = std::move(handler)](const AnyMessage& request) {
      auto response = handler(request.as<typename S::Request>());
      return response ? AnyMessage(std::move(*response)) : AnyMessage();
    };
    return detail::mock_service(service_call<S>(service), std::move(answer), options, where);
  }
  template <RosService S>
  static Mock mock_service(const std::string& service, typename S::Response response,
                           const MockServiceOptions& options = {},
                           const Location& where = Location::current()) {
    auto answer = [shared = AnyMessage(std::move(response))](const AnyMessage& /*request*/) {
      return shared;
    };
    return detail::mock_service(service_call<S>(service), std::move(answer), options, where);
  }

  template <RosService S, class Other>
    requires(!std::convertible_to<Other, detail::ServiceHandler<S>> &&
             !std::convertible_to<Other, typename S::Response>)
  static Mock mock_service(const std::string& /*service*/, Other /*handler*/,
                           const MockServiceOptions& /*options*/ = {}) {
    static_assert(detail::is_never<Other>,
                  "mock_service takes a Response, or a handler that takes (const Request&) and "
                  "returns a Response.");
    return Mock({});
  }

  /// Waits for a server, and then for its response.
  template <RosService S>
  static typename S::Response call_service(const std::string& service,
                                           typename S::Request request = typename S::Request(),
                                           const CallOptions& options = {},
                                           const Location& where = Location::current()) {
    const AnyMessage response = detail::call_service(
        service_call<S>(service), AnyMessage(std::move(request)), options, where);
    return response.as<typename S::Response>();
  }

  /// Waits for the first matching request at or after the service's cursor.
  template <RosService S>
  static typename S::Request expect_service_call(const std::string& service,
                                                 Where<typename S::Request> condition = {},
                                                 const WaitOptions& options = {},
                                                 const Location& where = Location::current()) {
    return detail::expect("expect_service_call", service_call<S>(service, std::move(condition)),
                          detail::without_qos(options), where);
  }
  template <RosService S>
  static typename S::Request expect_service_call(const std::string& service,
                                                 const WaitOptions& options,
                                                 const Location& where = Location::current()) {
    return expect_service_call<S>(service, Condition(), options, where);
  }
  static Event expect_service_call(const std::string& service, Condition condition = {},
                                   const WaitOptions& options = {},
                                   const Location& where = Location::current()) {
    return detail::expect("expect_service_call", service_call(service, std::move(condition)),
                          detail::without_qos(options), where);
  }
  static Event expect_service_call(const std::string& service, const WaitOptions& options,
                                   const Location& where = Location::current()) {
    return expect_service_call(service, Condition(), options, where);
  }

  /// As `refute_message`. The service needs a mock or a launched unit to serve it.
  template <RosService S>
  static void refute_service_call(const std::string& service,
                                  Where<typename S::Request> condition = {},
                                  const RefuteOptions& options = {},
                                  const Location& where = Location::current()) {
    detail::refute("refute_service_call", service_call<S>(service, std::move(condition)), options,
                   where);
  }
  template <RosService S>
  static void refute_service_call(const std::string& service, const RefuteOptions& options,
                                  const Location& where = Location::current()) {
    refute_service_call<S>(service, Condition(), options, where);
  }
  static void refute_service_call(const std::string& service, Condition condition = {},
                                  const RefuteOptions& options = {},
                                  const Location& where = Location::current()) {
    detail::refute("refute_service_call", service_call(service, std::move(condition)), options,
                   where);
  }
  static void refute_service_call(const std::string& service, const RefuteOptions& options,
                                  const Location& where = Location::current()) {
    refute_service_call(service, Condition(), options, where);
  }
};

}  // namespace rehearse
