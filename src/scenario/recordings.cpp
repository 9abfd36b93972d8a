#include "rehearse/scenario/internal/recordings.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/kernel/text.hpp"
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
    if (recordings_.empty()) return;
    for_each([&](Recording& each) {
      write_new_relations(each);
      writer_.write(*each.recorder, event, origin_ + event.time);
    });
  });
  if (settings.record_folder) {
    add(fmt::format("{}/{}.mcap", *settings.record_folder, replace_all(settings.name, "/", "_")),
        {});
  }
}

void Recordings::add(const std::string& path, RecorderOptions options) {
  for (const std::string& input : inputs_) require_apart(input, path);
  const auto outside = Strand::step_outside();
  // Virtual time waits for the disk, and a thread of the recorder's would be outside the schedule.
  options.asynchronous = options.asynchronous && settings_.world == World::Live;
  options.notes["scenario"] = settings_.name;
  options.notes["world"] = settings_.world == World::Sim ? "sim" : "live";
  options.notes["seed"] = std::to_string(settings_.seed);
  recordings_.push_back({path, options, std::make_shared<Recorder>(path, options)});
}

void Recordings::align_with(Duration time) {
  if (std::exchange(is_aligned_, true)) return;
  const Duration shift = std::max(time - bus_.scheduler().now(), Duration{}) - origin_;
  origin_ += shift;
  for_each([&](Recording& recording) {
    recording.recorder->close();
    const Bag so_far(recording.path);
    recording.options.replace = true;
    recording.recorder = std::make_shared<Recorder>(recording.path, recording.options);
    for (BagMessage message : so_far.messages()) {
      message.time += shift;
      recording.recorder->write(message);
    }
  });
}

void Recordings::note_input(const std::string& path) {
  inputs_.push_back(path);
  const auto outside = Strand::step_outside();
  for (const Recording& recording : recordings_) require_apart(path, recording.path);
}

void Recordings::note_failure(const std::string& text) {
  for_each([&](Recording& recording) {
    static const MessageType& type = text_record_type("std_msgs/msg/String", {"data"});
    write_new_relations(recording);
    recording.recorder->write("/rehearse/failure", text_record(type, {text}),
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
