#include "rehearse/scenario/verbs/time.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/bus/stamp.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;

void run_for(Verb& verb, Duration span) {
  verb.check(verb.scheduler().sleep_until(verb.scheduler().now() + span));
  // Real work takes time, so what the last instant set off may still be queued.
  if (!verb.run().is_sim() && verb.scheduler().can_wait())
    verb.check(verb.scheduler().wait([] { return false; }, {}));
}

void note_poll(Verb& verb) {
  if (verb.run().is_sim()) Strand::current()->note_poll(cost_of_a_read);
}

void require_manual_time(Verb& verb) {
  const SimTime mode = verb.run().settings().options.use_sim_time;
  if (mode == SimTime::Manual) return;
  throw UsageError(mode == SimTime::External
                       ? "with SimTime::External only the publisher of /clock can move ROS time"
                       : "it needs .use_sim_time = SimTime::Manual");
}

/// Lets the nodes act on the last `/clock` message.
void let_nodes_follow(Verb& verb, const ClockOptions& options) {
  if (verb.run().is_sim()) {
    verb.check(verb.scheduler().settle());
  } else {
    run_for(verb, require_non_negative(options.pause, "pause"));
  }
}

/// A process that has not found `/clock` yet would miss the steps, and its timers with them.
void await_followers(Verb& verb, const ClockOptions& options) {
  Run& run = verb.run();
  const bool has_process = std::ranges::any_of(run.processes(), &detail::LaunchedProcess::is_alive);
  const size_t needed =
      options.subscribers.value_or((has_process ? 1 : 0) + (run.is_sim() ? 0 : run.hosted_nodes()));
  verb.start_timeout(options.timeout);
  const auto has_them = [&] { return run.timekeeper().outside_followers() >= needed; };
  if (!has_them() && !verb.wait(has_them)) {
    verb.fail_on_timeout(
        fmt::format("{} of {} other processes follow /clock. Start ROS 2 nodes with --ros-args -p "
                    "use_sim_time:=true, or pass .subscribers = 0.",
                    run.timekeeper().outside_followers(), needed));
  }
  run.timekeeper().greet_followers();
  let_nodes_follow(verb, options);
}

}  // namespace

Duration TimeVerbs::now(const Location& where) {
  return perform("now", "", where, [](Verb& verb) {
    note_poll(verb);
    return verb.scheduler().now();
  });
}

Duration TimeVerbs::sim_time(const Location& where) {
  return perform("sim_time", "", where, [](Verb& verb) {
    note_poll(verb);
    return verb.run().timekeeper().clock().now();
  });
}

builtin_interfaces::msg::Time TimeVerbs::stamp(const Location& where) {
  return perform("stamp", "", where,
                 [](Verb& verb) { return to_stamp(verb.run().timekeeper().clock().now()); });
}

void TimeVerbs::sleep_for(Span span, const Location& where) {
  perform("sleep_for", "", where,
          [&](Verb& verb) { run_for(verb, require_non_negative(span, "duration")); });
}

void TimeVerbs::advance_time(Span span, const ClockOptions& options, const Location& where) {
  perform("advance_time", "", where, [&](Verb& verb) {
    Run& run = verb.run();
    require_non_negative(span, "duration");
    const Duration step =
        require_positive(options.step.value_or(run.is_sim() ? 1ms : 10ms), "step");
    if (run.settings().options.use_sim_time == SimTime::Off) return run_for(verb, span);
    require_manual_time(verb);

    const RosClock& clock = run.timekeeper().clock();
    to_stamp(clock.now() + Duration(span));
    await_followers(verb, options);
    // Another thread may be moving the clock too, and then both spans count.
    for (Duration left = span; left > Duration{}; left -= step) {
      run.timekeeper().set(clock.now() + std::min(step, left));
      run.streams().note_stimulus();
      let_nodes_follow(verb, options);
    }
  });
}

void TimeVerbs::set_time(Span time, const ClockOptions& options, const Location& where) {
  perform("set_time", "", where, [&](Verb& verb) {
    require_non_negative(time, "time");
    require_manual_time(verb);
    await_followers(verb, options);
    verb.run().timekeeper().set(time);
    verb.run().streams().note_stimulus();
    let_nodes_follow(verb, options);
  });
}

void TimeVerbs::settle(const SettleOptions& options, const Location& where) {
  perform("settle", "", where, [&](Verb& verb) {
    const Duration deadline = verb.scheduler().now() + verb.start_timeout(options.timeout);
    const Duration quiet = require_non_negative(options.quiet, "quiet period");
    if (verb.run().is_sim()) return (void)verb.check(verb.scheduler().settle());

    const EventLog& log = verb.run().bus().log();
    do {
      const uint64_t last = log.last_seq();
      const auto is_disturbed = [&] { return log.last_seq() != last; };
      if (!verb.check(verb.scheduler().wait(is_disturbed, verb.scheduler().now() + quiet))) return;
    } while (verb.scheduler().now() < deadline);
    verb.fail_on_timeout(fmt::format("Events never paused for {}.", format_span(quiet)));
  });
}

void TimeVerbs::eventually(const std::function<bool()>& predicate, const EventuallyOptions& options,
                           const Location& where) {
  perform("eventually", "", where, [&](Verb& verb) {
    Scheduler& scheduler = verb.scheduler();
    const Duration deadline = scheduler.now() + verb.start_timeout(options.timeout);
    const Duration interval = require_positive(options.interval, "interval");
    for (bool is_over = false; !scheduler.unlocked(predicate);) {
      if (is_over) verb.fail_on_timeout("The predicate never held.");
      const bool stirred =
          verb.check(scheduler.wait_for_activity(std::min(scheduler.now() + interval, deadline)));
      is_over = scheduler.now() >= deadline && (!stirred || !scheduler.is_virtual());
    }
  });
}

}  // namespace rehearse
