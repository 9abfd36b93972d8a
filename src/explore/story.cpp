#include "rehearse/explore/story.hpp"

#include <map>

#include "rehearse/kernel/ledger.hpp"

namespace rehearse {
namespace {

/// Writes a record for each hold, for its end, and for all that happens in between.
class Narrator : public Witness {
 public:
  Narrator(const Script& script, const StackNamer& name_stack)
      : script_(script), name_stack_(name_stack) {}

  void happens(const Happening& what, Duration now) override {
    if (!open_.empty()) write("happens", 0, now, phrase_for(what));
  }

  void is_held(uint64_t hold, const Happening& what, Duration now) override {
    const std::optional<size_t> departure = script_.last_made();
    if (!departure) return;
    open_[hold] = *departure;
    const bool has_stack = what.kind == Happening::Kind::Pause && name_stack_;
    write("held", *departure, now, phrase_for(what), what.owner->name,
          has_stack ? name_stack_() : "");
  }

  void is_let_go(uint64_t hold, Duration now) override {
    if (const auto entry = open_.extract(hold)) write("let go", entry.mapped(), now, {});
  }

  [[nodiscard]] std::vector<std::optional<Episode>> take(size_t departures) const {
    std::vector<std::optional<Episode>> episodes(departures);
    std::map<size_t, Episode*> open;
    for (const Ledger::Record& record : ledger_.take()) {
      const size_t departure = std::stoul(record[1]);
      const Duration now(std::stol(record[2]));
      const Phrase phrase{record[3], record[4], record[5]};
      for (const auto& [index, episode] : open) {
        episode->until = now;
        if (record[0] != "happens") continue;
        ++episode->overtakers;
        episode->overtaker = phrase;
      }
      if (record[0] == "held") {
        open[departure] =
            &episodes.at(departure).emplace(Episode{record[6], phrase, record[7], now, now});
      }
      if (record[0] == "let go") open.erase(departure);
    }
    return episodes;
  }

 private:
  void write(const char* tag, size_t departure, Duration now, const Phrase& phrase,
             const std::string& owner = "", const std::string& stack = "") const {
    ledger_.append({tag, std::to_string(departure), std::to_string(now.count()), phrase.subject,
                    phrase.verb, phrase.receiver, owner, stack});
  }

  const Script& script_;
  const StackNamer& name_stack_;
  /// From holds to departures.
  std::map<uint64_t, size_t> open_;
  Ledger ledger_;
};

}  // namespace

std::vector<std::optional<Episode>> follow(const Runner& run, uint64_t seed,
                                           const Schedule& schedule, const StackNamer& name_stack) {
  Script script(schedule);
  Narrator narrator(script, name_stack);
  run({.seed = seed, .policy = &script, .witness = &narrator});
  return narrator.take(schedule.size());
}

}  // namespace rehearse
