#include "rehearse/explore/phrase.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/strand.hpp"

namespace rehearse {

Phrase phrase_for(const Happening& what) {
  const std::string name(what.name);
  const std::string& owner = what.owner->name;
  switch (what.kind) {
    case Happening::Kind::Message: return {"the message on " + name, "is delivered", owner};
    case Happening::Kind::Request: return {"the request to " + name, "is delivered", owner};
    case Happening::Kind::Response: return {"the response from " + name, "is delivered", owner};
    case Happening::Kind::Task: return {owner, "handles " + name};
    case Happening::Kind::Thread:
      return {what.strand->name(), name.empty() ? "runs" : "wakes for " + name};
    case Happening::Kind::Pause: return {what.strand->name(), name};
    default: return {owner, "goes on"};
  }
}

std::string to_text(const Phrase& phrase) {
  return fmt::format("{} {}{}{}", phrase.subject, phrase.verb,
                     phrase.receiver.empty() ? "" : " to ", phrase.receiver);
}

std::string say_before(const Phrase& first, const Phrase& second) {
  if (!first.receiver.empty() && first.receiver == second.receiver) {
    return fmt::format("{} {} before {}, at {}", first.subject, first.verb, second.subject,
                       first.receiver);
  }
  const bool is_same = first.subject == second.subject;
  return fmt::format("{} before {}", to_text(first),
                     to_text({is_same ? "it" : second.subject, second.verb, second.receiver}));
}

}  // namespace rehearse
