#include "rehearse/scenario/verbs/bags.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/bag/player.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/schema/library.hpp"

namespace rehearse {
namespace {

bool follows_system_time(Run& run) {
  return run.is_sim() && run.settings().options.use_sim_time == SimTime::Off;
}

PlayerSetup setup_for(Run& run) {
  PlayerSetup setup;
  setup.on_qos_mismatch = [](const std::string& mismatch) {
    throw UsageError(mismatch +
                     "\nThe replay offers the recorded QoS, as ros2 bag play does. Change the "
                     "subscription, or name the topic in .adapt_qos or .exclude.");
  };
  if (run.settings().options.use_sim_time == SimTime::Manual) {
    setup.set_clock = [&run](Duration time) { run.timekeeper().set(time); };
  }
  setup.on_jump = [&run](Duration time) {
    follows_system_time(run) ? run.set_system_time(time) : run.timekeeper().expect_jump();
  };
  return setup;
}

Descriptor topic_of(const std::string& name, const MessageType& type) {
  return {.kind = EventKind::Message, .name = name, .message = &type};
}

/// Makes the topics of the bag known, so that untyped verbs work on them.
void declare_topics(Run& run, const Tracks& tracks) {
  for (const Track& track : tracks.all()) {
    if (!track.is_selected || is_part_of_action(track.name)) continue;
    const MessageType* type = track.is_played() ? track.type : nullptr;
    for (const Endpoint* publisher : run.bus().graph().find(Role::Publisher, track.name)) {
      if (track.is_left_out && publisher->message != nullptr) type = publisher->message;
    }
    if (type != nullptr) run.streams().find(topic_of(track.name, *type), track.name);
  }
}

/// What another process publishes is heard only if it is watched. On a graph that the scenario has
/// joined, that is limited to the topics of the bag.
void watch_outside_outputs(Verb& verb, const Bag& bag, const Tracks& tracks,
                           const ReplayOptions& options) {
  const TypeLibrary library(options.types);
  std::map<std::string, const MessageType*> types;
  for (const Endpoint& end : verb.graph().endpoints()) {
    if (end.is_local || !end.is_alive || end.role != Role::Publisher ||
        is_infrastructure(end.name)) {
      continue;
    }
    const auto track = std::ranges::find(tracks.all(), end.name, &Track::name);
    const bool is_in_bag = track != tracks.all().end();
    if (!is_in_bag && verb.run().settings().options.join_graph) continue;
    const MessageType* type = library.find(end.type);
    if (type == nullptr && is_in_bag && track->topic->type == end.type &&
        !track->topic->schema.empty()) {
      type = &bag.definition(*track->topic);
    }
    if (type != nullptr) types.emplace(end.name, type);
  }
  for (const auto& [name, type] : types) {
    verb.run().streams().watch(verb.run().streams().find(topic_of(name, *type), name), {});
  }
}

void await_audience(Verb& verb, Player& player, const ReplayOptions& options) {
  const bool has_node = verb.run().has_outside_peers() ||
                        std::ranges::any_of(verb.graph().endpoints(), [](const Endpoint& end) {
                          return end.is_alive && is_of_a_node(end);
                        });
  const size_t needed = options.subscribers.value_or(has_node ? 1 : 0);
  const Duration deadline = verb.scheduler().now() + verb.start_timeout(options.timeout);
  if (verb.check(player.await_audience(needed, deadline))) return;
  const Tracks::Audience audience = player.tracks().audience();
  if (audience.connecting > 0)
    verb.fail_on_timeout("A node's process does not respond to discovery.");
  std::set<std::string> played;
  std::set<std::string> wanted;
  for (const Track& track : player.tracks().all()) {
    if (track.is_played()) played.insert(track.name);
  }
  for (const Endpoint& end : verb.graph().endpoints()) {
    if (end.is_alive && end.role == Role::Subscription && is_of_a_node(end) &&
        !is_infrastructure(end.name)) {
      wanted.insert(end.name);
    }
  }
  verb.fail_on_timeout(
      fmt::format("{} of {} can hear the bag.\nIt plays: {}\nNodes subscribe to: {}\nRemap a topic "
                  "or, to replay "
                  "anyway, pass .subscribers = 0.",
                  audience.connected, count_of(needed, "subscriber"), fmt::join(played, " "),
                  wanted.empty() ? "nothing" : fmt::to_string(fmt::join(wanted, " "))));
}

void require_one_clock(Run& run, const Player& player, const ReplayOptions& options) {
  if (!options.clock) return;
  if (follows_system_time(run) && player.tracks().plays_clock()) {
    throw UsageError(
        "the bag has a /clock of its own, which the nodes would ignore. Give the scenario "
        ".use_sim_time = SimTime::External, or exclude /clock.");
  }
  for (const Outputs::Source& other : run.outputs().sources()) {
    if (!other.options.clock || other.replay.is_finished()) continue;
    throw UsageError("ROS time still follows another replay. Stop that, or pass .clock = false.");
  }
}

}  // namespace

Replay BagVerbs::replay(const std::string& path, const ReplayOptions& options,
                        const Location& where) {
  const Replay replay = perform("replay", path, where, [&](Verb& verb) {
    Run& run = verb.run();
    if (options.wait && options.loops == ReplayOptions::endless) {
      throw UsageError("an endless replay needs .wait = false");
    }
    const Bag bag = run.open_bag(path, options.types);
    if (run.is_sim() && run.has_ros()) run.streams().subscribe_to_outputs();
    verb.settle_sim();
    Owner& owner = run.scheduler().add_owner(fmt::format("the replay of {}", path));
    // A bag has its own jitter.
    owner.is_punctual = true;
    const Lease<Player> lease =
        run.holder().make<Player>(run.bus(), owner, bag, options, setup_for(run));
    Player& player = *lease.use([](Player& self) { return &self; });
    require_one_clock(run, player, options);
    await_audience(verb, player, options);
    declare_topics(run, player.tracks());
    if (run.has_outside_peers()) {
      watch_outside_outputs(verb, bag, player.tracks(), options);
      await_audience(verb, player, options);
    }

    std::map<std::string, std::string> names;
    for (const Track& track : player.tracks().all()) {
      names[track.topic->name] = track.name;
      if (!track.problem.empty())
        fmt::print("Not replayed, and no node subscribes: {}\n", track.problem);
    }
    player.start();
    run.outputs().add_source(
        {Replay(lease), path, options, bag.start(), player.begin(), player.end(), std::move(names)},
        player.rate());
    run.streams().note_stimulus();
    if (options.clock && run.is_sim()) run.recordings().align_with(player.begin());
    return Replay(lease);
  });
  if (options.wait) replay.wait(where);
  return replay;
}

void BagVerbs::record(const std::string& path, const RecorderOptions& options,
                      const Location& where) {
  perform("record", path, where, [&](Verb& verb) { verb.run().recordings().add(path, options); });
}

void Replay::wait(const Location& where) const {
  perform("replay", "", where, [this](Verb& verb) {
    if (lease_.use(std::mem_fn(&Player::is_endless))) {
      throw UsageError("an endless replay cannot be waited for");
    }
    verb.check(verb.scheduler().wait([this] { return is_finished(); }, Duration::max()));
    verb.run().streams().note_stimulus();
    verb.settle_sim();
  });
}

bool Replay::is_finished() const {
  return !lease_.use([](const Player& player) { return !player.is_finished(); });
}

void Replay::stop() const { lease_.close(); }

}  // namespace rehearse
