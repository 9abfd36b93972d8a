#pragma once

#include <memory>

#include "rehearse/bus/transport.hpp"

namespace rehearse {

/// The sim world's transport: discovery is instant, nothing is lost, and messages are shared, not
/// copied. It opens no socket.
std::unique_ptr<Transport> make_sim_transport(Scheduler& scheduler, RosGraph& graph);

}  // namespace rehearse
