#pragma once

// Waiting for an event, and making sure that none comes.

#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {

/// The index that a verb on one stream starts at. Fails if events from there on were lost.
size_t start_of(Verb& verb, const Target& target, Mark since);

/// Waits, until the verb's timeout, for the first match from `start_of` on, and consumes it.
/// `context` goes ahead of the rest of a failure's details.
Event await_match(Verb& verb, const Target& target, Mark since, const std::string& context = "");

/// The same, but the very next event must match.
Event await_next(Verb& verb, const Target& target, Mark since, const std::string& context = "");

/// Fails if a match lies ahead or comes within the window, or if none could have been heard.
void require_silence(Verb& verb, const Target& target, const RefuteOptions& options);

/// Fails if the silence of the target's stream since `since` would prove nothing. `is_heard` says
/// whether other processes have answered discovery.
void require_attention(Verb& verb, const Target& target, Mark since, bool allow_absent,
                       bool is_heard = true);

/// Fails if events of the target's stream may have come and gone unheard after `since`.
void require_hearing(Verb& verb, const Target& target, Mark since);

}  // namespace rehearse
