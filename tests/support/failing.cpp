#include "support/failing.hpp"

#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include <rehearse/kernel/posix.hpp>
#include <rehearse/scenario/direction/internal/direction.hpp>

namespace rehearse::test {
namespace {

class FailingTest : public testing::Test {
 public:
  FailingTest(const detail::Definition& definition, Check check)
      : definition_(definition), check_(std::move(check)) {}

 private:
  void TestBody() override {
    const std::string report = report_of(definition_);
    ASSERT_NE(report, "") << "The scenario passed, and should have failed.";
    check_(report);
  }

  detail::Definition definition_;
  Check check_;
};

}  // namespace

Check says(const std::vector<std::string>& phrases) {
  return [phrases](const std::string& report) {
    for (const std::string& phrase : phrases) {
      EXPECT_NE(report.find(phrase), std::string::npos)
          << "The report lacks: " << phrase << "\n----\n"
          << report << "----";
    }
  };
}

Check is_golden() {
  return [](std::string report) {
    report = std::regex_replace(report, std::regex(R"(\.cpp:\d+:)"), ".cpp:LINE:");
    report =
        std::regex_replace(report, std::regex(R"( \S+ --gtest_filter)"), " PROGRAM --gtest_filter");
    const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
    const std::string path = GOLDEN_FOLDER "/" + name + ".txt";
    std::ostringstream golden;
    golden << std::ifstream(path).rdbuf();
    if (environment("UPDATE_GOLDEN")) std::ofstream(path) << report;
    EXPECT_EQ(report, golden.str());
  };
}

bool register_failing(const char* suite, const char* name, const detail::Definition& definition,
                      const Check& check) {
  testing::RegisterTest(suite, name, nullptr, nullptr, definition.file, definition.line,
                        [=]() -> testing::Test* { return new FailingTest(definition, check); });
  return true;
}

std::string report_of(const detail::Definition& definition) {
  std::ostringstream report;
  for (const Verdict& verdict : run_isolated(definition).verdicts) {
    if (verdict.type == testing::TestPartResult::kSkip) continue;
    report << std::filesystem::path(verdict.file).filename().string() << ':' << verdict.line << ": "
           << verdict.text << '\n';
  }
  return report.str();
}

}  // namespace rehearse::test
