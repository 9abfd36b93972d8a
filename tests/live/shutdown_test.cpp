// How a process ends, once it is interrupted, is a part of the verdict.

#include "support/common.hpp"

namespace rehearse::test {
namespace {

/// Runs `handler` at SIGINT. It returns once that is in place.
Process shell_that_traps(const std::string& handler, const ProcessOptions& options = {}) {
  Process shell = Scenario::launch_process(
      {"sh", "-c", "trap '" + handler + "' INT; echo up; while :; do sleep 0.05; done"}, options);
  Scenario::eventually([&] { return !shell.output().empty(); }, {.timeout = 30s});
  return shell;
}

constexpr const char* segfault = "echo last words; kill -SEGV $$";

LIVE_FAILURE(Shutdown, ACrashAtTheEndFails, "process \"sh\" was killed by SIGSEGV",
             "while it shut down", ".allow_unclean_exit = true", "last words") {
  shell_that_traps(segfault);
}

LIVE_FAILURE(Shutdown, AnErrorCodeAtTheEndFails, "exited with code 3 while it shut down") {
  shell_that_traps("exit 3");
}

LIVE_FAILURE(Shutdown, HavingToBeKilledAtTheEndFails, "had to be killed", "50 ms after SIGINT") {
  shell_that_traps("", {.shutdown_timeout = briefly});
}

LIVE_FAILURE(Shutdown, ACrashInStopFails, "was killed by SIGSEGV") {
  shell_that_traps(segfault).stop();
  std::abort();
}

LIVE_FAILURE(Shutdown, ACrashInTryStopFails, "was killed by SIGSEGV") {
  EXPECT_TRUE(shell_that_traps(segfault).try_stop());
}

LIVE_FAILURE(Shutdown, ACrashInInterruptFails, "was killed by SIGSEGV") {
  shell_that_traps(segfault).interrupt();
}

LIVE_FAILURE(Shutdown, HavingToBeKilledInStopFails, "had to be killed") {
  shell_that_traps("", {.shutdown_timeout = briefly}).stop();
}

LIVE_FAILURE(Shutdown, HavingToBeKilledInRestartFails, "had to be killed") {
  const Process shell = shell_that_traps("", {.shutdown_timeout = briefly});
  shell.restart();
  shell.inject(Fault::crash());
}

LIVE(Shutdown, AnUncleanExitCanBeAllowed) {
  shell_that_traps(segfault, {.allow_unclean_exit = true});
  shell_that_traps("exit 3", {.allow_unclean_exit = true}).interrupt();
  shell_that_traps("", {.allow_unclean_exit = true, .shutdown_timeout = briefly}).stop();
}

LIVE_FAILURE(Shutdown, AllowingThatDoesNotAllowAnEarlierCrash, "exited with code 1") {
  launch_process({"false"}, {.allow_unclean_exit = true});
  sleep_for(1h);
}

LIVE(Shutdown, TheUsualWaysToEndAtSigintAreClean) {
  launch_process({"sleep", "999"});
  shell_that_traps("exit 0");
  shell_that_traps("exit 130");
  shell_that_traps("exit 3", {.exit_code = 3});
}

LIVE(Shutdown, InterruptReturnsOnceTheProgramHasEnded) {
  const Process shell = shell_that_traps("echo bye; exit 0");
  shell.inject(Fault::wedge());
  shell.interrupt();
  EXPECT_TRUE(shell.has_exited());
  EXPECT_THAT(shell.output(), testing::EndsWith("bye\n"));
  expect_event(node_event(shell, Change::Exited, "stopped"));
}

LIVE(Shutdown, ExpectExitMayFollowAnInterrupt) {
  const Process shell = shell_that_traps("exit 3", {.exit_code = 3});
  shell.interrupt();
  expect_exit(shell);
}

LIVE_FAILURE(Shutdown, ExpectExitStillNeedsItsCodeThen, "with its .exit_code") {
  const Process shell = shell_that_traps("exit 0", {.exit_code = 3});
  shell.interrupt();
  expect_exit(shell);
}

LIVE(Shutdown, MocksRunWhileAProgramStops) {
  watch<Int32>("/n");
  const Process shell = shell_that_traps("sleep 0.2; exit 0");
  mock_publisher("/n", 1ms, number(1), {.allow_unused = true});
  shell.stop();
  expect_sequence(
      {node_event(shell, Change::Stopping), message("/n"), node_event(shell, Change::Exited)});
}

LIVE(Shutdown, AProgramThatIsStillStartingIsGivenTime) {
  const Process shell = launch_process(
      {"sh", "-c",
       "trap 'exit 1' INT; echo up; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; "
       "trap 'exit 0' INT; while :; do sleep 1; done"});
  eventually([&] { return !shell.output().empty(); }, {.timeout = 30s, .interval = 1ms});
}

}  // namespace
}  // namespace rehearse::test
