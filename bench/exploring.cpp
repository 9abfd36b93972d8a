#include "exploring.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <fmt/format.h>

#include "../examples/courier/courier.hpp"

namespace rehearse::bench {
namespace {

void cancel_a_route() {
  Scenario::launch<courier::Planner>();
  Scenario::launch<courier::Courier>({}, true);
  Scenario::publish("/order", courier::String());
  Scenario::expect<courier::String>("/route");
  Scenario::publish("/cancel", courier::Empty());
  Scenario::refute_message<courier::Twist>("/cmd_vel", matches({{"linear.x", gt(0)}}),
                                           {.since = Scenario::mark()});
}

TEST(Bench, SeedsOfUnits) { measure_search("two units", 1000, cancel_a_route); }

/// That of the largest process of a search, in KiB.
double peak_memory_of(uint64_t seeds) noexcept {
  const pid_t child = fork_dependent();
  if (child == 0) {
    measure({.seeds = seeds}, [] { return cancel_a_route(), Figures(); });
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  EXPECT_EQ(status, 0);
  return static_cast<double>(usage.ru_maxrss);
}

TEST(Bench, MemoryOfASearch) {
  const double few = peak_memory_of(1000);
  const double many = peak_memory_of(100'000);
  fmt::print(
      "\npeak memory of a search: {} KiB for 1,000 seeds and {} KiB for 100,000, {:.2f} x  "
      "target <= 1.05x: {}\n",
      few, many, many / few, many / few <= 1.05 ? "met" : "MISSED");
}

}  // namespace
}  // namespace rehearse::bench
