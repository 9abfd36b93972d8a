#include "support/common.hpp"

namespace rehearse::test {
namespace {

SCENARIO(Logs, AreFoundByTextLevelAndLogger, .ns = "/robot1") {
  node("arm")->log(LogLevel::Info, "motor warm");
  node("base")->log(LogLevel::Warn, "motor hot");
  node("arm")->log(LogLevel::Error, "motor on fire");
  refute_log("cold", {.timeout = briefly});
  refute_log({.timeout = briefly, .level = LogLevel::Error, .logger = "robot1.base"});
  EXPECT_EQ(expect_log("motor", {.level = LogLevel::Warn}).name, "robot1.base");
  EXPECT_EQ(expect_log(negate(contains("hot")), {.logger = "robot1.arm"}).msg, "motor on fire");
  refute_log({.timeout = briefly});
}

FAILING_SCENARIO(Logs, ExpectNeedsTheText, SAYS("expect_log timed out", "lacks \"cold\"")) {
  node("arm")->log(LogLevel::Info, "motor warm");
  expect_log("cold", {.timeout = briefly});
}

FAILING_SCENARIO(Logs, ExpectNeedsTheLevel, SAYS("is not WARN or above")) {
  node("arm")->log(LogLevel::Info, "motor warm");
  expect_log({.timeout = briefly, .level = LogLevel::Warn});
}

FAILING_SCENARIO(Logs, RefuteFailsOnALine, SAYS("refute_log: there was a message", "on fire")) {
  node("arm")->log(LogLevel::Fatal, "on fire");
  refute_log({.level = LogLevel::Error});
}

FAILING_SCENARIO(Logs, RefuteNeedsANode, SAYS("never had a publisher")) {
  refute_log("anything", {.timeout = briefly});
}

FAILING_SCENARIO(Logs, RefuteNeedsTheLoggerToExist,
                 SAYS("no node logs as \"arn\". Did you mean \"arm\"?")) {
  node("arm");
  refute_log({.timeout = briefly, .logger = "arn"});
}

FAILING_SCENARIO(Logs, ALoggerIsNoPrefix, SAYS("expect_log timed out")) {
  node("armor")->log(LogLevel::Info, "ready");
  expect_log("ready", {.timeout = briefly, .logger = "arm"});
}

}  // namespace
}  // namespace rehearse::test
