#include <std_srvs/srv/trigger.hpp>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

using Request = SafetyCheck::Request;
using Response = SafetyCheck::Response;

Request from(const std::string& robot) { return Request().set__robot_id(robot); }
Response allow_r1(const Request& request) {
  return Response().set__allowed(request.robot_id == "r1");
}

SCENARIO(Services, AMockAnswersAndKeepsEachRequest) {
  mock_service<SafetyCheck>("/check", allow_r1);
  EXPECT_TRUE(call_service<SafetyCheck>("/check", from("r1")).allowed);
  EXPECT_FALSE(call_service<SafetyCheck>("/check", from("r2")).allowed);
  EXPECT_EQ(expect_service_call<SafetyCheck>("/check").robot_id, "r1");
  EXPECT_EQ(expect_service_call("/check", {.timeout = 1s}).as<Request>().robot_id, "r2");
  refute_service_call("/check", {.timeout = briefly});
}

SCENARIO(Services, ALaterMockReplacesAnEarlierOne) {
  mock_service<SafetyCheck>("/check", Response().set__allowed(false));
  EXPECT_FALSE(call_service<SafetyCheck>("/check").allowed);
  mock_service<SafetyCheck>("/check", Response().set__allowed(true));
  EXPECT_TRUE(call_service<SafetyCheck>("/check").allowed);
}

SCENARIO(Services, AUnitServesAndItsCallsAreSeen, .ns = "/robot1") {
  node("guard")->create_service<SafetyCheck>("check", allow_r1);
  EXPECT_TRUE(call_service<SafetyCheck>("check", from("r1")).allowed);
  expect_service_call("/robot1/check", matches({{"robot_id", "r1"}}));
  refute_service_call<SafetyCheck>("check", {.timeout = briefly});
}

SCENARIO(Services, MessagesWithNoFieldsGetThrough) {
  using std_srvs::srv::Trigger;
  mock_service<Trigger>("/go", Trigger::Response().set__message("gone"));
  EXPECT_EQ(call_service<Trigger>("/go").message, "gone");
}

SCENARIO(Services, AMockAnswersLate) {
  mock_service<SafetyCheck>("/check", allow_r1, {.delay = 100ms});
  const Duration start = now();
  EXPECT_TRUE(call_service<SafetyCheck>("/check", from("r1")).allowed);
  EXPECT_GE(now() - start, 100ms);
}

FAILING_SCENARIO(Services, AMockNeverAnswers,
                 SAYS("call_service \"/check\" timed out",
                      "No response came. It is served by mock_service \"/check\"")) {
  mock_service<SafetyCheck>("/check", allow_r1, {.delay = forever});
  call_service<SafetyCheck>("/check", from("r1"), {.timeout = briefly});
}

SCENARIO(Services, AMockLeavesSomeRequestsUnanswered) {
  mock_service<SafetyCheck>("/check", [](const Request& request) -> std::optional<Response> {
    if (request.robot_id == "ignored") return std::nullopt;
    return Response();
  });
  const auto client = node("caller")->create_client<SafetyCheck>("/check");
  std::vector<std::string> outcomes;
  client.call(from("ignored"), 300ms,
              [&](const auto& response) { outcomes.emplace_back(response ? "?" : "timeout"); });
  client.call(from("r1"), [&](const Response& /*response*/) { outcomes.emplace_back("answer"); });
  eventually([&] { return outcomes.size() == 2; });
  EXPECT_THAT(outcomes, testing::UnorderedElementsAre("answer", "timeout"));
}

FAILING_SCENARIO(Services, AStoppedMockIsGone, SAYS("was not sent", "(gone)")) {
  mock_service<SafetyCheck>("/check", allow_r1).stop();
  call_service<SafetyCheck>("/check", Request(), {.timeout = briefly});
}

FAILING_SCENARIO(Services, ACallNeedsAServer, SAYS("has no server. Did you mean \"/check\"?")) {
  mock_service<SafetyCheck>("/check", allow_r1);
  call_service<SafetyCheck>("/chek", Request(), {.timeout = briefly});
}

FAILING_SCENARIO(Services, ExpectFailsWithoutAMatchingRequest,
                 SAYS("expect_service_call \"/check\" timed out", "\"r2\"   is not \"r1\"")) {
  mock_service<SafetyCheck>("/check", allow_r1);
  call_service<SafetyCheck>("/check", from("r2"));
  expect_service_call("/check", matches({{"robot_id", "r1"}}), {.timeout = briefly});
}

FAILING_SCENARIO(Services, RefuteFailsOnARequest,
                 SAYS("refute_service_call", "there was a request")) {
  mock_service<SafetyCheck>("/check", allow_r1);
  call_service<SafetyCheck>("/check", from("r2"));
  refute_service_call<SafetyCheck>("/check",
                                   [](const auto& request) { return request.robot_id == "r2"; });
}

FAILING_SCENARIO(Services, RefuteNeedsAServerToHearWith, SAYS("could not have heard", "mock it")) {
  node("caller")->create_client<SafetyCheck>("/check").call(from("r1"),
                                                            [](const auto& /*answer*/) {});
  refute_service_call<SafetyCheck>("/check", {.timeout = briefly});
}

FAILING_SCENARIO(Services, AMockThatThrowsIsNamed,
                 SAYS("mock_service \"/check\", handling /check: threw std::runtime_error: boom")) {
  mock_service<SafetyCheck>(
      "/check", [](const Request& /*request*/) -> Response { throw std::runtime_error("boom"); });
  call_service<SafetyCheck>("/check");
}

FAILING_SCENARIO(Services, AFailedAssertionInAMockIsNamed,
                 SAYS("robot_id", "In a callback of mock_service \"/check\"")) {
  mock_service<SafetyCheck>("/check", [](const Request& request) {
    EXPECT_EQ(request.robot_id, "r1");
    return Response();
  });
  call_service<SafetyCheck>("/check", from("r2"));
}

FAILING_SCENARIO(Services, AMockCannotWait,
                 SAYS("sleep_for: it waits", "mock_service \"/check\"")) {
  mock_service<SafetyCheck>("/check", [](const Request& /*request*/) {
    sleep_for(1s);
    return Response();
  });
  call_service<SafetyCheck>("/check");
}

FAILING_SCENARIO(Services, AMockDoesNotCompeteWithARealServer,
                 SAYS("node /guard already serves it")) {
  node("guard")->create_service<SafetyCheck>("/check", allow_r1);
  mock_service<SafetyCheck>("/check", allow_r1);
}

FAILING_SCENARIO(Services, AMockWithASlipInItsNameRefutesNothing,
                 SAYS("the mock of \"/chek\": it never had a client",
                      "\"/check\" for node /asker")) {
  mock_service<SafetyCheck>("/chek", SafetyCheck::Response());
  node("asker")->create_client<SafetyCheck>("/check");
  refute_service_call("/chek", {.timeout = briefly});
}

SCENARIO(Services, AnUnusedMockIsNoSlipForAnotherName) {
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  node("asker")->create_client<SafetyCheck>("/door/interlock");
  refute_service_call("/check", {.timeout = briefly});
}

FAILING_SCENARIO(Services, AClientWithNoServerShowsInAReport,
                 SAYS("/check: node /asker is a client, and nothing serves it")) {
  node("asker")->create_client<SafetyCheck>("/check");
  expect<Int32>("/out", {}, {.timeout = briefly});
}

}  // namespace
}  // namespace rehearse::test
