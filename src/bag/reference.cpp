#include "rehearse/bag/reference.hpp"

#include <unistd.h>

#include <filesystem>

#include <fmt/format.h>

#include "rehearse/bag/recorder.hpp"
#include "rehearse/kernel/error.hpp"

namespace rehearse {
namespace {

void write_merged(Recorder& recorder, const std::optional<CompareSide>& old,
                  const CompareSide& actual) {
  std::optional<BagReader> reader = old ? std::optional(old->bag.messages()) : std::nullopt;
  const BagMessage* kept = old ? reader->next() : nullptr;
  const auto keep_through = [&](Duration time) {
    for (; kept != nullptr && kept->time <= time; kept = reader->next()) {
      if (!old->topics.contains(kept->topic->name) || !old->admits(*kept)) recorder.write(*kept);
    }
  };
  std::map<std::string, BagTopic> renamed;
  for (const BagTopic& topic : actual.bag.topics()) renamed[topic.name] = topic;
  if (old) {
    for (const auto& [own_name, name] : old->topics) renamed[name].name = own_name;
  }

  bool is_empty = true;
  for (BagMessage message : actual.bag.messages({topic_names(actual)})) {
    if (!actual.admits(message)) continue;
    if (old) message.time += old->origin - actual.origin;
    message.publish_time = message.time;
    message.topic = &renamed.at(message.topic->name);
    message.sequence = 0;
    keep_through(message.time);
    recorder.write(message);
    is_empty = false;
  }
  if (is_empty) throw UsageError("nothing would be compared: the nodes have published nothing");
  keep_through(Duration::max());
}

}  // namespace

bool has_note(const Bag& bag, const std::string& key) {
  const BagMetadata& metadata = bag.files().front().metadata;
  return metadata.contains("rehearse") && metadata.at("rehearse").contains(key);
}

bool can_update(const Bag& reference) {
  return reference.path().ends_with(".mcap") && has_note(reference, "format") &&
         is_replaceable(reference.path(), has_note(reference, reference_note));
}

void update_reference(const std::string& path, const std::optional<CompareSide>& old,
                      const CompareSide& actual) {
  if (old ? !can_update(old->bag) : !path.ends_with(".mcap")) {
    throw UsageError(
        "it cannot be updated: Rehearse did not write it, or it is a robot's recording, or no "
        ".mcap "
        "file. Keep the reference in a file of its own.");
  }
  RecorderOptions options{.notes = {{reference_note, "outputs"}}};
  if (old) options.notes = old->bag.files().front().metadata.at("rehearse");
  options.protect = options.notes.contains(reference_note);
  const std::string draft = fmt::format("{}.{}.mcap", path, getpid());
  try {
    Recorder recorder(draft, options);
    write_merged(recorder, old, actual);
    recorder.close();
    std::filesystem::rename(draft, path);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

}  // namespace rehearse
