// OpenMP's threads run under the scheduler, however its library was loaded.

#include <dlfcn.h>

#include <thread>

#include "support/common.hpp"

namespace rehearse::test {
namespace {

auto find_in_plugin(const char* function) {
  return reinterpret_cast<int (*)()>(dlsym(dlopen(OPENMP_PLUGIN, RTLD_NOW), function));
}

class OpenMp : public Scenario {
 protected:
  void SetUp() override {
    if (find_in_plugin("sum_to_100") == nullptr) GTEST_SKIP() << "the compiler has no OpenMP";
  }

  static void expect_that_teams_work() {
    EXPECT_EQ(find_in_plugin("sum_to_100")(), 5050);
    EXPECT_EQ(find_in_plugin("count_the_team")(), 4);
    std::thread([] { EXPECT_EQ(find_in_plugin("count_the_team")(), 4); }).join();
    EXPECT_EQ(find_in_plugin("meet_at_a_barrier")(), 8);
    EXPECT_EQ(find_in_plugin("increment_in_parallel")(), 4);
    EXPECT_GE(now(), 12s);
    EXPECT_LT(now(), 12.1s);
  }
};

SCENARIO_F(OpenMp, WorksInAPluginThatTheScenarioLoads, .seeds = 8) { expect_that_teams_work(); }

SCENARIO_F(OpenMp, ACriticalSectionExcludesOrdinaryThreads) {
  std::thread other(find_in_plugin("increment_slowly"));
  find_in_plugin("increment_slowly")();
  other.join();
  EXPECT_EQ(find_in_plugin("increment_slowly")(), 3);
}

SCENARIO_F(OpenMp, WorksInACallbackWhileTheBodyWaitsForItsTeam) {
  int sum = 0;
  node("summer")->create_wall_timer(1s, [&] { sum = find_in_plugin("sum_to_100")(); });
  EXPECT_EQ(find_in_plugin("meet_at_a_barrier")(), 8);
  EXPECT_EQ(sum, 5050);
}

class OpenMpLoadedEarly : public OpenMp {
 public:
  static void SetUpTestSuite() { find_in_plugin("sum_to_100"); }
};

SCENARIO_F(OpenMpLoadedEarly, WorksToo, .seeds = 8) { expect_that_teams_work(); }

}  // namespace
}  // namespace rehearse::test
