#include "rehearse/cli/timeline.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "rehearse/bag/event_writer.hpp"
#include "rehearse/bus/names.hpp"
#include "rehearse/cli/json.hpp"
#include "rehearse/events/lifecycle.hpp"
#include "rehearse/events/link_fault.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/message/path.hpp"
#include "rehearse/message/text_record.hpp"
#include "rehearse/topology/recorded.hpp"
#include "rehearse/topology/routes.hpp"

namespace rehearse::cli {
namespace {

constexpr std::string_view call_suffix = "/_service_event";
constexpr const char* scenario_lane = "the scenario";

int64_t number_in(const std::string& text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A name and a kind of event, as a report would say them.
using StreamId = std::pair<std::string, std::string>;

/// From the topic or service that carries it, and "message", "request" or "response".
StreamId stream_of(const std::string& carrier, const std::string& kind) {
  static const std::map<StreamId, std::string> parts{
      {{"/_action/send_goal", "request"}, "goal"},
      {{"/_action/feedback", "message"}, "feedback"},
      {{"/_action/cancel_goal", "request"}, "cancel"},
      {{"/_action/get_result", "response"}, "result"}};
  const std::string action = public_name(carrier);
  const auto part = parts.find({carrier.substr(action.size()), kind});
  return part == parts.end() ? StreamId(carrier, kind) : StreamId(action, part->second);
}

class TimelineReader {
 public:
  TimelineReader(const Bag& bag, Duration from) : bag_(bag), from_(from) {
    const BagMetadata& metadata = bag.files().front().metadata;
    if (metadata.contains("rehearse")) timeline_.notes = metadata.at("rehearse");
    auto& notes = timeline_.notes;
    is_of_scenario_ = notes.contains("scenario");
    origin_ = notes.contains("origin") ? Duration(number_in(notes["origin"])) : bag.start();
    notes["title"] =
        is_of_scenario_
            ? notes["scenario"]
            : (std::filesystem::absolute(bag.path()) / "").parent_path().filename().string();
  }

  Timeline read(const std::vector<std::string>& topics, Duration to) {
    const Duration end = to < forever ? origin_ + to : Duration::max();
    for (const BagMessage& message : bag_.messages({.topics = topics, .to = end})) {
      time_ = message.time - origin_;
      seq_ = is_of_scenario_ ? message.sequence : 0;
      if (message.topic->name == route_topic) {
        const AnyMessage route = message.decode_as(route_type());
        routes_[{text_at(route, 0), text_at(route, 1)}] = {text_at(route, 2), text_at(route, 3)};
      } else if (time_ >= from_ || from_ == Duration{}) {
        take(message);
      }
    }
    // A process that has crashed cannot record that.
    if (timeline_.notes.contains("failure") && !has_failure_ && to >= forever) {
      seq_ = 0;
      add({"failure", "failure"}, scenario_lane);
      append_json(timeline_.notes["failure"], timeline_.payloads);
    }
    return std::move(timeline_);
  }

 private:
  void take(const BagMessage& message) {
    const std::string& topic = message.topic->name;
    if (topic == topology_topic) return;
    const AnyMessage payload = message.decode();
    if (topic.ends_with(call_suffix))
      return take_call(topic.substr(0, topic.size() - call_suffix.size()), FieldValue(payload));
    if (topic == detour_topic) {
      take_detour(message.decode_as(detour_type()));
    } else if (topic == lifecycle_topic) {
      const AnyMessage event = message.decode_as(lifecycle_type());
      const std::string& node = text_at(event, 0);
      add({describe_lifecycle(event),
           text_at(event, 1) == to_text(Change::Injected) ? "fault" : "node"},
          (node.starts_with('/') ? "node " : "node /") + node);
    } else if (topic == fault_topic) {
      const AnyMessage event = message.decode_as(link_fault_type());
      const bool has_struck = text_at(event, 1) == "struck";
      add({fmt::format("{}{} on {}", has_struck ? "" : text_at(event, 1) + ": ", text_at(event, 2),
                       text_at(event, 0)),
           "fault"},
          has_struck ? text_at(event, 4) : scenario_lane);
    } else if (topic == failure_topic) {
      add({"failure", "failure"}, scenario_lane);
      const std::string text = field(FieldValue(payload), "data").value().text();
      // The note is from before the schedule was shrunk.
      if (!std::exchange(has_failure_, true)) timeline_.notes["failure"] = text;
      return append_json(text, timeline_.payloads);
    } else {
      add_routed(stream_of(topic, "message"));
    }
    append_brief_json(FieldValue(payload), timeline_.payloads);
  }

  static std::optional<FieldValue> field(const FieldValue& message, const char* path) {
    const FieldPath way(path);
    (void)way.check(message.shape());
    return way.find_in(message);
  }

  void take_call(const std::string& service, const FieldValue& event) {
    // Those of service_msgs/msg/ServiceEventInfo.
    const bool is_request = field(event, "info.event_type").value().number() < 2;
    StreamId stream = stream_of(service, is_request ? "request" : "response");
    if (is_of_scenario_ && is_part_of_action(stream.first)) {
      // A scenario records only the goals that are refused, and a request with each result.
      if (is_request) return;
      stream = {public_name(service), "rejected"};
    }
    add_routed(stream);
    append_brief_json(field(event, is_request ? "request[0]" : "response[0]").value_or(event),
                      timeline_.payloads);
  }

  void take_detour(const AnyMessage& detour) {
    const StreamId stream = stream_of(text_at(detour, 0), text_at(detour, 1));
    const std::string& from = text_at(detour, 2);
    const std::string& to = text_at(detour, 3);
    const auto after = static_cast<uint32_t>(number_in(text_at(detour, 6)));
    int64_t before = last_item(numbered_, after);
    // A request is logged as it arrives, and all else as it is sent.
    if (text_at(detour, 1) == "request") {
      if (text_at(detour, 4) == "late") arrived_.emplace(stream, from, to);
    } else if (const int64_t sent = last_item(by_stream_[stream], after); sent >= 0) {
      before = sent;
      uint32_t& audience = timeline_.items[sent].audience;
      std::vector<uint32_t> lanes = timeline_.audiences.values()[audience];
      std::erase(lanes, lane_of(to));
      audience = timeline_.audiences.index_of(lanes);
    }
    const Timeline::Item::Source source{lane_of(from),
                                        time_ - Duration(number_in(text_at(detour, 5))), before};
    const std::string name =
        stream.second == "message" ? stream.first : stream.first + " " + stream.second;
    add({name, text_at(detour, 4) == "late" ? "late" : "lost"}, to).source = source;
  }

  /// The last of `indexes` whose seq is at most `seq`, or -1.
  [[nodiscard]] int64_t last_item(const std::vector<uint32_t>& indexes, uint32_t seq) const {
    const auto next = std::ranges::upper_bound(
        indexes, seq, {}, [this](uint32_t index) { return timeline_.items[index].seq; });
    return next == indexes.begin() ? int64_t{-1} : int64_t{*std::prev(next)};
  }

  void add_routed(const StreamId& stream) {
    by_stream_[stream].push_back(timeline_.items.size());
    const auto route = routes_.find(stream);
    if (route == routes_.end()) return (void)add(stream, stream.first);
    const auto& [from, to] = route->second;
    if (const auto late = arrived_.find({stream, from, to}); late != arrived_.end()) {
      arrived_.erase(late);
      return (void)add(stream, to);
    }
    Timeline::Item& item = add(stream, from);
    std::vector<uint32_t> lanes;
    for (const std::string_view receiver : lines_of(to))
      lanes.push_back(lane_of(std::string(receiver)));
    item.audience = timeline_.audiences.index_of(lanes);
  }

  uint32_t lane_of(const std::string& owner) {
    return timeline_.lanes.index_of(owner.empty() ? "another process" : owner);
  }

  /// Its payload must be appended next.
  Timeline::Item& add(const StreamId& stream, const std::string& owner) {
    constexpr size_t most_items = 1'000'000;
    constexpr size_t most_bytes = size_t{256} << 20;
    if (timeline_.items.size() == most_items || timeline_.payloads.size() > most_bytes) {
      throw BagError(fmt::format(
          "{}: a page holds {} events or 256 MiB, and is full at {}. Choose a part with --topic, "
          "--exclude, --from or --to.",
          bag_.path(), most_items, format_instant(time_)));
    }
    if (!timeline_.items.empty()) timeline_.payloads += '\n';
    if (seq_ != 0) numbered_.push_back(timeline_.items.size());
    return timeline_.items.emplace_back(Timeline::Item{
        time_, timeline_.words.index_of(stream.second), timeline_.words.index_of(stream.first),
        lane_of(owner), timeline_.audiences.index_of({}), seq_});
  }

  const Bag& bag_;
  Duration from_;
  Timeline timeline_;
  bool is_of_scenario_;
  bool has_failure_ = false;
  Duration origin_;
  /// Of the message that is being read.
  Duration time_{};
  uint32_t seq_ = 0;
  /// The sender, and the receivers.
  std::map<StreamId, std::pair<std::string, std::string>> routes_;
  /// Indexes of items.
  std::map<StreamId, std::vector<uint32_t>> by_stream_;
  std::vector<uint32_t> numbered_;
  /// Late requests, whose arrows have been drawn already.
  std::multiset<std::tuple<StreamId, std::string, std::string>> arrived_;
};

}  // namespace

Timeline read_timeline(const Bag& bag, const std::vector<std::string>& topics, Duration from,
                       Duration to) {
  return TimelineReader(bag, from).read(topics, to);
}

}  // namespace rehearse::cli
