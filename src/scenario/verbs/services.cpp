#include "rehearse/scenario/verbs/services.hpp"

#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/mocking.hpp"

namespace rehearse::detail {
namespace {

using Answer = std::function<AnyMessage(const AnyMessage&)>;

class MockService : public MockServer {
 public:
  MockService(Run& run, const std::string& name, ServiceType type, Answer answer, Duration delay)
      : MockServer(run.scheduler(), "mock_service", name),
        scheduler_(run.scheduler()),
        answer_(std::move(answer)),
        delay_(delay),
        server_(run.bus(), owner(), name, type, std::bind_front(&MockService::handle, this)) {}

 private:
  void handle(const AnyMessage& request, const ServiceServer::Reply& reply) {
    const AnyMessage response = scheduler_.unlocked([&] { return answer_(request); });
    if (!response || delay_ >= forever) return;
    if (delay_ == Duration{}) return reply(response);
    scheduler_.post_at(scheduler_.now() + delay_, owner(), "a request",
                       [reply, response] { reply(response); });
  }

  Scheduler& scheduler_;
  Answer answer_;
  Duration delay_;
  ServiceServer server_;
};

}  // namespace

Mock mock_service(const Descriptor& service, Answer answer, const MockServiceOptions& options,
                  const Location& where) {
  return perform("mock_service", service.name, where, [&](Verb& verb) {
    return install_mock<MockService>(verb, *verb.know(service, options.ns).stream,
                                     service.service.value(), std::move(answer),
                                     require_non_negative(options.delay, "delay"));
  });
}

AnyMessage call_service(const Descriptor& service, const AnyMessage& request,
                        const CallOptions& options, const Location& where) {
  return perform("call_service", service.name, where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    const std::string& name = verb.know(service, options.ns).stream->name();
    ServiceClient& client = verb.run().service_client(name, service.service.value());
    if (!verb.wait([&] { return client.is_ready(); })) {
      verb.fail_on_timeout("The request was not sent. " +
                           describe_servers(verb.graph(), EventKind::Request, name));
    }
    const auto response = std::make_shared<AnyMessage>();
    client.call(request, forever, [response](const AnyMessage& answer) { *response = answer; });
    verb.run().streams().note_stimulus();
    if (!verb.wait([&] { return static_cast<bool>(*response); })) {
      verb.fail_on_timeout("No response came. " +
                           describe_servers(verb.graph(), EventKind::Request, name));
    }
    verb.settle_or_race(options.settle);
    return *response;
  });
}

}  // namespace rehearse::detail
