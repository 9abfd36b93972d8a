#include "rehearse/explore/summary.hpp"

#include <iomanip>
#include <sstream>

namespace rehearse {

std::string to_text(const SearchSummary& summary) {
  std::ostringstream text;
  text << "program " << std::quoted(summary.program, '\'') << " shard " << summary.shard.index
       << " of " << summary.shard.count << " seeds " << summary.seeds << " ran " << summary.ran
       << " failed " << summary.failed;
  for (const auto& [cause, count] : summary.causes) text << " cause " << cause << " in " << count;
  return text.str();
}

std::optional<SearchSummary> parse_summary(const std::string& text) {
  std::istringstream words(text);
  SearchSummary summary{};
  std::string key;
  words >> key >> std::quoted(summary.program, '\'') >> key >> summary.shard.index >> key >>
      summary.shard.count >> key >> summary.seeds >> key >> summary.ran >> key >> summary.failed;
  for (uint64_t cause = 0, count = 0; words >> key >> cause >> key >> count;)
    summary.causes.emplace_back(cause, count);
  if (to_text(summary) != text) return std::nullopt;
  return summary;
}

}  // namespace rehearse
