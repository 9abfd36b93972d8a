#pragma once

// Waiting for an event.

#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {

/// The index that a verb on one stream starts at. Fails if events from there on were lost.
size_t start_of(Verb& verb, const Target& target, Mark since);

/// Waits, until the verb's timeout, for the first match from `start_of` on, and consumes it.
/// `context` goes ahead of the rest of a failure's details.
Event await_match(Verb& verb, const Target& target, Mark since, const std::string& context = "");

/// The same, but the very next event must match.
Event await_next(Verb& verb, const Target& target, Mark since, const std::string& context = "");

}  // namespace rehearse
