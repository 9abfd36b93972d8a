#pragma once

// A topology in a recording: one message on `/rehearse/graph` for each fact.

#include "rehearse/bag/recorder.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse {

inline constexpr const char* topology_topic = "/rehearse/graph";

/// Throws what the recorder does.
void write_relation(Recorder& recorder, const Relation& relation, Duration time);

/// Throws BagError if the bag is not a scenario's recording.
Topology topology_of(const Bag& bag);

}  // namespace rehearse
