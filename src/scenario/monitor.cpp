#include "rehearse/scenario/internal/monitor.hpp"

#include <fmt/core.h>

#include "rehearse/message/print.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/report.hpp"

namespace rehearse::detail {

Monitor::Monitor(Verb& verb, const char* name, std::vector<Target> targets, PropertyOptions options)
    : run_(verb.run()),
      name_(name),
      where_(verb.where()),
      targets_(std::move(targets)),
      options_(std::move(options)),
      alarm_(run_.scheduler(), run_.owner(), name, [this] { miss_deadline(); }) {
  for (const Target& target : targets_) {
    verb.require_history(target, options_.since.seq);
    cursors_.push_back(target.stream().index_after(options_.since.seq));
  }
}

Property Monitor::start(Verb& verb, const std::shared_ptr<Monitor>& monitor) {
  Run& run = verb.run();
  Monitor& self = *monitor;
  run.check_at_end([monitor] { monitor->finish(); });
  for (const Target& target : self.targets_)
    target.known->stream->observe([&self] { self.catch_up(); });
  run.bus().remarks().emplace_back([&self]() -> std::string {
    if (self.is_exercised_ || self.is_over_) return "";
    return fmt::format("Note: {}, at line {}, had not been exercised.", self.title(),
                       self.where_.line());
  });
  self.catch_up();
  if (run.has_failed()) throw RunEnded{};
  return Property(monitor);
}

void Monitor::finish() {
  perform(name_, targets_.front().stream().name(), where_, [this](Verb& verb) {
    if (is_over_) return;
    const Duration now = run_.scheduler().now();
    if (deadline_ && now >= *deadline_) miss_deadline();
    if (run_.has_failed()) throw RunEnded{};
    is_over_ = true;
    alarm_.cancel();

    const char* advice = "If that is as it should be, pass .allow_inconclusive = true.";
    if (is_exercised_ || holds_in_silence())
      require_attention(verb, targets_.front(), options_.since, options_.allow_absent);
    const std::optional<std::string> open = unfinished();
    // In real time it is chance whether an answer is on its way at the end.
    if (open && run_.is_sim() && !options_.allow_inconclusive)
      verb.fail(fmt::format(" cannot tell. {}\n{}", *open, advice));
    if (!is_exercised_) {
      run_.doubt(
          where_,
          fmt::format("{} was never exercised. {}", title(), open.value_or(why_not_exercised())),
          options_.allow_inconclusive || holds_in_silence(), advice);
    } else if (open) {
      run_.doubt(where_, fmt::format("{} cannot tell. {}", title(), *open), true, advice);
    }
    if (run_.has_failed()) throw RunEnded{};
  });
}

void Monitor::violate(const std::string& text) {
  if (!std::exchange(is_over_, true)) run_.fail(where_, title() + text);
}

void Monitor::set_deadline(std::optional<Duration> time) {
  deadline_ = time;
  alarm_.cancel();
  // An event that comes exactly at the deadline has met it.
  if (time && *time < forever) alarm_.post_at(*time + Duration(1));
}

std::string Monitor::why_not_exercised() const {
  return report_no_match(run_.bus().graph(), target(0), target(0).stream().events().size());
}

void Monitor::catch_up() {
  // A predicate may log an event of its own.
  if (is_checking_) return;
  const Override checking(is_checking_, true);
  while (!is_over_) {
    const Event* next = nullptr;
    size_t index = 0;
    for (size_t i = 0; i < targets_.size(); ++i) {
      const auto& events = targets_[i].stream().events();
      if (cursors_[i] == events.size() || (next != nullptr && events[cursors_[i]].seq > next->seq))
        continue;
      next = &events[cursors_[index = i]];
    }
    if (next == nullptr) return;
    ++cursors_[index];
    if (deadline_ && next->time > *deadline_) return miss_deadline();
    try {
      check(index, *next);
    } catch (...) {
      violate(": its predicate " + describe_current_exception());
    }
  }
}

std::string Monitor::title() const {
  return fmt::format("{} {}", name_, quote(targets_.front().stream().name()));
}

}  // namespace rehearse::detail
