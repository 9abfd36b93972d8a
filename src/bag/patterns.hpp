#pragma once

// Patterns of topic names. They are a shell's, in which `*` also matches slashes: "/camera/*".

#include <string>
#include <vector>

namespace rehearse {

bool matches_any(const std::vector<std::string>& patterns, const std::string& topic);

/// Whether the topic matches one of `included`, or there are none, and none of `excluded`.
bool is_selected(const std::vector<std::string>& included, const std::vector<std::string>& excluded,
                 const std::string& topic);

/// Throws UsageError, with the nearest name, for a pattern that matches none of the `topics` of
/// `place`.
void require_matches(const std::vector<std::string>& patterns,
                     const std::vector<std::string>& topics, const std::string& place);

/// Whether a topic is about the running system itself: logs, parameter events, the clock, calls,
/// and what recorders say. Replay and references pass over most of these unless they are named.
bool is_infrastructure(const std::string& topic);

}  // namespace rehearse
