#include "rehearse/explore/determinism.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/explore/phrase.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/message/cdr.hpp"

namespace rehearse {
namespace {

using Steps = std::vector<Ledger::Record>;

std::string name_step(const Steps& steps, Steps::const_iterator step) {
  return step == steps.end() ? "nothing more" : step->front();
}

std::string name_ending(const TrialResult& result) {
  return result.cause.empty() ? "it passed" : result.text.substr(0, result.text.find('\n'));
}

}  // namespace

void StepLog::happens(const Happening& what, Duration now) {
  // An owner's name may have a temporary file's in it.
  const std::string thread = what.strand != nullptr ? what.strand->label() : "";
  write(fmt::format("{}  {}", format_instant(now), to_text(phrase_for(what))),
        mix(mix(mix(now.count(), what.owner->id), what.name), thread));
}

void StepLog::note(const Event& event) {
  const auto outside = Strand::step_outside();
  const auto bytes = serialize(event.payload);
  write(to_text(event),
        mix(mix(mix(event.time.count(), static_cast<uint8_t>(event.status)), event.name),
            {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

void StepLog::write(std::string_view text, uint64_t contents) {
  constexpr uint64_t steps_in_full = 100'000;
  constexpr uint64_t steps_in_a_digest = 100;
  digest_ = mix(digest_, contents);
  if (++steps_ <= steps_in_full) {
    ledger_.append({text, std::to_string(digest_)});
  } else if (steps_ % steps_in_a_digest == 0) {
    ledger_.append(
        {fmt::format("the {} steps up to {}", steps_in_a_digest, text), std::to_string(digest_)});
  }
}

Trace trace(const Runner& run, uint64_t seed) {
  StepLog log;
  TrialResult result = run({.seed = seed, .steps = &log});
  return {std::move(result), log.take()};
}

std::optional<std::string> first_difference(uint64_t seed, const Trace& one, const Trace& other) {
  const auto [step, other_step] = std::ranges::mismatch(
      one.steps, other.steps,
      [](const auto& first, const auto& second) { return first.back() == second.back(); });
  const bool are_both_long = step != one.steps.end() && other_step != other.steps.end();
  if (!are_both_long && (one.result.is_cut_short || other.result.is_cut_short)) return std::nullopt;
  std::string first = name_step(one.steps, step);
  std::string second = name_step(other.steps, other_step);
  if (step == one.steps.end() && other_step == other.steps.end()) {
    if (one.result.cause == other.result.cause) return std::nullopt;
    first = name_ending(one.result);
    second = name_ending(other.result);
  }
  return fmt::format("Two runs of seed {} first differ at step {}:\n  one:   {}\n  other: {}{}",
                     seed, step - one.steps.begin() + 1, first, second,
                     first == second ? "\nThey differ in a part that is not shown." : "");
}

}  // namespace rehearse
