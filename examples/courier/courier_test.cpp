#include "courier.hpp"

#include <rehearse/rehearse.hpp>

namespace {

using namespace courier;
using namespace rehearse;

// This passes. With REHEARSE_SEEDS=100 it does not, until the courier is launched with `{}, true`.
SCENARIO(Courier, StaysPutIfTheRouteIsCanceled) {
  launch<Planner>();
  launch<Courier>();

  publish("/order", String().set__data("room 12"));
  expect<String>("/route");
  publish("/cancel", Empty());

  refute_message<Twist>("/cmd_vel", matches({{"linear.x", gt(0)}}), {.since = mark()});
}

}  // namespace
