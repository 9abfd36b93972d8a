#include "rehearse/bag/internal/rosbag2_yaml.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "rehearse/bag/internal/file.hpp"

namespace rehearse::bag {
namespace {

using namespace std::chrono_literals;

/// Distributions have written infinity as 0, as 2^31 - 1 s and as 2^63 - 1 ns.
Duration parse_qos_time(const YAML::Node& time) {
  if (!time) return forever;
  const auto seconds = time["sec"].as<uint64_t>();
  if (seconds >= INT32_MAX) return forever;
  const Duration span = std::chrono::seconds(seconds) + Duration(time["nsec"].as<uint32_t>());
  return span == 0s ? forever : span;
}

Qos parse_offer(const YAML::Node& profile) {
  const auto is = [&](const char* policy, const char* number, const char* word) {
    const auto value = profile[policy].as<std::string>("");
    return value == number || value == word;
  };
  // Discovery does not tell a recorder the depth, which it then writes as 0 and plays as 10.
  const auto depth = profile["depth"].as<size_t>(0);
  const size_t known_depth = depth > 0 ? depth : 10;
  return {.depth = is("history", "2", "keep_all") ? Qos::keep_all : known_depth,
          .reliability = is("reliability", "2", "best_effort") ? Reliability::BestEffort
                                                               : Reliability::Reliable,
          .durability = is("durability", "1", "transient_local") ? Durability::TransientLocal
                                                                 : Durability::Volatile,
          .deadline = parse_qos_time(profile["deadline"]),
          .lifespan = parse_qos_time(profile["lifespan"]),
          .liveliness = is("liveliness", "3", "manual_by_topic") ? Liveliness::ManualByTopic
                                                                 : Liveliness::Automatic,
          .lease_duration = parse_qos_time(profile["liveliness_lease_duration"])};
}

std::string write_qos_time(Duration span) {
  if (span >= forever) span = Duration::max();
  return fmt::format("\n    sec: {}\n    nsec: {}", span / 1s, (span % 1s).count());
}

void write_times(YAML::Node node, const FileSummary& file) {
  node["starting_time"]["nanoseconds_since_epoch"] = file.start.count();
  node["duration"]["nanoseconds"] = (file.end - file.start).count();
  node["message_count"] = file.count;
}

}  // namespace

std::vector<Qos> parse_offers(const std::string& yaml) try {
  std::vector<Qos> offers;
  if (yaml.size() > (1 << 20)) throw Damage("a topic's QoS is longer than the limit of 1 MiB");
  for (const YAML::Node& profile : YAML::Load(yaml)) offers.push_back(parse_offer(profile));
  return offers;
} catch (const YAML::Exception& error) {
  throw Damage(fmt::format("a topic's offered_qos_profiles is not valid: {}", error.what()));
}

std::string write_offers(const std::vector<Qos>& offers) {
  std::string yaml;
  for (const Qos& qos : offers) {
    const bool keeps_all = qos.depth == Qos::keep_all;
    yaml += fmt::format(
        "{}- history: {}\n  depth: {}\n  reliability: {}\n  durability: {}\n  deadline:{}\n"
        "  lifespan:{}\n  liveliness: {}\n  liveliness_lease_duration:{}\n"
        "  avoid_ros_namespace_conventions: false",
        yaml.empty() ? "" : "\n", keeps_all ? 2 : 1, keeps_all ? 0 : qos.depth,
        qos.reliability == Reliability::Reliable ? 1 : 2, qos.is_latched() ? 1 : 2,
        write_qos_time(qos.deadline), write_qos_time(qos.lifespan),
        qos.liveliness == Liveliness::Automatic ? 1 : 3, write_qos_time(qos.lease_duration));
  }
  return yaml;
}

std::vector<std::string> parse_file_names(const std::string& yaml) try {
  const YAML::Node root = YAML::Load(yaml);
  std::vector<std::string> names;
  // Early versions put the folder's name first, and Windows writes its own separator.
  for (const std::string& path :
       root["rosbag2_bagfile_information"]["relative_file_paths"].as<std::vector<std::string>>()) {
    names.push_back(path.substr(path.find_last_of("/\\") + 1));
  }
  return names;
} catch (const YAML::Exception& error) {
  throw Damage(fmt::format("it does not list a bag's files ({}). The bag can be read without it.",
                           error.what()));
}

std::string write_bag_information(const std::vector<FileSummary>& files,
                                  const std::vector<BagTopic>& topics) {
  FileSummary whole = files.front();
  for (const FileSummary& file : std::span(files).subspan(1)) {
    whole = {"", std::min(whole.start, file.start), std::max(whole.end, file.end),
             whole.count + file.count};
  }
  YAML::Node root;
  root["version"] = 5;
  root["storage_identifier"] = "mcap";
  write_times(root, whole);
  root["topics_with_message_count"] = YAML::Node(YAML::NodeType::Sequence);
  for (const BagTopic& topic : topics) {
    YAML::Node entry;
    entry["topic_metadata"]["name"] = topic.name;
    entry["topic_metadata"]["type"] = topic.type;
    entry["topic_metadata"]["serialization_format"] = topic.encoding;
    entry["topic_metadata"]["offered_qos_profiles"] = write_offers(topic.offers);
    entry["message_count"] = topic.count;
    root["topics_with_message_count"].push_back(entry);
  }
  root["compression_format"] = "";
  root["compression_mode"] = "";
  for (const FileSummary& file : files) {
    root["relative_file_paths"].push_back(file.name);
    YAML::Node entry;
    entry["path"] = file.name;
    write_times(entry, file);
    root["files"].push_back(entry);
  }
  return YAML::Dump(root);
}

}  // namespace rehearse::bag
