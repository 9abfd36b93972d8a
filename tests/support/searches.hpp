#pragma once

// Runs test programs that explore, and reads what they print.

#include <regex>

#include "support/bags.hpp"
#include "support/shell.hpp"

namespace rehearse::test {

using Variables = std::map<std::string, std::string>;

inline Finished run_tests(const std::string& program, const std::string& filter,
                          Variables variables = {}) {
  variables.emplace("REHEARSE_WORLD", "");
  return run_to_end({{program, "--gtest_filter=" + filter, "--gtest_color=no"}, variables});
}

inline std::string under_gdb(ChildProcess::Command command) {
  command.environment["ASAN_OPTIONS"] = "detect_leaks=0";
  command.arguments.insert(command.arguments.begin(),
                           {"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex",
                            "set print thread-events off", "-ex", "run", "--args"});
  return run_to_end(command).output;
}

/// What the first group of `pattern` matches, each time.
inline std::vector<std::string> all_groups(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), regex, 1), {}};
}

inline std::string first_group(const std::string& text, const std::string& pattern) {
  const std::vector<std::string> groups = all_groups(text, pattern);
  EXPECT_FALSE(groups.empty()) << pattern << " in\n" << text;
  return groups.empty() ? "" : groups.front();
}

/// The first failure that a run prints, from its place up to what exploring adds.
inline std::string failure_in(const std::string& output) {
  const size_t failure = std::min(output.find(": Failure\n"), output.size());
  size_t end = output.find("\n\nRerun: ", failure);
  for (const char* addition : {" failed in this way: ", "\nIt fails ", "\nRecording: "}) {
    if (const size_t at = output.find(addition, failure); at != std::string::npos)
      end = std::min(end, output.rfind("\n\n", at));
  }
  return output.substr(failure, end - failure);
}

/// Finds the bug of a scenario that passes in the orderly schedule, and checks that the command of
/// its first cause reproduces it `repeats` times. Returns the output of the search.
inline std::string expect_found(const std::string& program, const std::string& name, int repeats,
                                Variables variables = {}) {
  const Scratch folder;
  variables.emplace("REHEARSE_RECORD", folder.path());
  const Finished orderly = run_tests(program, name, variables);
  EXPECT_EQ(orderly.status, 0) << orderly.output;
  variables["REHEARSE_SEEDS"] = "1000";
  const Finished search = run_tests(program, name, variables);
  EXPECT_NE(search.status, 0) << search.output;
  EXPECT_THAT(search.output, testing::Not(testing::HasSubstr("not deterministic")));

  variables.insert_or_assign("REHEARSE_RECORD", "");
  variables["REHEARSE_EXPLAIN"] = "0";
  const std::string command = first_group(search.output, "Rerun: (.*)");
  for (int i = 0; i < repeats && !testing::Test::HasFailure(); ++i) {
    const Finished rerun = run_to_end({{"sh", "-c", command}, variables});
    EXPECT_NE(rerun.status, 0);
    EXPECT_EQ(failure_in(rerun.output), failure_in(search.output));
  }
  return search.output;
}

inline void expect_nothing_found(const std::string& program, const std::string& name,
                                 Variables variables = {}) {
  variables["REHEARSE_SEEDS"] = "1000";
  const Finished search = run_tests(program, name, variables);
  EXPECT_EQ(search.status, 0) << search.output;
  EXPECT_THAT(search.output, testing::ContainsRegex("1000 seeds in .* s: none failed"));
}

}  // namespace rehearse::test
