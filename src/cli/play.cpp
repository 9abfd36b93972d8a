#include <fmt/format.h>

#include "rehearse/bag/player.hpp"
#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/live/network.hpp"
#include "rehearse/live/standalone.hpp"

namespace rehearse::cli {

int play(const std::string& path, const Selection& selection, ReplayOptions options,
         bool on_network) {
  using namespace std::chrono_literals;
  Progress opening;
  const Bag bag(path, {.on_progress = opening.reporter("Opening")});
  opening.hide();
  options.topics = selection.topics;
  options.exclude = selection.exclude;
  if (!bag.topics().empty()) options.even_if_published = {"*"};

  std::optional<Loopback> loopback;
  if (!on_network) loopback.emplace(Network::from_environment().domain, "pass --network");
  Standalone world(complain, complain);
  Scheduler& scheduler = world.scheduler();
  Player player(world.bus(), scheduler.add_owner("the player"), bag, options,
                {.keeps_bytes = true, .on_qos_mismatch = [](const std::string& mismatch) {
                   complain(mismatch + " See --adapt-qos.");
                 }});
  // Nothing says when every node has been found.
  scheduler.wait(Standalone::is_interrupted, scheduler.now() + 1s);
  const Tracks::Audience found = player.tracks().audience();
  if (loopback && found.connected + found.connecting == 0) {
    complain("nothing on loopback subscribes. To reach other nodes, and any robot, pass --network");
  }
  const size_t needed = options.subscribers.value_or(0);
  const auto is_heard = [&] { return player.tracks().audience().connected >= needed; };
  if (!is_heard()) complain("waiting for " + count_of(needed, "subscriber"));
  scheduler.wait([&] { return is_heard() || Standalone::is_interrupted(); }, forever);
  if (Standalone::is_interrupted()) return 0;
  if (player.await_audience(0, scheduler.now() + 5s) == Stop::Deadline) {
    complain("a subscriber does not respond to discovery, and may miss the first messages");
  }

  for (const Track& track : player.tracks().all()) {
    if (!track.problem.empty()) complain("not played: " + track.problem);
  }

  Progress progress;
  player.start();
  const auto is_over = [&] {
    progress.show([&] {
      return fmt::format("Playing {} of {}", format_instant(player.position() - bag.start()),
                         format_instant(player.end() - bag.start()));
    });
    return player.is_finished() || Standalone::is_interrupted();
  };
  if (scheduler.wait(is_over, forever) == Stop::Failed) return 2;
  const Duration deadline = scheduler.now() + 30s;
  for (const Track& track : player.tracks().all()) {
    while (track.is_played() && !Standalone::is_interrupted() &&
           !track.writers.back()->await_delivery(200ms)) {
      if (scheduler.now() < deadline) continue;
      throw std::runtime_error(fmt::format("a subscriber has not received all of {}", track.name));
    }
  }
  // A best-effort subscriber acknowledges nothing, and drops what a vanished publisher sent.
  scheduler.wait(Standalone::is_interrupted, scheduler.now() + 200ms);
  return 0;
}

}  // namespace rehearse::cli
