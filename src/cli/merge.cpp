// `merge`.

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/results.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse::cli {
namespace {

constexpr std::string_view junit_start = R"(<?xml version="1.0" encoding="UTF-8"?>)";

bool has_failed(const MergedTest& test) { return !test.failures.empty(); }
bool was_skipped(const MergedTest& test) { return test.is_skipped && !has_failed(test); }

/// For text and for an attribute. XML cannot hold control characters, so they are spelled out.
std::string escape_xml(std::string_view text) {
  std::string escaped = printable(text);
  for (const auto& [letter, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    escaped = replace_all(escaped, letter, entity);
  return escaped;
}

std::string counts_of(std::span<const MergedTest> tests) {
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", tests.size(),
                     std::ranges::count_if(tests, has_failed),
                     std::ranges::count_if(tests, was_skipped));
}

std::string to_junit(const MergedTest& test) {
  std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}">)",
                                escape_xml(test.suite), escape_xml(test.name), test.seconds);
  if (test.seeds_run > 0) {
    xml += fmt::format(R"(<properties><property name="seeds_run" value="{}"/>)"
                       R"(<property name="seeds_failed" value="{}"/>)"
                       R"(<property name="seeds_left" value="{}"/></properties>)",
                       test.seeds_run, test.seeds_failed, test.seeds_left);
  }
  if (was_skipped(test)) xml += "<skipped/>";
  // Many readers show only one failure of a test.
  if (has_failed(test)) {
    xml += fmt::format(R"(<failure message="{}">{}</failure>)",
                       escape_xml(test.failures[0].substr(0, test.failures[0].find('\n'))),
                       escape_xml(fmt::to_string(fmt::join(test.failures, "\n\n"))));
  }
  return xml + "</testcase>\n";
}

std::string to_junit(std::span<const MergedTest> tests) {
  std::string xml = fmt::format("{}\n<testsuites {}>\n", junit_start, counts_of(tests));
  while (!tests.empty()) {
    const auto suite = tests.first(std::ranges::count(tests, tests[0].suite, &MergedTest::suite));
    xml +=
        fmt::format("  <testsuite name=\"{}\" {}>\n", escape_xml(suite[0].suite), counts_of(suite));
    for (const MergedTest& test : suite) xml += to_junit(test);
    xml += "  </testsuite>\n";
    tests = tests.subspan(suite.size());
  }
  return xml + "</testsuites>\n";
}

}  // namespace

int merge(const std::vector<std::string>& paths, const std::string& junit) {
  if (!junit.empty()) require_replaceable(junit, junit_start);
  const std::vector<MergedTest> tests = merge_reports(paths);
  if (!junit.empty()) write_file(junit, to_junit(tests));

  uint64_t seeds = 0;
  for (const MergedTest& test : tests) {
    seeds += test.seeds_run;
    if (test.seeds_left > 0) {
      print(printable(fmt::format("{}.{} ran {} of its {} seeds.\n", test.suite, test.name,
                                  test.seeds_run, test.seeds_run + test.seeds_left)));
    }
    if (!has_failed(test)) continue;
    print(printable(fmt::format("FAILED {}.{}\n\n{}\n\n", test.suite, test.name,
                                fmt::join(test.failures, "\n\n"))));
  }
  const auto failed = std::ranges::count_if(tests, has_failed);
  const auto skipped = std::ranges::count_if(tests, was_skipped);
  print(fmt::format("{} and {}: {} passed, {} failed, {} skipped.\n",
                    count_of(tests.size(), "test"), count_of(seeds, "seed"),
                    std::ssize(tests) - failed - skipped, failed, skipped));
  return failed > 0 ? 1 : 0;
}

}  // namespace rehearse::cli
