#include "rehearse/kernel/loop_detector.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace rehearse {

std::optional<std::string> LoopDetector::note_member(const std::string& label,
                                                     const std::string& owner) {
  constexpr uint64_t laps_to_learn_members = 2000;
  members_.insert(fmt::format("{}, in {}", label, owner));
  if (count_ < limit_ + laps_to_learn_members) return std::nullopt;
  return fmt::format(
      "a zero-time loop: more than {} callbacks caused one another while time stood still\n\n"
      "In the loop:\n  {}\n\nIf this work does end, raise the scenario's .zero_time_limit.",
      limit_, fmt::join(members_, "\n  "));
}

}  // namespace rehearse
