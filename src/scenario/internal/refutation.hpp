#pragma once

// Making sure that an event does not come, and that its absence proves something.

#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {

/// Fails if a match lies ahead or comes within the window, or if none could have been heard.
void require_silence(Verb& verb, const Target& target, const RefuteOptions& options);

/// Fails if the silence of the target's stream since `since` would prove nothing. `is_heard` says
/// whether other processes have answered discovery.
void require_attention(Verb& verb, const Target& target, Mark since, bool allow_absent,
                       bool is_heard = true);

/// Fails if events of the target's stream may have come and gone unheard after `since`.
void require_hearing(Verb& verb, const Target& target, Mark since);

/// The same, only for what a node held back or sent in vain before the scenario listened.
void require_complete_history(Verb& verb, const Target& target, Mark since);

/// Fails if a node that could cause the target's events has not taken an input. `window_start` is
/// when a refutation began to wait. It is not set for a check at the end of the scenario.
void require_inputs_taken(Verb& verb, const Target& target, std::optional<Duration> window_start);

}  // namespace rehearse
