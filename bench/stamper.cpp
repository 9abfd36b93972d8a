// Publishes the time of sending, 1,000 times a second.

#include <rehearse/unit/run.hpp>
#include <std_msgs/msg/int64.hpp>

#include "real_time.hpp"

namespace {

using std_msgs::msg::Int64;

struct Stamper : rehearse::Unit {
  Stamper() : Unit("stamper") {
    create_wall_timer(std::chrono::milliseconds(1), [out = create_publisher<Int64>("stamp")] {
      out.publish(Int64().set__data(rehearse::bench::real_ns()));
    });
  }
};

}  // namespace

int main(int argc, char** argv) { return rehearse::run<Stamper>(argc, argv); }
