#pragma once

namespace rehearse::ros {

/// Adopted nodes share one intra-process manager. This takes out of it those that have crashed.
void remove_crashed_intra_process_subscriptions();

}  // namespace rehearse::ros
