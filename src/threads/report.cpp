#include "rehearse/threads/report.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/threads/stack.hpp"

namespace rehearse {
namespace {

/// The spare threads of an executor queue on a mutex behind the one that waits for work.
bool is_idle(const Strand& strand) {
  const Strand* holder = strand.holder();
  const bool is_spare = holder != nullptr && &holder->owner() == &strand.owner() &&
                        holder->obstacle() && holder->obstacle()->is_idle;
  return strand.obstacle()->is_idle || is_spare;
}

std::string report_threads(const Scheduler& scheduler, const char* title,
                           const std::function<bool(const Strand&)>& is_wanted) {
  constexpr size_t most_threads = 16;
  std::string text;
  size_t count = 0;
  for (const std::shared_ptr<Strand>& strand : scheduler.strands()) {
    if (!strand->obstacle() || !is_wanted(*strand)) continue;
    if (++count > most_threads) return text + "\n  ...";

    Stack stack;
    strand->visit([&stack] { stack = current_stack(); });
    const Strand* holder = strand->holder();
    text += fmt::format("{}\n  {} has waited since {} for {}{}{}", count == 1 ? title : "",
                        strand->name(), format_instant(strand->blocked_since()),
                        strand->obstacle()->what,
                        holder != nullptr ? ", which depends on " + holder->name() : "",
                        describe_stack(stack, "      "));
  }
  return text;
}

}  // namespace

std::string report_blocked_threads(const Scheduler& scheduler) {
  return report_threads(scheduler, "Blocked threads:", [](const Strand& strand) {
    // While the scenario's own thread is blocked, even for a time, the scenario cannot go on.
    return strand.is_on_driver() || !(strand.has_deadline() || is_idle(strand));
  });
}

std::string report_sleeping_threads(const Scheduler& scheduler, const Owner& owner) {
  return report_threads(scheduler, "Threads that wait with a timeout:", [&](const Strand& strand) {
    return &strand.owner() == &owner && strand.has_deadline();
  });
}

}  // namespace rehearse
