#include "rehearse/bag/patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/bus/names.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {

bool matches_any(const std::vector<std::string>& patterns, const std::string& topic) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), topic.c_str(), 0) == 0 ||
           fnmatch(("/" + pattern).c_str(), topic.c_str(), 0) == 0;
  });
}

bool is_selected(const std::vector<std::string>& included, const std::vector<std::string>& excluded,
                 const std::string& topic) {
  return (included.empty() || matches_any(included, topic)) && !matches_any(excluded, topic);
}

void require_matches(const std::vector<std::string>& patterns,
                     const std::vector<std::string>& topics, const std::string& place) {
  for (const std::string& pattern : patterns) {
    const auto is_match = [&](const std::string& topic) { return matches_any({pattern}, topic); };
    if (std::ranges::any_of(topics, is_match)) continue;
    throw UsageError(fmt::format("no topic of {} matches {}.{}", place, quote(pattern),
                                 did_you_mean(pattern, topics)));
  }
}

bool is_infrastructure(const std::string& topic) {
  return topic == "/rosout" || topic == "/parameter_events" || topic == "/clock" ||
         topic == "/events/write_split" || topic == "/events/read_split" ||
         topic.starts_with("/rehearse/") || topic.ends_with("/_service_event") ||
         is_part_of_action(topic);
}

}  // namespace rehearse
