#pragma once

#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rehearse/live/process.hpp>

namespace rehearse::test {

/// The scenarios of programs/specimens.cpp that match `filter`.
inline ChildProcess::Command specimens(const std::string& filter,
                                       std::map<std::string, std::string> environment = {}) {
  environment.emplace("REHEARSE_WORLD", "");
  return {{SPECIMENS_PROGRAM, "--gtest_filter=" + filter, "--gtest_color=no"},
          std::move(environment)};
}

inline std::string stacks_of(const ChildProcess& process) {
  const char* const script =
      R"(exec gdb -nx -batch -iex 'set debuginfod enabled off' -p "$0" -ex 'thread apply all bt')";
  const ChildProcess gdb({{"sh", "-c", script, std::to_string(process.pid())}}, [] {});
  (void)gdb.exit_status(std::chrono::minutes(1));
  return gdb.output();
}

struct Finished {
  int status;
  std::string output;
};

/// A hang fails the test here, since one that expects the program to fail would take it for that.
inline Finished finish(const ChildProcess& process, Duration patience = std::chrono::minutes(2)) {
  const std::optional<int> status = process.exit_status(patience);
  if (!status)
    ADD_FAILURE() << "The program did not end.\n" << stacks_of(process) << process.output();
  return {status.value_or(-1), process.output()};
}

inline Finished run_to_end(ChildProcess::Command command) {
  return finish(ChildProcess(std::move(command), [] {}));
}

}  // namespace rehearse::test
