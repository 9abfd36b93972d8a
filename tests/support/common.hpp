#pragma once

// What nearly every test of usage needs.

#include <string>
#include <vector>

#include <rehearse/kernel/posix.hpp>
#include <rehearse/rehearse.hpp>

#include "support/failing.hpp"
#include "support/units.hpp"

namespace rehearse::test {

using testing::ElementsAre;

/// For a verb that is meant to time out, which in the live world takes real time.
inline constexpr Duration briefly = 50ms;

/// Whether live scenarios run on Zenoh, on which all QoS policies are compatible.
inline bool is_on_zenoh() { return environment("RMW_IMPLEMENTATION") == "rmw_zenoh_cpp"; }

/// An object, since as a function it would lose to `std::data` for a string.
inline constexpr auto data = [](const Condition& condition) {
  return matches({{"data", condition}});
};
inline RobotState state(uint8_t mode) { return RobotState().set__mode(mode); }
inline Condition mode(uint8_t wanted) { return matches({{"mode", wanted}}); }

template <class Messages>
std::vector<int> values(const Messages& messages) {
  std::vector<int> numbers;
  numbers.reserve(messages.size());
  for (const auto& message : messages) numbers.push_back(Int32(message).data);
  return numbers;
}

/// A unit that a scenario fits out from outside.
class Blank : public Unit {
 public:
  Blank() : Unit("blank") {}
};

inline Launched<Blank> node(const std::string& name) {
  return Scenario::launch<Blank>({.name = name});
}

/// Publishes `numbers` on `topic`, which it watches first.
inline void feed(const std::string& topic, const std::vector<int>& numbers) {
  Scenario::watch<Int32>(topic);
  for (const int value : numbers) Scenario::publish(topic, number(value));
}

}  // namespace rehearse::test
