// Two units in one process send a number back and forth, in each world.

#include <std_msgs/msg/int64.hpp>

#include "measure.hpp"

namespace rehearse::bench {
namespace {

using namespace std::chrono_literals;
using std_msgs::msg::Int64;

struct Pong : Unit {
  Pong() : Unit("pong") {
    create_subscription<Int64>(
        "ping", [out = create_publisher<Int64>("pong")](const Int64& in) { out.publish(in); });
  }
};

/// Counts down from the number that it hears.
struct Ping : Unit {
  Ping() : Unit("ping") {
    create_subscription<Int64>("pong", [out = create_publisher<Int64>("ping"),
                                        done = create_publisher<Int64>("done")](const Int64& in) {
      (in.data > 1 ? out : done).publish(Int64().set__data(in.data - 1));
    });
  }
};

Figures round_trip(World world, const std::string& name, int64_t trips) {
  return measure(
      {.world = world, .timeout = 5min, .zero_time_limit = UINT32_MAX}, [&]() -> Figures {
        Scenario::watch<Int64>("/done");
        Scenario::launch<Pong>();
        Scenario::launch<Ping>();
        const auto play = [](int64_t count) {
          Scenario::publish("/ping", Int64().set__data(count), {.settle = false});
          Scenario::expect("/done");
        };
        play(trips / 10);
        const int64_t start = real_ns();
        play(trips);
        return {{name, static_cast<double>(real_ns() - start) / static_cast<double>(trips)}};
      });
}

TEST(Bench, RoundTrip) {
  const std::string live = "round trip between two units, over DDS in one process";
  const std::string sim = "round trip between two units, in sim";
  const Figures figures = side_by_side({[&] { return round_trip(World::Live, live, 50'000); },
                                        [&] { return round_trip(World::Sim, sim, 1'000'000); }});
  compare(figures, live, sim, Target{20, true});
}

}  // namespace
}  // namespace rehearse::bench
