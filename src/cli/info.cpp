#include <algorithm>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/events/log.hpp"

namespace rehearse::cli {
namespace {

using Json = nlohmann::ordered_json;

const char* reliability_of(const Qos& qos) {
  return qos.reliability == Reliability::Reliable ? "reliable" : "best_effort";
}

const char* durability_of(const Qos& qos) {
  return qos.is_latched() ? "transient_local" : "volatile";
}

std::string info_as_json(const Bag& bag) {
  Json files = Json::array();
  for (const BagFile& file : bag.files()) {
    Json attachments = Json::array();
    for (const BagAttachment& each : file.attachments) {
      attachments.push_back(
          {{"name", each.name}, {"media_type", each.media_type}, {"size", each.size}});
    }
    files.push_back({{"path", file.path},
                     {"storage", file.storage},
                     {"size", file.size},
                     {"truncated", file.is_truncated},
                     {"metadata", file.metadata},
                     {"attachments", attachments}});
  }
  Json topics = Json::array();
  for (const BagTopic& topic : bag.topics()) {
    Json offers = Json::array();
    for (const Qos& qos : topic.offers) {
      offers.push_back({{"reliability", reliability_of(qos)}, {"durability", durability_of(qos)}});
    }
    topics.push_back({{"name", topic.name},
                      {"type", topic.type},
                      {"count", topic.count},
                      {"encoding", topic.encoding},
                      {"schema_encoding", topic.schema_encoding},
                      {"qos", offers}});
  }
  const Json whole{{"path", bag.path()},
                   {"messages", bag.count()},
                   {"start", bag.start().count()},
                   {"end", bag.end().count()},
                   {"duration", (bag.end() - bag.start()).count()},
                   {"truncated", bag.truncation().has_value()},
                   {"topics", topics},
                   {"files", files}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string describe_files(const Bag& bag) {
  std::string text;
  for (const BagFile& file : bag.files()) {
    text += fmt::format("File:      {} ({}, {}{})\n", file.path, file.storage,
                        format_bytes(file.size), file.is_truncated ? ", truncated" : "");
    for (const BagAttachment& each : file.attachments) {
      text += fmt::format("Attached:  {} ({})\n", each.name, format_bytes(each.size));
    }
  }
  BagMetadata metadata = bag.files().front().metadata;
  if (auto& notes = metadata["rehearse"]; notes.contains("scenario")) {
    text += fmt::format("Scenario:  {} ({}, seed {})\n", notes["scenario"], notes["world"],
                        notes["seed"]);
  }
  return text;
}

std::string info_as_text(const Bag& bag) {
  std::string text = describe_files(bag);
  if (bag.count() > 0) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(bag.start());
    text += fmt::format("Start:     {:%F %T} UTC ({}.{:09})\nDuration:  {}\n",
                        fmt::gmtime(seconds.count()), seconds.count(),
                        (bag.start() - seconds).count(), format_instant(bag.end() - bag.start()));
  }
  text += fmt::format("Messages:  {}\n", bag.count());
  std::vector<BagTopic> topics = bag.topics();
  std::ranges::stable_sort(topics, {}, &BagTopic::name);
  size_t width = 0;
  for (const BagTopic& topic : topics)
    width = std::max(width, std::min<size_t>(topic.name.size(), 60));
  if (!topics.empty()) text += "Topics:\n";
  for (const BagTopic& topic : topics) {
    text += fmt::format("  {:{}}  {:>{}}  {}{}\n", topic.name, width, topic.count,
                        std::to_string(bag.count()).size(), topic.type,
                        topic.schema_encoding.empty() ? " (no schema)" : "");
  }
  return printable(text);
}

}  // namespace

int info(const std::string& path, bool as_json) {
  Progress progress;
  const Bag bag(path, {.on_progress = progress.reporter("Opening")});
  progress.clear();
  print(as_json ? info_as_json(bag) : info_as_text(bag));
  if (const auto truncation = bag.truncation()) complain(*truncation);
  return 0;
}

}  // namespace rehearse::cli
