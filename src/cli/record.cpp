#include <map>
#include <memory>

#include <fmt/format.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/bus/topic.hpp"
#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/events/log.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/live/standalone.hpp"
#include "rehearse/message/cdr.hpp"
#include "rehearse/schema/library.hpp"

namespace rehearse::cli {
namespace {

/// Records each selected topic as its publishers appear, without decoding a message. `note_loss` is
/// told of anything selected that the recording lacks.
class GraphRecorder {
 public:
  GraphRecorder(Bus& bus, const Selection& selection, const TypeLibrary& library,
                Recorder& recorder, Standalone::Report warn, Standalone::Report note_loss)
      : bus_(bus),
        selection_(selection),
        library_(library),
        recorder_(recorder),
        warn_(std::move(warn)),
        note_loss_(std::move(note_loss)),
        origin_(bus.scheduler().system_now() - bus.scheduler().now()),
        listener_(bus.graph(), bus.scheduler(), bus.scheduler().root_owner(), "a new topic",
                  [this] { follow_graph(); }) {
    follow_graph();
  }

  [[nodiscard]] std::string status() const {
    return fmt::format("{} ({}) on {}", count_of(count_, "message"), format_bytes(bytes_),
                       count_of(sources_.size(), "topic"));
  }

  void report_missed_messages() const {
    for (const auto& [name, source] : sources_) {
      if (source.missed == 0) continue;
      note_loss_(fmt::format("the recording lacks {} of {}, lost on the way here",
                             count_of(source.missed, "message"), name));
    }
  }

  /// Says so if a pattern has matched no topic, or nothing has been heard.
  void warn_of_silence() const try {
    std::vector<std::string> names;
    for (const Endpoint& end : bus_.graph().endpoints()) {
      if (end.role == Role::Publisher && !end.is_local) names.push_back(end.name);
    }
    if (names.empty()) return warn_("no publisher was found. Is ROS_DOMAIN_ID that of the graph?");
    require_matches(selection_.topics, names, "the graph");
  } catch (const UsageError& error) {
    warn_(error.what());
  }

 private:
  struct Source {
    BagTopic topic;
    std::optional<Listing> listing = {};
    std::unique_ptr<Resource> tap = {};
    uint64_t missed = 0;
  };

  void follow_graph() {
    // Opening a tap adds to the list.
    for (; seen_ < bus_.graph().endpoints().size(); ++seen_) {
      const Endpoint& end = bus_.graph().endpoints()[seen_];
      if (end.role != Role::Publisher || end.is_local || end.name.empty()) continue;
      if (!is_selected(selection_.topics, selection_.exclude, end.name)) continue;
      if (is_part_of_action(end.name) && selection_.topics.empty()) continue;
      Source& source = sources_[end.name];
      if (source.topic.name.empty()) open(source, end);
      if (source.topic.type == end.type) {
        source.topic.offers.push_back(end.qos);
      } else {
        note_loss_(fmt::format("{} is recorded as {}, so its publisher of {} is not", end.name,
                               source.topic.type, end.type));
      }
    }
  }

  void open(Source& source, const Endpoint& publisher) {
    source.topic = {.name = publisher.name, .type = publisher.type, .schema_encoding = "unknown"};
    try {
      source.topic.schema = write_schema(library_.get(publisher.type));
      source.topic.schema_encoding = "ros2msg";
    } catch (const SchemaError& error) {
      warn_(fmt::format("{} is recorded with no schema: {}. See --types.", publisher.name,
                        error.what()));
    }
    const MessageType& type = MessageType::opaque(publisher.type);
    source.listing.emplace(bus_, bus_.scheduler().root_owner(),
                           watch_end(publisher.name, type, {}));
    try {
      source.tap = bus_.transport().open_tap(
          **source.listing, type,
          [this, &source](const Arrival& arrival) { write(source, arrival); });
    } catch (const UsageError& error) {
      note_loss_(fmt::format("{} cannot be recorded: {}", publisher.name, error.what()));
    }
  }

  void write(Source& source, const Arrival& arrival) {
    const std::vector<uint8_t> bytes = serialize(arrival.message);
    recorder_.write({.topic = &source.topic,
                     .time = origin_ + arrival.time,
                     .publish_time = arrival.publish_time,
                     .bytes = bytes});
    source.missed += arrival.missed;
    ++count_;
    bytes_ += bytes.size();
  }

  Bus& bus_;
  const Selection& selection_;
  const TypeLibrary& library_;
  Recorder& recorder_;
  Standalone::Report warn_;
  Standalone::Report note_loss_;
  Duration origin_;
  size_t seen_ = 0;
  uint64_t count_ = 0;
  uint64_t bytes_ = 0;
  std::map<std::string, Source> sources_;
  GraphListener listener_;
};

}  // namespace

int record(const std::string& path, const Selection& selection, RecorderOptions options,
           Duration duration) {
  Progress progress;
  bool has_lost_some = false;
  const auto warn = [&](const std::string& text) {
    progress.clear();
    complain(text);
  };
  const auto note_loss = [&](const std::string& text) {
    has_lost_some = true;
    warn(text);
  };
  const TypeLibrary library(selection.types);
  Standalone world(note_loss, note_loss);
  options.asynchronous = true;
  Recorder recorder(path, options);
  const GraphRecorder recording(world.bus(), selection, library, recorder, warn, note_loss);
  complain(fmt::format("recording to {}. Ctrl-C ends it.", path));
  const auto is_over = [&] {
    progress.show([&] { return "Recorded " + recording.status(); });
    return Standalone::is_interrupted();
  };
  world.scheduler().wait(is_over, world.scheduler().now() + require_positive(duration, "duration"));
  world.scheduler().take_mail();
  recorder.close();
  warn("recorded " + recording.status());
  recording.report_missed_messages();
  recording.warn_of_silence();
  return has_lost_some ? 2 : 0;
}

}  // namespace rehearse::cli
