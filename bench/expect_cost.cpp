// The cost of one `expect` that finds a new message, behind a short and a long log.

#include <std_msgs/msg/int64.hpp>

#include "measure.hpp"

namespace rehearse::bench {
namespace {

using std_msgs::msg::Int64;

Figures expect_cost(const std::string& name, int64_t logged) {
  return measure({.world = World::Sim}, [&]() -> Figures {
    Scenario::watch<Int64>("/n");
    for (int64_t i = 0; i < logged; ++i) Scenario::publish("/n", Int64().set__data(-i));
    Scenario::expect("/n", matches({{"data", 1 - logged}}));

    constexpr int batch = 10;
    const Condition positive = matches({{"data", gt(0)}});
    std::vector<double> samples;
    for (int round = 0; round < 20; ++round) {
      for (int i = 0; i < batch; ++i) Scenario::publish("/n", Int64().set__data(1));
      const int64_t start = real_ns();
      for (int i = 0; i < batch; ++i) Scenario::expect("/n", positive);
      samples.push_back(static_cast<double>(real_ns() - start) / batch);
    }
    return {{name, median(samples)}};
  });
}

TEST(Bench, ExpectCost) {
  const std::string many = "expect, with 1,000,000 events logged";
  const std::string few = "expect, with 1,000 events logged";
  const Figures figures = side_by_side(
      {[&] { return expect_cost(many, 1'000'000); }, [&] { return expect_cost(few, 1000); }});
  compare(figures, many, few, Target{1.2, false});
}

}  // namespace
}  // namespace rehearse::bench
