#pragma once

// GoogleTest makes a test's fixture in the process that runs it, and a scenario's fixture belongs
// in the child. So the test that is registered is a stand-in, which forks and makes the real one
// there.

#include <concepts>
#include <memory>

#include <gtest/gtest.h>

#include "rehearse/scenario/scenario.hpp"

namespace rehearse::detail {

struct Definition {
  const char* file;
  int line;
  ScenarioOptions (*options)();
  std::unique_ptr<Scenario> (*make)();
};

template <class Body>
Definition definition_of() {
  return {Body::rehearse_file, Body::rehearse_line, &Body::rehearse_options,
          []() -> std::unique_ptr<Scenario> { return std::make_unique<Body>(); }};
}

/// Runs a scenario, and reports how it went to the GoogleTest test that is running.
void run_as_test(const Definition& definition);

template <class Body, class Base = testing::Test>
class StandIn : public Base {
  void TestBody() override { run_as_test(definition_of<Body>()); }
};

/// `Suite` is the fixture as GoogleTest knows it, which all tests of a suite must share.
template <class Body, class Suite>
bool register_scenario(const char* suite, const char* name) {
  using Api = testing::internal::SuiteApiResolver<Suite>;
  testing::internal::MakeAndRegisterTestInfo(
      suite, name, nullptr, nullptr, {Body::rehearse_file, Body::rehearse_line},
      testing::internal::GetTypeId<Suite>(),
      Api::GetSetUpCaseOrSuite(Body::rehearse_file, Body::rehearse_line),
      Api::GetTearDownCaseOrSuite(Body::rehearse_file, Body::rehearse_line),
      new testing::internal::TestFactoryImpl<StandIn<Body>>);
  return true;
}

template <class Body, class Suite>
bool register_pattern(const char* suite, const char* name) {
  using Test = StandIn<Body, testing::TestWithParam<typename Suite::ParamType>>;
  const testing::internal::CodeLocation location(Body::rehearse_file, Body::rehearse_line);
  auto* patterns = testing::UnitTest::GetInstance()
                       ->parameterized_test_registry()
                       .GetTestSuitePatternHolder<Suite>(suite, location);
  patterns->AddTestPattern(suite, name, new testing::internal::TestMetaFactory<Test>, location);
  return true;
}

}  // namespace rehearse::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and designated initializers.

#define REHEARSE_SCENARIO_(suite, name, base, registration, ...)                           \
  static_assert(std::derived_from<base, ::rehearse::Scenario>,                             \
                "A scenario's fixture must derive from rehearse::Scenario");               \
  class suite##_##name##_Scenario : public base {                                          \
   public:                                                                                 \
    static constexpr const char* rehearse_file = __FILE__;                                 \
    static constexpr int rehearse_line = __LINE__;                                         \
    static ::rehearse::ScenarioOptions rehearse_options() { return {__VA_ARGS__}; }        \
                                                                                           \
   private:                                                                                \
    using Self = suite##_##name##_Scenario;                                                \
    void TestBody() override;                                                              \
    [[maybe_unused]] static const bool rehearse_registered;                                \
  };                                                                                       \
  const bool suite##_##name##_Scenario::rehearse_registered = registration(#suite, #name); \
  void suite##_##name##_Scenario::TestBody()

/// Defines a GoogleTest test whose body is a scenario. After the names come ScenarioOptions.
#define SCENARIO(suite, name, ...)                      \
  REHEARSE_SCENARIO_(suite, name, ::rehearse::Scenario, \
                     (::rehearse::detail::register_scenario<Self, ::testing::Test>), __VA_ARGS__)

/// The same with a fixture, which derives from rehearse::Scenario.
#define SCENARIO_F(fixture, name, ...)       \
  REHEARSE_SCENARIO_(fixture, name, fixture, \
                     (::rehearse::detail::register_scenario<Self, fixture>), __VA_ARGS__)

/// The same with a fixture that derives from rehearse::ScenarioWithParam, for
/// `INSTANTIATE_TEST_SUITE_P`. The options may use `GetParam()`.
#define SCENARIO_P(fixture, name, ...)       \
  REHEARSE_SCENARIO_(fixture, name, fixture, \
                     (::rehearse::detail::register_pattern<Self, fixture>), __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)
