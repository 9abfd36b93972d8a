#pragma once

#include "flight.hpp"

namespace drone {

/// The truth, which the simulated hardware acts on and a scenario can look at or change.
struct Airframe {
  Point position;
  Vector3 velocity;
  double charge = 1;
  /// How long a full battery lasts in the air.
  Duration endurance = 20min;
};

/// The flight software on simulated hardware. `airframe` must outlive the graph.
Graph simulated_drone(Airframe& airframe, const Route& route);

}  // namespace drone
