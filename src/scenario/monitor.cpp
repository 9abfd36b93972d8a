#include "rehearse/scenario/internal/monitor.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "rehearse/message/print.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/refutation.hpp"
#include "rehearse/scenario/internal/report.hpp"

namespace rehearse::detail {

Monitor::Monitor(Verb& verb, const char* name, std::vector<Target> targets, PropertyOptions options)
    : run_(verb.run()),
      name_(name),
      where_(verb.where()),
      targets_(std::move(targets)),
      options_(std::move(options)),
      uses_sim_time_(run_.settings().options.use_sim_time != SimTime::Off),
      start_(now()),
      alarm_(run_.scheduler(), run_.owner(), name, [this] { miss_deadline(); }) {
  for (const Target& target : targets_) verb.require_history(target, options_.since.seq);
}

Property Monitor::start(Verb& verb, const std::shared_ptr<Monitor>& monitor) {
  Run& run = verb.run();
  Monitor& self = *monitor;
  run.check_at_end([monitor] { monitor->finish(); });
  std::set<Stream*> streams;
  for (const Target& target : self.targets_) {
    Stream& stream = *target.known->stream;
    if (streams.insert(&stream).second)
      stream.observe([&self, &stream](const Event& event) { self.receive(stream, event); });
  }
  run.timekeeper().on_step([&self] {
    if (self.is_past_deadline(self.now())) self.miss_deadline();
  });
  run.bus().remarks().emplace_back([&self]() -> std::string {
    if (self.is_exercised_ || self.is_over_) return "";
    return fmt::format("Note: {}, at line {}, had not been exercised.", self.title(),
                       self.where_.line());
  });
  self.check_backlog();
  if (run.has_failed()) throw RunEnded{};
  return Property(monitor);
}

void Monitor::finish() {
  perform(name_, targets_.front().stream().name(), where_, [this](Verb& verb) {
    if (is_over_) return;
    // If sim time has never moved, only steady time can have run out.
    const bool is_on_steady_time = now().sim_clock.elapsed == start_.sim_clock.elapsed;
    if (deadline_ && is_on_steady_time && time_between(deadline_->from, now()) >= deadline_->limit)
      miss_deadline();
    if (run_.has_failed()) throw RunEnded{};
    is_over_ = true;
    alarm_.cancel();

    const char* advice = "If that is as it should be, pass .allow_inconclusive = true.";
    if (is_exercised_ || holds_in_silence())
      require_attention(verb, targets_.front(), options_.since, options_.allow_absent);
    if (holds_in_silence() && !options_.allow_untaken)
      require_inputs_taken(verb, targets_.front(), {});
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

Moment Monitor::now() const { return {run_.scheduler().now(), run_.bus().log().sim_clock()}; }

void Monitor::set_deadline(const Moment& from, Duration limit) {
  clear_deadline();
  deadline_ = {from, limit};
  // An event that comes exactly at the deadline has met it.
  if (!uses_sim_time_ && limit < forever) alarm_.post_at(from.steady + limit + Duration(1));
}

void Monitor::clear_deadline() {
  deadline_.reset();
  alarm_.cancel();
}

bool Monitor::is_past_deadline(const Moment& moment) const {
  if (!deadline_ || is_over_) return false;
  const Moment& from = deadline_->from;
  return (uses_sim_time_ ? moment.sim_clock.elapsed - from.sim_clock.elapsed
                         : moment.steady - from.steady) > deadline_->limit;
}

std::string Monitor::why_not_exercised() const {
  return report_no_match(run_.bus().graph(), target(0), target(0).stream().events().size());
}

void Monitor::check_backlog() {
  std::map<uint64_t, std::pair<const Stream*, Event>> backlog;
  for (const Target& target : targets_) {
    const Stream& stream = target.stream();
    for (size_t i = stream.index_after(options_.since.seq); i < stream.events().size(); ++i)
      backlog.try_emplace(stream.events()[i].seq, &stream, stream.events()[i]);
  }
  for (const auto& [seq, entry] : backlog) receive(*entry.first, entry.second);
  if (is_past_deadline(now())) miss_deadline();
}

void Monitor::receive(const Stream& stream, const Event& event) {
  if (is_over_) return;
  pending_.emplace_back(&stream, event);
  if (pending_.size() > 1) return;
  for (; !pending_.empty(); pending_.pop_front()) {
    const auto& [its_stream, next] = pending_.front();
    if (is_past_deadline(moment_of(next))) miss_deadline();
    for (size_t index = targets_.size(); index-- > 0 && !is_over_;) {
      try {
        if (&targets_[index].stream() == its_stream) check(index, next);
      } catch (...) {
        violate(": its predicate " + describe_current_exception());
      }
    }
  }
}

std::string Monitor::title() const {
  return fmt::format("{} {}", name_, quote(targets_.front().stream().name()));
}

}  // namespace rehearse::detail
