// Clocks, randomness and cores, as captured code sees them and as other code still does.

#include <sys/random.h>
#include <sys/time.h>

#include <atomic>
#include <random>
#include <set>
#include <thread>

#include "support/common.hpp"
#include "support/shell.hpp"

namespace rehearse::test {
namespace {

using std::chrono::steady_clock;
using std::chrono::system_clock;

constexpr time_t new_year_2025 = 1'735'689'600;

SCENARIO(Clocks, AreVirtualAndAgree) {
  const auto start = steady_clock::now();
  sleep_for(90s);
  EXPECT_EQ(steady_clock::now() - start, 90s);
  EXPECT_EQ(system_clock::now().time_since_epoch(), sim_time());
  EXPECT_EQ(time(nullptr), new_year_2025 + 90);
  timeval day{};
  gettimeofday(&day, nullptr);
  EXPECT_EQ(day.tv_sec, new_year_2025 + 90);
  std::this_thread::sleep_until(start + 1h);
  EXPECT_EQ(now(), 1h);
}

SCENARIO(Clocks, ABusyLoopOnOneEndsOnTimeAndLetsTheWorldRun) {
  watch<Int32>("/n");
  mock_publisher("/n", 1s, number(1));
  const auto end = steady_clock::now() + 60.5s;
  while (steady_clock::now() < end) continue;
  EXPECT_LE(now(), 60.507s);
  EXPECT_EQ(messages("/n").size(), 60U);
  while (now() < 70s) continue;
}

SCENARIO(Clocks, AYieldingLoopLetsTimePass) {
  std::atomic<bool> is_done = false;
  const std::jthread sleeper([&] {
    std::this_thread::sleep_for(1min);
    is_done = true;
  });
  while (!is_done) std::this_thread::yield();
  EXPECT_LE(now(), 1min + 7ms);
}

SCENARIO(Machine, HasFourCores) { EXPECT_EQ(std::thread::hardware_concurrency(), 4U); }

void expect_the_real_clock() {
  EXPECT_GT(time(nullptr), new_year_2025 + 86'400);
  std::atomic<bool> has_run = false;
  const std::jthread other([&] { has_run = true; });
  while (!has_run) continue;
}

TEST(Machine, IsRealInAPlainTest) { expect_the_real_clock(); }
LIVE(Machine, IsRealInTheLiveWorld) { expect_the_real_clock(); }

TEST(Machine, DrawsRandomnessSchedulesAndAddressesFromTheSeed) {
  const auto trace_of = [](const std::string& filter, const char* seed) {
    const std::string output = run_to_end(specimens(filter, {{"REHEARSE_SEED", seed}})).output;
    const size_t start = output.find("trace=");
    return output.substr(start, output.find(';', start) - start);
  };
  const std::string first = trace_of("Specimen.PrintsWhatVaries", "3");
  EXPECT_EQ(trace_of("Specimen.PrintsWhatVaries", "3"), first);
  EXPECT_EQ(trace_of("Specimen.P*", "3"), first);
  EXPECT_NE(trace_of("Specimen.PrintsWhatVaries", "4"), first);
}

}  // namespace
}  // namespace rehearse::test
