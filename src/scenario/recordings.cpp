#include "rehearse/scenario/internal/recordings.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/message/text_record.hpp"
#include "rehearse/topology/recorded.hpp"

namespace rehearse {
namespace {

void require_apart(const std::string& input, const std::string& recording) {
  if (std::error_code ignored; !std::filesystem::equivalent(input, recording, ignored)) return;
  throw UsageError(
      fmt::format("the scenario both reads and records {}. Keep its bags apart from "
                  "its recordings.",
                  input));
}

}  // namespace

Recordings::Recordings(Bus& bus, const Settings& settings,
                       std::function<void(const std::string&)> fail)
    : bus_(bus),
      settings_(settings),
      fail_(std::move(fail)),
      writer_(bus.graph()),
      origin_(bus.scheduler().system_now() - bus.scheduler().now()) {
  bus.log().add_sink([this](const Event& event) {
    time_ = event.time;
    if (!recordings_.empty()) for_each([&](Recording& each) { write(each, event); });
  });
  if (settings.evidence) open(settings.evidence->path, {.notes = settings.evidence->notes});
  if (const std::optional<std::string> path = settings.recording_path()) add(*path, {});
}

void Recordings::add(const std::string& path, const RecorderOptions& options) {
  const auto outside = Strand::step_outside();
  for (const std::string& input : inputs_) require_apart(input, path);
  if (!settings_.is_repeat) open(path, options);
}

void Recordings::open(const std::string& path, RecorderOptions options) {
  const auto outside = Strand::step_outside();
  // Virtual time waits for the disk, and a thread of the recorder's would be outside the schedule.
  options.asynchronous = options.asynchronous && settings_.world == World::Live;
  options.notes["scenario"] = settings_.name;
  options.notes["world"] = settings_.world == World::Sim ? "sim" : "live";
  options.notes["origin"] = std::to_string(origin_.count());
  options.notes["seed"] = std::to_string(settings_.trial.seed);
  recordings_.push_back(
      {path, options, std::make_shared<Recorder>(path, options), Routes(bus_.graph())});
}

void Recordings::write(Recording& recording, const Event& event) {
  // Nobody asked for this recording, so a camera must not fill the disk with it.
  constexpr size_t most_evidence = size_t{256} << 20;
  constexpr size_t small_message = 4096;
  if (settings_.evidence) {
    const size_t bytes = event.payload.type().footprint(event.payload.data());
    if (bytes > small_message) {
      evidence_bytes_ += bytes;
      if (evidence_bytes_ > most_evidence) return;
    }
  }
  write_new_relations(recording);
  if (const std::optional<AnyMessage> route = recording.routes.follow(event))
    recording.recorder->write(route_topic, *route, origin_ + event.time);
  writer_.write(*recording.recorder, event, origin_ + event.time);
}

void Recordings::align_with(Duration time) {
  if (std::exchange(is_aligned_, true)) return;
  const Duration shift = std::max(time - bus_.scheduler().now(), Duration{}) - origin_;
  origin_ += shift;
  for_each([&](Recording& recording) {
    recording.recorder->close();
    const Bag so_far(recording.path);
    recording.options.replace = true;
    recording.options.notes["origin"] = std::to_string(origin_.count());
    recording.recorder = std::make_shared<Recorder>(recording.path, recording.options);
    for (BagMessage message : so_far.messages()) {
      message.time += shift;
      message.publish_time += shift;
      recording.recorder->write(message);
    }
  });
}

void Recordings::note_input(const std::string& path) {
  inputs_.push_back(path);
  const auto outside = Strand::step_outside();
  for (const Recording& recording : recordings_) require_apart(path, recording.path);
}

void Recordings::note_detour(const Link& link, const Links::Dispatch& sent, bool is_lost) {
  if (recordings_.empty() || bus_.scheduler().halted()) return;
  const auto write_detour = [&](Recording& recording) {
    const Duration now = bus_.scheduler().now();
    recording.recorder->write(
        detour_topic,
        text_record(detour_type(),
                    {link.to.name, std::string(to_text(link.kind)), link.from.owner, link.to.owner,
                     is_lost ? "lost" : "late", std::to_string((now - sent.time).count()),
                     std::to_string(sent.seq)}),
        origin_ + now);
  };
  // By reference, since a copy would be allocated on the run's heap.
  for_each(std::ref(write_detour));
}

void Recordings::note_failure(const std::string& text) {
  for_each([&](Recording& recording) {
    static const MessageType& type = text_record_type("std_msgs/msg/String", {"data"});
    write_new_relations(recording);
    recording.recorder->write(failure_topic, text_record(type, {text}),
                              origin_ + bus_.scheduler().now());
  });
}

void Recordings::close() {
  for_each([this](Recording& recording) {
    write_new_relations(recording);
    // Another process's node may be named only some time after its endpoints are found.
    for (const Endpoint& endpoint : bus_.graph().endpoints()) {
      if (const auto relation = endpoint.is_local ? std::nullopt : relation_of(endpoint))
        write_relation(*recording.recorder, *relation, origin_ + time_);
    }
    recording.recorder->close();
  });
  recordings_.clear();
}

void Recordings::write_new_relations(Recording& recording) {
  while (recording.relations < relations_.size())
    write_relation(*recording.recorder, relations_[recording.relations++], origin_ + time_);
  while (recording.endpoints < bus_.graph().endpoints().size()) {
    const Endpoint& endpoint = bus_.graph().endpoints()[recording.endpoints++];
    if (const auto relation = endpoint.is_local ? relation_of(endpoint) : std::nullopt)
      write_relation(*recording.recorder, *relation, origin_ + time_);
  }
}

void Recordings::for_each(const std::function<void(Recording&)>& work) {
  std::string problem;
  {
    // Addresses decide the order of callbacks, so recording must leave the run's heap as it is.
    const auto outside = Strand::step_outside();
    recordings_.remove_if([&](Recording& recording) {
      try {
        work(recording);
        return false;
      } catch (const std::runtime_error& error) {
        problem = error.what();
        return true;
      }
    });
  }
  if (!problem.empty()) fail_("the recording failed: " + problem);
}

}  // namespace rehearse
