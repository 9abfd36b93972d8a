#include "rehearse/bag/bag.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rehearse/bag/internal/contents.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/message/cdr.hpp"
#include "rehearse/message/convert.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace detail {

BagContents::BagContents(std::string bag_path, BagOptions options)
    : path(std::move(bag_path)),
      on_progress(std::move(options.on_progress)),
      library_(options.types) {
  if (!on_progress) on_progress = [](double /*done*/) {};
  for (bag::StoredFile& file : bag::open_files(path, on_progress)) {
    add_topics(std::move(file.topics));
    for (bag::Segment& segment : file.segments) {
      start = parts.empty() ? segment.start : std::min(start, segment.start);
      end = std::max(end, segment.end);
      parts.push_back({std::move(segment), files.size()});
    }
    files.push_back(std::move(file.about));
  }
  known_.resize(topics.size());
}

/// A topic has a channel in each file, and with some writers one for each publisher.
void BagContents::add_topics(std::vector<BagTopic> own) {
  std::vector<uint32_t>& indexes = topics_of_file.emplace_back();
  for (BagTopic& topic : own) {
    // rosbag2 writes this when it could not find the definition, and for a service that holds no
    // other type.
    if (topic.schema_encoding == "unknown")
      topic.schema_encoding = topic.schema.find("\nSRV: ") != std::string::npos ? "ros2msg" : "";
    const auto [first, last] = by_name_.equal_range(topic.name);
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      const BagTopic& other = topics[entry.second];
      return other.type == topic.type && other.encoding == topic.encoding &&
             other.schema == topic.schema;
    });
    if (same == last) {
      indexes.push_back(by_name_.emplace(topic.name, topics.size())->second);
      topics.push_back(std::move(topic));
    } else {
      indexes.push_back(same->second);
      topics[same->second].count += topic.count;
      if (topic.offers.size() > topics[same->second].offers.size()) {
        topics[same->second].offers = std::move(topic.offers);
      }
    }
  }
}

void BagContents::refuse(const BagTopic& topic, const std::string& cause) const {
  throw BagError(fmt::format("{}: topic {}: {}", path, quote(topic.name), cause));
}

const MessageType* BagContents::stated_definition(const BagTopic& topic) const {
  if (topic.encoding != "cdr") {
    refuse(topic, fmt::format("its messages are in {}, not CDR", quote(topic.encoding)));
  }
  // An empty schema is right only for a message with no fields, and writers also use it for none.
  if (topic.schema_encoding.empty() || topic.schema.empty()) {
    const MessageType* known = library_.find(topic.type);
    if (known != nullptr || topic.schema_encoding != "ros2msg") return known;
  }
  try {
    return &parse_schema(topic.type, topic.schema_encoding, topic.schema);
  } catch (const SchemaError& error) {
    // rosbag2 mixes .msg text and IDL in the schemas of some services.
    const bool is_of_a_service = topic.type.ends_with("_Event");
    if (const MessageType* known = is_of_a_service ? library_.find(topic.type) : nullptr)
      return known;
    refuse(topic, fmt::format("the schema of {} is not valid: {}", topic.type, error.what()));
  }
}

const MessageType& BagContents::definition(const BagTopic& topic) const {
  const MessageType*& type = known_.at(index_of(topic)).definition;
  if (type != nullptr) return *type;
  type = stated_definition(topic);
  if (type == nullptr) try {
      return library_.get(topic.type);
    } catch (const SchemaError& error) {
      refuse(topic,
             fmt::format("the bag stores no schema for {}, and {}. Name a folder of .msg files "
                         "with .types or --types, or source the workspace.",
                         topic.type, error.what()));
    }
  // A recorder stores its own machine's definition, which need not be the one that was published.
  const MessageType* known = library_.find(topic.type);
  if (known != nullptr && find_type_difference({*type, ""}, {*known, ""}) &&
      !fits_first_message(topic, *type) && fits_first_message(topic, *known)) {
    type = known;
  }
  return *type;
}

bool BagContents::fits_first_message(const BagTopic& topic, const MessageType& type) const try {
  for (const BagMessage& message : read_messages(shared_from_this(), {{{topic.name}}})) {
    if (message.topic == &topic) return static_cast<bool>(deserialize(type, message.bytes));
  }
  return true;
} catch (const MalformedPayload&) {
  return false;
}

void BagContents::require_readable_as(const BagTopic& topic, const MessageType& type) const try {
  Known& known = known_.at(index_of(topic));
  if (known.readable_as == &type) return;
  const bool needs_no_schema = type.is_opaque() && topic.encoding == "cdr";
  const MessageType* stated = needs_no_schema ? nullptr : stated_definition(topic);
  if (stated != nullptr) {
    require_same_definition(*stated, type);
  } else if (full_type_name(topic.type) != type.name()) {
    refuse(topic, fmt::format("its type is {}, not {}", topic.type, type.name()));
  }
  known.readable_as = &type;
} catch (const UsageError& error) {
  refuse(topic, error.what());
}

}  // namespace detail

namespace {

AnyMessage decode_bytes(const BagMessage& message, const MessageType& type) try {
  return deserialize(type, message.bytes);
} catch (const MalformedPayload& error) {
  message.bag->refuse(*message.topic,
                      fmt::format("the message at {} is {}",
                                  format_instant(message.time - message.bag->start), error.what()));
}

}  // namespace

AnyMessage BagMessage::decode() const { return decode_bytes(*this, bag->definition(*topic)); }

AnyMessage BagMessage::decode_as(const MessageType& type) const {
  bag->require_readable_as(*topic, type);
  return decode_bytes(*this, type);
}

Bag::Bag(const std::string& path, BagOptions options)
    : contents_(std::make_shared<detail::BagContents>(path, std::move(options))) {}

const std::string& Bag::path() const { return contents_->path; }
const std::vector<BagFile>& Bag::files() const { return contents_->files; }
const std::vector<BagTopic>& Bag::topics() const { return contents_->topics; }
Duration Bag::start() const { return contents_->start; }
Duration Bag::end() const { return contents_->end; }

uint64_t Bag::count() const {
  uint64_t count = 0;
  for (const BagTopic& topic : topics()) count += topic.count;
  return count;
}

std::optional<std::string> Bag::truncation() const {
  const auto cut = std::ranges::find_if(files(), &BagFile::is_truncated);
  if (cut == files().end()) return std::nullopt;
  return cut->path + " is truncated: its recorder did not finish it, or a copy was cut short";
}

const MessageType& Bag::definition(const BagTopic& topic) const {
  return contents_->definition(topic);
}

void Bag::require_readable_as(const BagTopic& topic, const MessageType& type) const {
  contents_->require_readable_as(topic, type);
}

BagReader Bag::messages(const BagSelection& selection) const {
  return detail::read_messages(contents_, selection);
}

std::vector<std::string> topic_names(const Bag& bag) {
  std::vector<std::string> names;
  for (const BagTopic& topic : bag.topics()) names.push_back(topic.name);
  return names;
}

}  // namespace rehearse
