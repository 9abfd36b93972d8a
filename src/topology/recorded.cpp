#include "rehearse/topology/recorded.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "rehearse/bag/internal/rosbag2_yaml.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/message/text_record.hpp"

namespace rehearse {
namespace {

constexpr std::array<std::string_view, 12> kind_names{
    "is",      "depends on", "awaits ready", "runs on",    "staffs", "provides",
    "borrows", "consumes",   "publishes",    "subscribes", "serves", "calls"};

const MessageType& relation_type() {
  static const MessageType& type = text_record_type(
      "rehearse_msgs/msg/Relation", {"node", "relation", "name", "type", "qos", "side"});
  return type;
}

Relation parse_relation(const AnyMessage& record) {
  const auto* kind = std::ranges::find(kind_names, text_at(record, 1));
  if (kind == kind_names.end())
    throw std::runtime_error(quote(text_at(record, 1)) + " is not a relation");
  const std::vector<Qos> qos = bag::parse_offers(text_at(record, 4));
  return {.node = text_at(record, 0),
          .kind = static_cast<Relation::Kind>(kind - kind_names.begin()),
          .name = text_at(record, 2),
          .type = text_at(record, 3),
          .qos = qos.empty() ? Qos() : qos.front(),
          .is_of_the_test = text_at(record, 5) == "test"};
}

}  // namespace

void write_relation(Recorder& recorder, const Relation& relation, Duration time) {
  recorder.write(
      topology_topic,
      text_record(relation_type(),
                  {relation.node, std::string(kind_names.at(static_cast<size_t>(relation.kind))),
                   relation.name, relation.type,
                   relation.qos == Qos() ? "" : bag::write_offers({relation.qos}),
                   relation.is_of_the_test ? "test" : "system"}),
      time);
}

Topology topology_of(const Bag& bag) {
  if (std::ranges::count(bag.topics(), topology_topic, &BagTopic::name) == 0) {
    throw BagError(
        fmt::format("{} does not say who publishes and who subscribes. Only a scenario's recording "
                    "does, on {}: "
                    "run it with REHEARSE_RECORD=DIR.",
                    bag.path(), topology_topic));
  }
  Topology topology;
  for (const BagMessage& message : bag.messages({.topics = {{topology_topic}}})) {
    const AnyMessage record = message.decode_as(relation_type());
    try {
      topology.push_back(parse_relation(record));
    } catch (const std::runtime_error& error) {
      throw BagError(
          fmt::format("{}: {} is damaged: {}", bag.path(), topology_topic, error.what()));
    }
  }
  return topology;
}

}  // namespace rehearse
