#include "rehearse/cli/selection.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bag/patterns.hpp"

namespace rehearse::cli {

std::vector<std::string> select(std::vector<std::string> names, const Selection& selection,
                                const std::string& place) {
  require_matches(selection.topics, names, place);
  require_matches(selection.exclude, names, place);
  std::erase_if(names, [&](const std::string& name) {
    return !is_selected(selection.topics, selection.exclude, name);
  });
  return names;
}

void require_definitions(const Bag& bag, const std::vector<std::string>& names) {
  std::vector<std::string> problems;
  for (const BagTopic& topic : bag.topics()) {
    try {
      if (topic.count > 0 && std::ranges::count(names, topic.name) > 0) (void)bag.definition(topic);
    } catch (const BagError& error) {
      problems.emplace_back(error.what());
    }
  }
  if (!problems.empty()) throw BagError(fmt::to_string(fmt::join(problems, "\n")));
}

}  // namespace rehearse::cli
