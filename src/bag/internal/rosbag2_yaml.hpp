#pragma once

// The YAML in rosbag2's bags. What reads it throws Damage.

#include <string>
#include <string_view>
#include <vector>

#include "rehearse/bag/bag.hpp"

namespace rehearse::bag {

/// From a topic's `offered_qos_profiles`, whose policies are numbers up to Iron and then words.
std::vector<Qos> parse_offers(const std::string& yaml);
std::string write_offers(const std::vector<Qos>& offers);

/// The names of the files that a `metadata.yaml` lists.
std::vector<std::string> parse_file_names(const std::string& yaml);

struct FileSummary {
  std::string name;
  Duration start{};
  Duration end{};
  uint64_t count = 0;
};

/// What `metadata.yaml` has under its one key, in Humble's version, which later ones read too.
std::string write_bag_information(const std::vector<FileSummary>& files,
                                  const std::vector<BagTopic>& topics);

}  // namespace rehearse::bag
