#pragma once

#include <string>

#include "rehearse/kernel/delayer.hpp"

namespace rehearse {

/// A happening in words.
struct Phrase {
  /// "the message on /cancel", "node /planner".
  std::string subject;
  /// "is delivered", "handles its 100 ms timer".
  std::string verb;
  /// The receiver of a delivery.
  std::string receiver = {};
};

Phrase phrase_for(const Happening& what);

/// "the message on /cancel is delivered to node /planner".
std::string to_text(const Phrase& phrase);

/// "the message on /cancel is delivered before the response from /plan, at node /planner".
std::string say_before(const Phrase& first, const Phrase& second);

}  // namespace rehearse
