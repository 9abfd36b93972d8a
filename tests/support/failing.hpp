#pragma once

#include <functional>
#include <string>
#include <vector>

#include <rehearse/rehearse.hpp>

namespace rehearse::test {

using Check = std::function<void(const std::string& report)>;

/// The report must contain each of `phrases`.
Check says(const std::vector<std::string>& phrases);

/// The whole report must equal tests/reports/golden/<test name>.txt. With `UPDATE_GOLDEN=1` the
/// file is also rewritten.
Check is_golden();

/// Registers a test that runs the scenario, and passes only if that fails as `check` requires.
bool register_failing(const char* suite, const char* name, const detail::Definition& definition,
                      const Check& check);

template <class Body>
auto failing(Check check) {
  return [check = std::move(check)](const char* suite, const char* name) {
    return register_failing(suite, name, detail::definition_of<Body>(), check);
  };
}

/// Runs a scenario with no name of its own. Returns its failures, each after "file:line: ".
std::string report_of(const detail::Definition& definition);

}  // namespace rehearse::test

#define SAYS(...) ::rehearse::test::says({__VA_ARGS__})

/// A scenario that must fail, with a report that satisfies `check`.
#define FAILING_SCENARIO(suite, name, check, ...)                                               \
  REHEARSE_SCENARIO_(suite, name, ::rehearse::Scenario, ::rehearse::test::failing<Self>(check), \
                     __VA_ARGS__)

#define LIVE(suite, name) SCENARIO(suite, name, .world = ::rehearse::World::Live)
#define LIVE_FAILURE(suite, name, ...) \
  FAILING_SCENARIO(suite, name, SAYS(__VA_ARGS__), .world = ::rehearse::World::Live)
