#pragma once

#include <map>
#include <string>
#include <vector>

#include <rehearse/live/process.hpp>

namespace rehearse::test {

/// The scenarios of programs/specimens.cpp that match `filter`.
inline ChildProcess::Command specimens(const std::string& filter,
                                       std::map<std::string, std::string> environment = {}) {
  environment.emplace("REHEARSE_WORLD", "");
  return {{SPECIMENS_PROGRAM, "--gtest_filter=" + filter, "--gtest_color=no"},
          std::move(environment)};
}

struct Finished {
  int status;
  std::string output;
};

inline Finished finish(const ChildProcess& process) {
  const int status = process.exit_status(std::chrono::minutes(2)).value_or(-1);
  return {status, process.output()};
}

inline Finished run_to_end(ChildProcess::Command command) {
  return finish(ChildProcess(std::move(command), [] {}));
}

}  // namespace rehearse::test
