#pragma once

// The parts that failure reports are made of.

#include <string>
#include <vector>

#include "rehearse/scenario/internal/target.hpp"

namespace rehearse {

/// What one event of a kind is called: "message", "rejected goal".
std::string noun_for(EventKind kind);

/// "[seq 9] at 0.300 s".
std::string identify(const Event& event);

/// One indented line for each event, in columns.
std::string list_events(const std::vector<const Event*>& events);

/// The newest events. A busy stream gets only a few lines, so that it cannot hide the others.
std::string report_last_events(const EventLog& log);

/// An indented table of how `event` fares against `target`.
std::string report_findings(const Target& target, const Event& event);

/// What follows a verb's name when `target` judges `event` as Unknown.
std::string report_nan(const Target& target, const Event& event);

/// Why `target` accepts no event from index `first` on: the closest, or why there is none.
std::string report_no_match(const RosGraph& graph, const Target& target, size_t first);

}  // namespace rehearse
